package batchrun

import (
	"bytes"
	"maps"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/textx"
)

// EncodeRequest returns the JSON in which a request waits in the store, or the reason why it cannot.
func EncodeRequest(req *agx.Request) (jsonx.Value, error) {
	if req == nil {
		return nil, errs.Invalid("", "there is no request")
	}
	if req.Conversation != "" {
		return nil, errs.Invalid("conversation", "a stored conversation cannot be continued here; give its messages")
	}
	for _, provider := range slices.Sorted(maps.Keys(req.ProviderOptions)) {
		options := req.ProviderOptions[provider]
		if mask := []byte(secret.Mask); bytes.Count(sent.Mask(options), mask) > bytes.Count(options, mask) {
			const problem = "it has what may be a secret, which would have to be stored; set that on the provider"
			return nil, errs.Invalid("providerOptions."+provider, problem)
		}
	}

	whole, err := withReadersRead(*req)
	if err != nil {
		return nil, errs.AsInvalid(err)
	}
	text, err := whole.MarshalJSON()
	return text, errs.AsInvalid(err)
}

// withReadersRead gives their bytes to copies of the files that have a Reader, which JSON cannot hold.
func withReadersRead(req agx.Request) (agx.Request, error) {
	var files []*agx.File
	req.Files = slices.Clone(req.Files)
	for i := range req.Files {
		files = append(files, &req.Files[i])
	}
	if req.File != nil {
		req.File = new(*req.File)
		files = append(files, req.File)
	}
	if req.Image != nil && req.Image.Mask != nil {
		req.Image = new(*req.Image)
		req.Image.Mask = new(*req.Image.Mask)
		files = append(files, req.Image.Mask)
	}

	for _, file := range files {
		if file.Data != nil || file.Reader == nil {
			continue
		}
		data, err := textx.ReadAtMost(nil, file.Reader, limit.RequestBytes)
		if err != nil {
			return req, err
		}
		file.Data = data
	}
	return req, nil
}

// DecodeRequest is the inverse of [EncodeRequest].
func DecodeRequest(text jsonx.Value) (*agx.Request, error) {
	req := new(agx.Request)
	if err := jsonx.Unmarshal(text, req); err != nil {
		fault := jsonx.ExplainNested(err)
		return nil, errs.Invalid(fault.Path, "%s", fault.Problem)
	}
	return req, nil
}

package eval

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// storable returns a copy of a part of a request, as it will come back from the store. It returns nil for nil.
func storable(req *agx.Request) (*agx.Request, error) {
	switch {
	case req == nil:
		return nil, nil
	case len(req.Fallback) > 0:
		return nil, errs.Invalid("fallback", "its answers would count as the candidate's")
	case req.Type == agx.TypeEmbedding || req.Type == agx.TypeImage || req.Type == agx.TypeTranscription:
		return nil, errs.Invalid("type", "only a request for text or JSON can be evaluated")
	}
	text, err := batchrun.EncodeRequest(req)
	if err != nil {
		return nil, err
	}
	return batchrun.DecodeRequest(text)
}

func modelOf(req *agx.Request) string {
	if req == nil {
		return ""
	}
	return req.Model
}

// requestFor returns what a model is sent for a case. With the zero Candidate it has no model.
func (e *evaluation) requestFor(c Case, candidate Candidate) (*agx.Request, error) {
	settings := jsonx.Value("{}")
	for _, layer := range []*agx.Request{e.Suite.Request, c.Request, candidate.Request} {
		text, err := settingsOf(layer)
		if err != nil {
			return nil, err
		}
		for key, value := range text.Members() {
			settings = settings.With(key, value)
		}
	}
	req, err := batchrun.DecodeRequest(settings)
	if err != nil {
		return nil, err
	}

	req.Model = candidate.Model
	for _, layer := range []*agx.Request{e.Suite.Request, candidate.Request, c.Request} {
		if layer != nil {
			req.Messages = slices.Concat(req.Messages, layer.Messages)
			req.Files = slices.Concat(req.Files, layer.Files)
		}
	}
	if c.Prompt != "" {
		req.Messages = append(req.Messages, agx.User(c.Prompt))
	}
	return req, nil
}

// settingsOf returns the keys that a request sets, apart from those that add up.
func settingsOf(req *agx.Request) (jsonx.Value, error) {
	if req == nil {
		return nil, nil
	}
	settings := *req
	settings.Messages = nil
	settings.Files = nil
	return settings.MarshalJSON()
}

package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// maxUploads bounds the parts of a multipart body.
const maxUploads = 1000

// upload is a file from a multipart body, with its field's name.
type upload struct {
	field string
	agx.File
}

// readBody returns the JSON and the files of a body. In a multipart one the JSON is the field "request".
func (x *exchange) readBody() (io.Reader, []upload, error) {
	mediaType, params, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")) // anything else is read as JSON
	if mediaType != "multipart/form-data" {
		data, err := io.ReadAll(x)
		if err != nil {
			return nil, nil, readFailure(err)
		}
		return bytes.NewReader(data), nil, nil
	}
	var text []byte
	var uploads []upload
	for form := multipart.NewReader(x, params["boundary"]); len(uploads) <= maxUploads; {
		part, err := form.NextPart()
		if err == io.EOF && text != nil { //nolint:errorlint // a wrapped EOF is a cut body
			_, _ = io.Copy(io.Discard, x) // net/http notices a hang-up only after the body's end
			return bytes.NewReader(text), uploads, nil
		} else if errors.Is(err, io.EOF) && text == nil {
			return nil, nil, invalid("request", "a multipart body needs this field, with the JSON")
		} else if err != nil {
			return nil, nil, readFailure(err)
		}
		data, err := io.ReadAll(part)
		switch field := strings.TrimSuffix(part.FormName(), "[]"); {
		case err != nil:
			return nil, nil, readFailure(err)
		case field == "request":
			text = data
		case field == "file" || field == "files" || field == "mask":
			uploads = append(uploads, upload{field, agx.File{Data: data, Name: part.FileName(), MediaType: part.Header.Get("Content-Type")}})
		default:
			return nil, nil, invalid(field, "the fields of a multipart body are request, file, files and mask")
		}
	}
	return nil, nil, invalid("files", "there are more than %d", maxUploads)
}

func (x *exchange) readRequest() (*agx.Request, error) {
	text, uploads, err := x.readBody()
	if err != nil {
		return nil, err
	}
	req, err := agx.ParseRequest(text, x.server.client.Limits())
	if err != nil {
		return nil, err
	}
	for _, u := range uploads {
		switch {
		case u.field == "mask" && req.Image == nil:
			req.Image = &agx.ImageOptions{Mask: &u.File}
		case u.field == "mask":
			req.Image.Mask = &u.File
		case u.field == "file" && req.File == nil && (req.Type == agx.TypeTranscription || (req.Type == "" && len(req.Messages) == 0)):
			req.File = &u.File
		default:
			req.Files = append(req.Files, u.File)
		}
	}
	req.Conversation = cmp.Or(x.id(), req.Conversation)
	return req, x.server.checkRequest(req)
}

// checkRequest refuses what only the operator may set.
func (s *Server) checkRequest(req *agx.Request) error {
	for key := range jsonx.Value(req.Extra).Members() {
		if plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key)); plain == "baseurl" || plain == "command" {
			return invalid(key, "a request to the server cannot set this")
		}
	}
	for provider, options := range req.ProviderOptions {
		for key := range jsonx.Value(options).Members() {
			if allowed := s.opts.ProviderOptions; !slices.Contains(allowed, key) && !slices.Contains(allowed, provider+"."+key) {
				return invalid("providerOptions."+provider+"."+key, "this server does not allow it; the operator can, with --allow-option")
			}
		}
	}
	files := slices.Clip(req.Files)
	if req.File != nil {
		files = append(files, *req.File)
	}
	if req.Image != nil && req.Image.Mask != nil {
		files = append(files, *req.Image.Mask)
	}
	return checkFiles(files)
}

func checkFiles(files []agx.File) error {
	if slices.ContainsFunc(files, func(f agx.File) bool { return f.Path != "" }) {
		return invalid("files", "the server reads no path; send the file's bytes")
	}
	return nil
}

// clientFor records as the caller. An admin continues any owner's conversation, which stays that owner's.
func (x *exchange) clientFor(req *agx.Request) *agx.Client {
	st := x.store()
	if req.Conversation == "" {
		st = st.As(x.key.Owner)
	}
	return x.server.client.With(agx.Middleware{Request: x.logStoreFault}, x.server.guard, st.Recorder())
}

// logStoreFault moves the database's own words, which may name its host and user, from the reply to the log.
func (x *exchange) logStoreFault(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
	res, err := next(ctx, req, emit)
	if err != nil {
		if e := agx.AsError(err); e.Kind != agx.KindStore && errors.Is(e.Err, agx.KindStore) {
			x.server.opts.Logger.ErrorContext(ctx, "storing a failed call", "error", e.Err)
		}
		return nil, err
	}
	for i, w := range res.Warnings {
		if w.Code == agx.WarnNotStored {
			x.server.opts.Logger.ErrorContext(ctx, "storing a reply", "error", w.Message)
			res.Warnings[i].Message = "the reply was not stored; the server's log has the cause"
		}
	}
	return res, nil
}

func (s *Server) previewRequest(x *exchange) error {
	req, err := x.readRequest()
	if err != nil {
		return err
	}
	wire, err := x.clientFor(req).Preview(x.ctx, req)
	return reply(x, http.StatusOK, wire, err)
}

func (s *Server) sendRequest(x *exchange) error {
	req, err := x.readRequest()
	if err != nil {
		return err
	}
	if !req.Stream {
		res, err := x.clientFor(req).Do(x.ctx, req)
		return reply(x, http.StatusOK, res, err)
	}
	out := x.openStream(func() {})
	defer out.close()
	var opening []byte // of a call that may fail before anything arrives
	for ev, err := range x.clientFor(req).Stream(x.ctx, req) {
		if err != nil && out.withdraw() {
			return err
		} else if err != nil {
			ev.Error = x.explain(err)
		}
		data, _ := ev.MarshalJSON() // it cannot fail
		if ev.Name == agx.StreamStarted && ev.MsgID == "" {
			opening = data
			continue
		}
		if opening != nil && out.send(0, opening) {
			opening = nil
		}
		if !out.send(0, data) {
			break
		}
	}
	return nil
}

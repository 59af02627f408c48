package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// Request is what to send to an Endpoint.
type Request struct {
	// Method defaults to POST.
	Method string
	// Path follows the base URL's. It begins with a slash, and is already escaped.
	Path string
	// Query is added to the base URL's. It is already encoded, and holds no secret.
	Query string
	// Model is for a base URL that has "{model}" in its path.
	Model string
	// ContentType defaults to JSON's.
	ContentType string
	// Headers go over the endpoint's own. One whose name ends in "-beta" is a list, and joins the endpoint's.
	Headers map[string]string
	Body    []byte
	// Upload, if it is set, is the body, for one that is too large for memory. The Signer is not shown it. The wait for
	// a reply begins anew with each piece that is sent.
	Upload *io.SectionReader
}

// Do sends a request, and returns once the reply's headers have come, whatever its status. The caller must close the
// Response. An error is an *agx.Error with no secret in it.
func (e *Endpoint) Do(ctx context.Context, req *Request) (*Response, error) {
	if e.invalid != nil {
		return nil, e.invalid
	}
	res := &Response{endpoint: e}
	ctx = res.body.watch(ctx, &e.config.HTTP)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: res.noteWritten})
	built := e.newHTTPRequest(ctx, req)
	if req.Upload != nil {
		attachUpload(built, req.Upload, res.body.restartClock)
	}
	if err := res.send(built, req.Body); err != nil {
		res.Close()
		return nil, res.finish(err)
	}
	return res, nil
}

func (r *Response) send(req *http.Request, body []byte) *agx.Error {
	if !r.endpoint.Replays() {
		credential, err := r.endpoint.config.Signer.Sign(req, body)
		r.credential = credential
		if err != nil {
			return agx.AsError(err)
		}
	}

	r.wasWritten.Store(false) // a signer may have made a request of its own
	r.body.startClock()
	reply, err := r.endpoint.client.Do(req) //nolint:bodyclose // Response.Close does
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper prints the query string
	}
	if err != nil {
		failure := r.body.explain(err, agx.KindNetwork)
		if failure.Kind == agx.KindNetwork && r.wasWritten.Load() {
			failure.Code = errs.CodeConnectionLost
		}
		return failure
	}
	r.Status = reply.StatusCode
	r.header = reply.Header
	r.length = reply.ContentLength
	r.body.attach(reply.Body)
	return nil
}

func (r *Response) noteWritten(info httptrace.WroteRequestInfo) { r.wasWritten.Store(info.Err == nil) }

// newHTTPRequest fills in the struct itself, since http.NewRequest would print the address only to parse it again.
func (e *Endpoint) newHTTPRequest(ctx context.Context, req *Request) *http.Request {
	body := req.Body
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	built := http.Request{Method: cmp.Or(req.Method, http.MethodPost), URL: e.url(req), Header: e.headerFor(req)}
	if len(body) > 0 {
		built.ContentLength = int64(len(body))
		built.GetBody = open
		built.Body, _ = open()
	}
	return built.WithContext(ctx)
}

func (e *Endpoint) headerFor(req *Request) http.Header {
	header := maps.Clone(e.header)
	if req.ContentType != "" {
		header["Content-Type"] = []string{req.ContentType}
	}
	for name, value := range req.Headers {
		if own := header.Get(name); own != "" && strings.HasSuffix(name, "-beta") {
			value = own + "," + value
		}
		header.Set(name, value)
	}
	return header
}

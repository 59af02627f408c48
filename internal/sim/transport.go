package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
)

// RoundTrip implements [http.RoundTripper] without a socket, whatever the request's host.
//
// The handler runs in a goroutine of its own and writes into a pipe, so that events arrive one at a time. As with a
// real transport, RoundTrip returns once there is a status, and the work ends when the body is drained or closed, or
// the request's context is done.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	inner := req.Clone(ctx)
	if inner.Body == nil {
		inner.Body = http.NoBody
	}
	if ctx.Err() != nil {
		cancel()
		inner.Body.Close()
		return nil, context.Cause(ctx)
	}

	// However the exchange ends, ctx does. This then frees a handler or a client that is blocked on either body.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() {
		writer.CloseWithError(context.Cause(ctx))
		inner.Body.Close()
	})

	w := &pipeResponse{header: http.Header{}, body: writer, started: make(chan struct{})}
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		s.serveInto(w, inner, ended)
	}()

	select {
	case <-w.started:
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	case err := <-ended:
		if w.status == 0 { // otherwise there is a response, and its body gives the error
			return nil, err
		}
	}
	return w.response(req, pipeBody{PipeReader: reader, cancel: cancel}), nil
}

// serveInto runs the handler. However that ends, it closes the response's body and sends the reason to ended.
func (s *Server) serveInto(w *pipeResponse, req *http.Request, ended chan<- error) {
	defer func() {
		err := endOfBody(req.Context(), recover())
		w.body.CloseWithError(err)
		ended <- err
	}()
	s.ServeHTTP(w, req)
}

// endOfBody is the error that the client reads once the handler has returned or panicked.
func endOfBody(ctx context.Context, panicked any) error {
	panicErr, _ := panicked.(error)
	switch {
	case errors.Is(panicErr, http.ErrAbortHandler):
		return &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	case panicked != nil:
		return fmt.Errorf("simulator: panic: %v", panicked)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return io.EOF
	}
}

// pipeResponse is an http.ResponseWriter that relies on the handler to write the header once, and first.
type pipeResponse struct {
	header  http.Header
	status  int
	body    *io.PipeWriter
	started chan struct{} // closed once the status and the header are final
}

func (w *pipeResponse) Header() http.Header { return w.header }

func (w *pipeResponse) WriteHeader(status int) {
	w.status = status
	close(w.started)
}

func (w *pipeResponse) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil // a pipe would hand the reader an empty read
	}
	return w.body.Write(data)
}

func (w *pipeResponse) response(req *http.Request, body io.ReadCloser) *http.Response {
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", w.status, http.StatusText(w.status)),
		StatusCode:    w.status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        w.header,
		Body:          body,
		ContentLength: -1,
		Request:       req,
	}
}

// pipeBody is the client's end of the pipe. Closing it ends the handler's context, as leaving a connection would.
type pipeBody struct {
	*io.PipeReader
	cancel context.CancelFunc
}

func (b pipeBody) Close() error {
	b.cancel()
	return b.PipeReader.Close()
}

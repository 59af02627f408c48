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

// RoundTrip implements [http.RoundTripper] without a socket. As with a real
// transport, the work ends when the body is drained or closed, or the
// request's context is done.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	inner := req.Clone(ctx)
	if inner.Body == nil {
		inner.Body = http.NoBody
	}
	if ctx.Err() != nil {
		defer cancel()
		inner.Body.Close()
		return nil, context.Cause(ctx)
	}
	reader, writer := io.Pipe()
	w := &pipeResponse{header: http.Header{}, body: writer, started: make(chan struct{})}
	context.AfterFunc(ctx, func() {
		writer.CloseWithError(context.Cause(ctx))
		inner.Body.Close()
	})
	failed := make(chan error, 1)
	go func() {
		defer cancel()
		defer func() {
			err := endOfBody(ctx, recover())
			writer.CloseWithError(err)
			failed <- err
		}()
		s.ServeHTTP(w, inner)
	}()

	select {
	case <-w.started:
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	case err := <-failed:
		if w.status == 0 {
			return nil, err
		}
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", w.status, http.StatusText(w.status)),
		StatusCode: w.status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        w.header,
		Body:          pipeBody{reader, cancel},
		ContentLength: -1,
		Request:       req,
	}, nil
}

// endOfBody is the error that the client reads once the handler has returned or panicked.
func endOfBody(ctx context.Context, panicked any) error {
	switch err, _ := panicked.(error); {
	case errors.Is(err, http.ErrAbortHandler):
		return &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	case panicked != nil:
		return fmt.Errorf("simulator: panic: %v", panicked)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return io.EOF
	}
}

// pipeResponse relies on the server to write the header once, and first.
type pipeResponse struct {
	header  http.Header
	status  int
	body    *io.PipeWriter
	started chan struct{}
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

type pipeBody struct {
	*io.PipeReader
	cancel context.CancelFunc
}

func (b pipeBody) Close() error {
	b.cancel()
	return b.PipeReader.Close()
}

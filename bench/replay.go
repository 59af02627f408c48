package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// replay is an in-memory transport. It reads each request to its end, and answers with its bodies in turn, starting
// over after the last. It is not safe for concurrent use.
type replay struct {
	bodies [][]byte
	stream bool
	next   int

	// While capturing is set, the body of each request is kept in captured.
	capturing bool
	captured  [][]byte
}

func (r *replay) httpClient() *http.Client {
	return &http.Client{Transport: r}
}

// play replaces the bodies.
func (r *replay) play(bodies [][]byte) {
	r.bodies = bodies
	r.next = 0
}

// nextBody returns the body whose turn it is, and moves on.
func (r *replay) nextBody() []byte {
	body := r.bodies[r.next]
	r.next = (r.next + 1) % len(r.bodies)
	return body
}

// capture makes a call that uses this transport, and returns the bodies of its requests.
func (r *replay) capture(ctx context.Context, send call) ([][]byte, error) {
	r.capturing = true
	_, err := send(ctx)
	bodies := r.captured
	r.capturing = false
	r.captured = nil
	return bodies, err
}

// RoundTrip implements [http.RoundTripper].
func (r *replay) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := r.consume(req.Body); err != nil {
		return nil, err
	}
	contentType := "application/json"
	if r.stream {
		contentType = "text/event-stream"
	}
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {contentType}},
		ContentLength: -1, // unknown, as it is from a real server that compresses or chunks
		Body:          io.NopCloser(bytes.NewReader(r.nextBody())),
		Request:       req,
	}, nil
}

func (r *replay) consume(body io.ReadCloser) error {
	defer body.Close()
	if !r.capturing {
		_, err := io.Copy(io.Discard, body)
		return err
	}
	data, err := io.ReadAll(body)
	r.captured = append(r.captured, data)
	return err
}

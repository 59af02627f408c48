package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/agx-framework/agx/e2e/internal/harness"
)

// server is a real agx serve, with the mock provider behind it and a client for both.
type server struct {
	url         string
	provider    *provider
	providerURL string
	client      *http.Client
}

// withServer gives each measurement a new server, so that none inherits another's heap.
// A server that does not stop cleanly fails the measurement.
func withServer[T any](ctx context.Context, measure func(context.Context, *server) (T, error)) (T, error) {
	var none T
	folder, err := os.MkdirTemp("", "agx-load")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(folder)

	mock := newProvider()
	mockServer := httptest.NewServer(mock)
	defer mockServer.Close()
	process, err := harness.Serve(harness.Options{Dir: folder, Provider: mockServer.URL})
	if err != nil {
		return none, err
	}

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: burstClients}}
	result, err := measure(ctx, &server{url: process.URL, provider: mock, providerURL: mockServer.URL, client: client})
	client.CloseIdleConnections()
	return result, errors.Join(err, process.Stop())
}

func (s *server) requestsURL() string {
	return s.url + "/api/v1/requests"
}

// open returns the body of a successful reply. With no body it sends a GET.
func (s *server) open(ctx context.Context, url, body string) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		defer res.Body.Close()
		text, _ := io.ReadAll(res.Body) // the status says enough if this fails
		return nil, fmt.Errorf("%s: %s: %s", url, res.Status, text)
	}
	return res.Body, nil
}

// fetch is like open, but reads the whole body.
func (s *server) fetch(ctx context.Context, url, body string) ([]byte, error) {
	reply, err := s.open(ctx, url, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// requestBody is valid both for AGX and for the provider. Callers vary the prompt, so that each one is stored.
func requestBody(prompt string, stream bool) string {
	const format = `{"model":"openai-chat:mock","stream":%t,"messages":[{"role":"user","content":%q}]}`
	return fmt.Sprintf(format, stream, prompt)
}

// residentKB reads the server's resident memory from its metrics.
func (s *server) residentKB(ctx context.Context) (float64, error) {
	text, err := s.fetch(ctx, s.url+"/metrics", "")
	if err != nil {
		return 0, err
	}
	var size float64
	_, rest, _ := strings.Cut(string(text), "\nprocess_resident_memory_bytes ")
	if _, err := fmt.Sscan(rest, &size); err != nil {
		return 0, fmt.Errorf("reading the server's memory: %w", err)
	}
	return size / 1000, nil
}

// checkStored fails unless the store holds every call, since a server that lost some would look faster.
func (s *server) checkStored(ctx context.Context, want int) error {
	text, err := s.fetch(ctx, s.url+"/api/v1/usage", "")
	if err != nil {
		return err
	}
	var usage struct{ Total struct{ Calls int } }
	if err := json.Unmarshal(text, &usage); err != nil {
		return fmt.Errorf("reading the usage %s: %w", text, err)
	}
	if usage.Total.Calls != want {
		return fmt.Errorf("%d calls were made, and the store reports %s", want, text)
	}
	return nil
}

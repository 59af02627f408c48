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

// bench is a server with its provider.
type bench struct {
	provider               *provider
	providerURL, serverURL string
	client                 *http.Client
}

// withServer gives each measurement a new server, so that none inherits another's heap.
func withServer[T any](measure func(*bench) (T, error)) (result T, err error) {
	folder, err := os.MkdirTemp("", "agx-load")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(folder)
	mock := newProvider()
	web := httptest.NewServer(mock)
	defer web.Close()
	server, err := harness.Serve(harness.Options{Dir: folder, Provider: web.URL})
	if err != nil {
		return result, err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	result, err = measure(&bench{mock, web.URL, server.URL, client})
	client.CloseIdleConnections()
	return result, errors.Join(err, server.Stop())
}

// open returns the body of a successful reply. With no body it sends a GET.
func (b *bench) open(ctx context.Context, url, body string) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := b.client.Do(req)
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

func (b *bench) fetch(ctx context.Context, url, body string) ([]byte, error) {
	reply, err := b.open(ctx, url, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// request is valid both for AGX and for the provider. Each prompt differs, so that each is stored.
func request(prompt string, stream bool) string {
	return fmt.Sprintf(`{"model":"openai-chat:mock","stream":%t,"messages":[{"role":"user","content":%q}]}`, stream, prompt)
}

func (b *bench) residentKB(ctx context.Context) (float64, error) {
	text, err := b.fetch(ctx, b.serverURL+"/metrics", "")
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

func (b *bench) checkStored(ctx context.Context, want int) error {
	text, err := b.fetch(ctx, b.serverURL+"/api/v1/usage", "")
	if err != nil {
		return err
	}
	var usage struct{ Total struct{ Calls int } }
	if err := json.Unmarshal(text, &usage); err != nil || usage.Total.Calls != want {
		return fmt.Errorf("%d calls were made, and the store reports %s", want, text)
	}
	return nil
}

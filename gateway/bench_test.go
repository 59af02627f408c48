package gateway_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store/sqlite"
)

// instantProvider answers in memory, so that a profile shows only the gateway's own work.
type instantProvider struct{}

func (instantProvider) RoundTrip(r *http.Request) (*http.Response, error) {
	const reply = `{"id":"c","choices":[{"message":{"content":"Yes."},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":9,"completion_tokens":2}}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply)), Request: r}, nil
}

func BenchmarkLongHistory(b *testing.B) {
	prose := strings.Repeat("The parcel’s label said \"fragile\", and it was left at the depot on Tuesday.\n", 13)
	var history []map[string]string
	for i := range 99 {
		history = append(history, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": prose})
	}
	messages, err := json.Marshal(history)
	check.NoError(b, err)
	body := []byte(`{"model":"gpt-6-luna","messages":` + string(messages) + "}")

	for name, opts := range map[string]gateway.Options{"stored": {}, "unstored": {NoStore: true}} {
		b.Run(name, func(b *testing.B) {
			handler := gateway.New(instantServer(b), opts)
			b.ReportAllocs()
			for b.Loop() {
				r := httptest.NewRequest(http.MethodPost, "http://localhost/v1/chat/completions", bytes.NewReader(body))
				r.RemoteAddr = "127.0.0.1:1"
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, r)
				check.Equal(b, "status", w.Code, http.StatusOK)
			}
		})
	}
}

func instantServer(b *testing.B) *server.Server {
	b.Helper()
	provider := openaichat.New(openaichat.Config{
		BaseURL: "http://127.0.0.1:1/v1",
		HTTP:    agx.HTTPOptions{Client: &http.Client{Transport: instantProvider{}}},
	})
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"local": provider}})
	check.NoError(b, err)
	st, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "agx.db"))
	check.NoError(b, err)
	b.Cleanup(func() { st.Close() })
	srv, err := server.New(server.Options{Client: client, Store: st})
	check.NoError(b, err)
	return srv
}

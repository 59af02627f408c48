// Package gateway checks the gateway from outside: with the vendors' SDKs as its clients, and with the simulator or
// recorded traffic as its providers.
//
// Begin reading at pairs_test.go. requests_test.go sends the recorded requests, and replies_test.go serves the recorded
// replies. Each sdk_*_test.go holds a conversation through an SDK, and grammar_test.go checks every reply on its way.
package gateway

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store/sqlite"
)

// baseURL is never dialled: the gateway is its clients' transport, and a function is its providers'.
const baseURL = "http://127.0.0.1"

// api is one of the three protocols of a conversation.
type api struct {
	// name is as the recordings have it.
	name string
	path string
	// provider speaks it, and model is one of that provider's in the catalogue.
	provider, model string
}

var (
	chatAPI      = api{name: "openai-chat", path: "/v1/chat/completions", provider: "openai-chat", model: "gpt-6-luna"}
	responsesAPI = api{name: "openai-responses", path: "/v1/responses", provider: "openai", model: "gpt-6-luna"}
	messagesAPI  = api{name: "anthropic-messages", path: "/v1/messages", provider: "claude", model: "claude-sonnet-5-5"}

	apis = []api{chatAPI, responsesAPI, messagesAPI}
)

// alias is the gateway's name for the API's model. A client that uses it has not written its request for that model.
func (a api) alias() string { return "on-" + a.name }

// apiOf reports false for an exchange that is no conversation.
func apiOf(x *testkit.Exchange) (api, bool) {
	for _, a := range apis {
		if a.name == x.API {
			return a, true
		}
	}
	return api{}, false
}

// site is a gateway that allows every option. Its providers are the three of testkit, and one for each preset.
type site struct {
	handler http.Handler
	client  *agx.Client
}

func newSite(t *testing.T, opts gateway.Options) *site {
	t.Helper()
	httpOptions := agx.HTTPOptions{Client: &http.Client{Transport: testkit.Transport(callProvider)}}
	clientOptions := testkit.Options(baseURL, httpOptions)
	clientOptions.Retries = new(0)
	clientOptions.Aliases = map[string]string{}
	for _, a := range apis {
		clientOptions.Aliases[a.alias()] = a.provider + ":" + a.model
	}
	for _, preset := range openaichat.Presets() {
		config := openaichat.Config{BaseURL: baseURL + "/v1", APIKey: testkit.Key, Quirks: preset.Quirks, HTTP: httpOptions}
		clientOptions.Providers[preset.Name] = openaichat.New(config)
	}
	client, err := agx.NewClient(clientOptions)
	check.NoError(t, err)

	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "agx.db"))
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, st.Close()) })

	srv, err := server.New(server.Options{
		Client:          client,
		Store:           st,
		Owner:           func(r *http.Request) (string, error) { return visitIn(r.Context()).owner, nil },
		ProviderOptions: []string{"*"},
		Logger:          slog.New(slog.DiscardHandler),
	})
	check.NoError(t, err)
	return &site{handler: gateway.New(srv, opts), client: client}
}

// visit is one test's use of a site, as an owner and with a provider of its own. It is for one goroutine at a time.
type visit struct {
	*testing.T
	site     *site
	owner    string
	provider http.RoundTripper
	// sent holds what the provider was sent.
	sent []wireRequest
	// asked and replied are the bodies of the client's last request, and of the gateway's reply.
	asked, replied []byte
}

type wireRequest struct {
	path   string
	header http.Header
	body   jsonx.Value
}

func (s *site) visit(t *testing.T, provider http.RoundTripper) *visit {
	return &visit{T: t, site: s, owner: t.Name(), provider: provider}
}

type visitKey struct{}

func visitIn(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// ctx leads the site's calls to this visit's provider.
func (v *visit) ctx() context.Context { return context.WithValue(v.Context(), visitKey{}, v) }

func callProvider(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	v := visitIn(req.Context())
	v.sent = append(v.sent, wireRequest{path: req.URL.Path, header: req.Header, body: body})

	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(body))
	return v.provider.RoundTrip(req)
}

// lastSent ends the test if the provider has not been called.
func (v *visit) lastSent() wireRequest {
	v.Helper()
	if len(v.sent) == 0 {
		v.Fatalf("the provider was not called, and the gateway said %.500s", v.replied)
	}
	return v.sent[len(v.sent)-1]
}

// RoundTrip has the gateway answer a client, and checks the grammar of its reply.
func (v *visit) RoundTrip(req *http.Request) (*http.Response, error) {
	v.asked = nil
	if req.Body != nil {
		var err error
		v.asked, err = io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
	}
	received := httptest.NewRequestWithContext(v.ctx(), req.Method, req.URL.String(), bytes.NewReader(v.asked))
	received.Header = req.Header
	recorder := httptest.NewRecorder()
	v.site.handler.ServeHTTP(recorder, received)

	v.replied = recorder.Body.Bytes()
	res := recorder.Result()
	res.Request = req
	checkGrammar(v.T, req.URL.Path, res.Header.Get("Content-Type"), v.replied)
	return res, nil
}

// post returns the status. The header may be nil.
func (v *visit) post(path string, header map[string]string, body []byte) int {
	v.Helper()
	req, err := http.NewRequestWithContext(v.Context(), http.MethodPost, baseURL+path, bytes.NewReader(body))
	check.NoError(v, err)
	req.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		req.Header.Set(name, value)
	}
	res, err := v.RoundTrip(req)
	check.NoError(v, err)
	check.NoError(v, res.Body.Close())
	return res.StatusCode
}

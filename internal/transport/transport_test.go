package transport_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/transport"
)

const key = "made-up-key"

// serve returns an endpoint for a loopback server. The config's BaseURL is what follows the server's address.
func serve(t *testing.T, config transport.Config, handler http.HandlerFunc) *transport.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.BaseURL = server.URL + config.BaseURL
	config.HTTP.Client = server.Client()
	if config.Signer == nil {
		config.Signer = transport.NewKeySigner(transport.Key{Value: key}, config.HTTP)
	}
	return transport.NewEndpoint(config)
}

func do(t *testing.T, endpoint *transport.Endpoint, req transport.Request) *transport.Response {
	t.Helper()
	res, err := endpoint.Do(t.Context(), &req)
	check.NoError(t, err)
	t.Cleanup(res.Close)
	return res
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		base, prefix string
		req          transport.Request
		want         string
	}{
		{"/api/", "", transport.Request{Path: "/chat"}, "POST /api/chat"},
		{"", "/v1", transport.Request{Path: "/chat"}, "POST /v1/chat"},
		{"/api/v1/", "/v1", transport.Request{Path: "/chat"}, "POST /api/v1/chat"},
		{"/d/{model}", "", transport.Request{Path: "/chat", Model: "../a/b"}, "POST /d/__a_b/chat"},
		{"?v=2", "", transport.Request{Path: "/m:stream", Query: "alt=sse"}, "POST /m:stream?v=2&alt=sse"},
		{"/a b", "", transport.Request{Path: "/model/arn%3Ax%2Fy/run"}, "POST /a%20b/model/arn%3Ax%2Fy/run"},
		{"", "", transport.Request{Method: http.MethodGet, Path: "/batches/1"}, "GET /batches/1"},
	} {
		endpoint := serve(t, transport.Config{BaseURL: c.base, Prefix: c.prefix}, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Asked", r.Method+" "+r.RequestURI)
		})
		check.Equal(t, "the request line", do(t, endpoint, c.req).Header("Asked"), c.want)
	}
}

// digestSigner signs the whole request, as a cloud's signer does.
type digestSigner struct{}

func digestOf(req *http.Request, body []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(req.URL.Path+req.Header.Get("Content-Type")+string(body))))
}

func (digestSigner) Sign(req *http.Request, body []byte) (string, error) {
	req.Header.Set("Signature", digestOf(req, body))
	return req.Header.Get("Signature"), nil
}

func (digestSigner) SignForPreview(http.Header) string { return "" }

func TestASignerSeesTheRequestAsItIsSent(t *testing.T) {
	endpoint := serve(t, transport.Config{Signer: digestSigner{}}, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		check.NoError(t, err)
		check.Equal(t, "signature", r.Header.Get("Signature"), digestOf(r, body))
		http.Error(w, "I dislike "+r.Header.Get("Signature"), http.StatusForbidden)
	})
	res := do(t, endpoint, transport.Request{Path: "/run", ContentType: "text/plain", Body: []byte("Hi")})
	check.Equal(t, "the error's body", string(res.ErrorBody()), "I dislike ****\n")
}

func TestSecretsAreMaskedInPreviewsAndErrors(t *testing.T) {
	config := transport.Config{
		BaseURL:     "/v1?version=7&sig=made-up-sig",
		PublicQuery: []string{"version"},
		HTTP:        agx.HTTPOptions{Headers: map[string]string{"X-Auth": "made-up-auth", "X-Note": "uses " + key, "X-Author": "Ada"}},
	}
	endpoint := serve(t, config, func(http.ResponseWriter, *http.Request) {})
	req := transport.Request{Path: "/chat", Query: "alt=sse"}

	wire, err := endpoint.Preview(&req)
	check.NoError(t, err)
	check.Contains(t, wire.URL, "/v1/chat?alt=sse&sig=****&version=7")
	check.Equal(t, "headers", wire.Headers, map[string]string{
		"authorization": "Bearer ****", "x-auth": "****", "x-note": "uses ****", "x-author": "Ada",
		"content-type": "application/json", "user-agent": "agx",
	})

	// The key begins just before the place where a long message is cut.
	padding := strings.Repeat("x", 1960)
	explained := do(t, endpoint, req).Explain(&agx.Error{Message: "made-up-sig made-up-auth version 7 " + padding + key})
	check.Equal(t, "message", explained.Message, "**** **** version 7 "+padding+"****")
}

func TestFramingGoesByTheFirstBytes(t *testing.T) {
	for _, c := range []struct {
		body, contentType string
		framing           transport.Framing
		want              string
	}{
		{`{"data":1}`, "text/event-stream", transport.Framing{}, `body {"data":1}`},
		{"\uFEFF{}", "application/json", transport.Framing{}, "body {}"},
		{"data: 1\n\n", "application/json", transport.Framing{}, "event  1"},
		{"\n\n: ping\n\nevent: a\ndata: 1\n\n", "", transport.Framing{}, "event a 1"},
		{"oops: 1\n\n", "", transport.Framing{}, "body oops: 1\n\n"},
		{"oops: 1\n\n", "", transport.Framing{EventField: "oops"}, "event oops 1"},
		{"data: 1\n\n", "text/plain", transport.Framing{PlainText: true}, "body data: 1\n\n"},
		{"data: 1\n\n", "text/event-stream", transport.Framing{PlainText: true}, "event  1"},
	} {
		res := do(t, serve(t, transport.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			fmt.Fprint(w, c.body)
		}), transport.Request{})
		isStream, err := res.Open(c.framing)
		check.NoError(t, err)
		if isStream {
			ev, err := res.Next()
			check.NoError(t, err)
			check.Equal(t, c.body, fmt.Sprintf("event %s %s", ev.Name, ev.Data), c.want)
		} else {
			body, err := res.ReadAll()
			check.NoError(t, err)
			check.Equal(t, c.body, "body "+string(body), c.want)
		}
	}
}

func TestRetryAdviceIsReadOnlyBesideAStatusOfFailure(t *testing.T) {
	for after, want := range map[string]time.Duration{"2.5": 2500 * time.Millisecond, "-1": 0, "NaN": 0, "soon": 0, "1e300": 1e9 * time.Second} {
		res := do(t, serve(t, transport.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", after)
		}), transport.Request{})
		check.Equal(t, "the wait for "+after, res.Explain(&agx.Error{Status: 429}).RetryAfter, want)
		check.Equal(t, "the wait after a failure within the body", res.Explain(&agx.Error{}).RetryAfter, 0)
	}
}

func TestAFaultInTheSetUpIsReportedByEachUse(t *testing.T) {
	signer := transport.NewKeySigner(transport.Key{Variable: "SOME_KEY"}, agx.HTTPOptions{})
	for baseURL, want := range map[string]agx.ErrorKind{"127.0.0.1/" + key: agx.KindInvalidInput, "http://127.0.0.1": agx.KindMissingKey} {
		refuse := &http.Client{Transport: refusing{}}
		endpoint := transport.NewEndpoint(transport.Config{BaseURL: baseURL, Signer: signer, HTTP: agx.HTTPOptions{Client: refuse}})
		_, err := endpoint.Do(t.Context(), &transport.Request{})
		check.ErrorIs(t, err, want)
		check.Lacks(t, fmt.Sprint(err), key)
	}
}

type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("nothing should have been sent")
}

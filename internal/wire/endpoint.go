// Package wire is the HTTP layer that the providers share. An adapter gives it
// an encoded request and a Decoder; it does the timeouts, the limits, the
// errors, and the choice between JSON and an event stream.
package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

const mask = "****"

// Config describes where a provider is and how it is reached.
type Config struct {
	BaseURL, APIKey string
	// KeyVariable names the environment variable for the key. Empty means that the key is optional.
	KeyVariable string
	// KeyHeader and Headers are the API's own, which HTTP can override.
	KeyHeader string
	Headers   map[string]string
	HTTP      agx.HTTPOptions
}

// Endpoint sends requests to one base URL.
type Endpoint struct {
	// Host is the base URL's host name, without its port.
	Host string

	config    Config
	base      url.URL
	fault     *agx.Error
	client    http.Client
	header    http.Header
	usual     http.Header // with the configured key
	keyHeader string
	secrets   []string
}

// Message is an encoded request.
type Message struct {
	Path string
	Body []byte
	// ContentType and Summary are set for an upload; Summary stands for Body in a preview.
	ContentType string
	Summary     []byte
	Params      json.RawMessage
	Warnings    []agx.Warning
}

// sharedTransport keeps enough idle connections for a server's load; the standard one keeps two.
var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	t := standard.Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 256
	return t
})

// NewEndpoint returns an Endpoint. A fault in the configuration is reported by its first use.
func NewEndpoint(c Config) *Endpoint {
	h := &c.HTTP
	h.FirstByteTimeout, h.IdleTimeout = cmp.Or(h.FirstByteTimeout, 10*time.Minute), cmp.Or(h.IdleTimeout, 5*time.Minute)
	h.MaxEventBytes, h.MaxReplyBytes = cmp.Or(h.MaxEventBytes, 64<<20), cmp.Or(h.MaxReplyBytes, 256<<20)
	c.APIKey = strings.TrimSpace(c.APIKey)
	e := &Endpoint{config: c, keyHeader: http.CanonicalHeaderKey(cmp.Or(h.KeyHeader, c.KeyHeader, "Authorization"))}
	if e.client.Transport = sharedTransport(); h.Client != nil {
		e.client = *h.Client
	}
	if e.client.CheckRedirect == nil {
		e.client.CheckRedirect = stayOnHost
	}
	e.header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"agx"}}
	for _, headers := range [...]map[string]string{c.Headers, h.Headers} {
		for name, value := range headers {
			if e.header.Set(name, value); isSecretName(name) {
				e.secrets = append(e.secrets, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	e.usual = e.headers(&Message{}, c.APIKey)
	e.setBase(strings.TrimSpace(c.BaseURL))
	return e
}

// stayOnHost exists because net/http would forward a key in a header other than Authorization.
func stayOnHost(req *http.Request, via []*http.Request) error {
	if len(via) >= 5 || req.URL.Host != via[0].URL.Host || req.URL.Scheme != via[0].URL.Scheme || req.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

func (e *Endpoint) setBase(address string) {
	base, err := url.Parse(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" {
		// The address is not quoted, since it may hold a key.
		e.fault = &agx.Error{Kind: agx.KindInvalidInput, Message: "the base URL is not an address that begins with http:// or https://"}
		return
	}
	base.Path, base.RawPath, base.Fragment = strings.TrimRight(base.Path, "/"), "", ""
	e.base, e.Host = *base, strings.ToLower(base.Hostname())
	if password, ok := base.User.Password(); ok {
		e.secrets = append(e.secrets, password)
	}
	for name, values := range base.Query() {
		for _, value := range values {
			if name != "api-version" {
				e.secrets = append(e.secrets, value, url.QueryEscape(value))
			}
		}
	}
}

func isSecretName(name string) bool {
	name = strings.ToLower(name)
	for _, word := range [...]string{"auth", "key", "token", "secret", "cookie", "password", "credential"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
}

// url joins the base and a path. A base may end in /v1 although the API's paths begin with it.
func (e *Endpoint) url(path, model string) *url.URL {
	u := e.base
	if strings.HasPrefix(path, "/v1/") {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	}
	if strings.Contains(u.Path, "{model}") { // Azure's classic routes name the deployment
		u.Path = strings.ReplaceAll(u.Path, "{model}", strings.NewReplacer("/", "_", "..", "_").Replace(model))
	}
	u.Path += path
	return &u
}

func (e *Endpoint) key(ctx context.Context) (string, error) {
	c := &e.config
	if c.HTTP.Key != nil {
		key, err := c.HTTP.Key(ctx)
		return strings.TrimSpace(key), err
	}
	if c.APIKey == "" && c.KeyVariable != "" && e.header[e.keyHeader] == nil && e.header["Authorization"] == nil {
		return "", &agx.Error{Kind: agx.KindMissingKey, Message: "set " + c.KeyVariable}
	}
	return c.APIKey, nil
}

func (e *Endpoint) headers(m *Message, key string) http.Header {
	if e.usual != nil && key == e.config.APIKey && m.ContentType == "" {
		return maps.Clone(e.usual) // a transport may add to its copy
	}
	header := make(http.Header, len(e.header)+1)
	for name, values := range e.header {
		header[name] = values[:1:1]
	}
	if m.ContentType != "" {
		header["Content-Type"] = []string{m.ContentType}
	}
	if key != "" {
		if e.keyHeader == "Authorization" {
			key = "Bearer " + key
		}
		header[e.keyHeader] = []string{key}
	}
	return header
}

// Preview shows a request with its secrets masked.
func (e *Endpoint) Preview(m *Message, model string) (*agx.WireRequest, error) {
	if e.fault != nil {
		return nil, e.fault
	}
	key := ""
	if c := &e.config; c.APIKey != "" || c.KeyVariable != "" || c.HTTP.Key != nil {
		key = mask
	}
	shown := &agx.WireRequest{Method: http.MethodPost, Headers: map[string]string{}, Body: m.Body, Warnings: m.Warnings}
	for name, values := range e.headers(m, key) {
		value := e.redact(values[0], e.config.APIKey)
		if isSecretName(name) && !strings.HasSuffix(value, mask) {
			value = mask
		}
		shown.Headers[strings.ToLower(name)] = value
	}
	u := e.url(m.Path, model)
	query := u.Query()
	for name := range query {
		if name != "api-version" {
			query.Set(name, mask)
		}
	}
	u.User, u.RawQuery = nil, strings.ReplaceAll(query.Encode(), "%2A", "*")
	if shown.URL = u.String(); m.Summary != nil {
		shown.Body = m.Summary
	}
	return shown, nil
}

// redact masks the secrets in text. One as short as "none" is a placeholder, and masking it would garble words.
func (e *Endpoint) redact(text, key string) string {
	for _, secret := range append([]string{key}, e.secrets...) {
		if len(secret) > 4 {
			text = strings.ReplaceAll(text, secret, mask)
		}
	}
	return text
}

// holdsSecret reports whether a value has a key, at any depth, that names a secret.
func holdsSecret(v jsonx.Value) bool {
	for key, inner := range v.Members() {
		if (inner.Kind() == '"' && isSecretName(key) && key != "prompt_cache_key") || holdsSecret(inner) {
			return true
		}
	}
	for _, inner := range v.Items() {
		if holdsSecret(inner) {
			return true
		}
	}
	return false
}

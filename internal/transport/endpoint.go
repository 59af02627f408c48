// Package transport sends a request over HTTP, and hands back the reply as a body or as events.
//
// It owns what is the same for every provider: addresses, signing, time and size limits, framing, and keeping secrets
// out of errors and previews. It knows no vendor, and never looks inside a body. Package protocol does that, and
// package adapter joins the two.
//
// Begin with [Endpoint.Do] in send.go, and go on to the [Response] that it returns.
package transport

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/replycache"
)

// The defaults of agx.HTTPOptions.
const (
	defaultFirstByteTimeout = 10 * time.Minute
	defaultIdleTimeout      = 5 * time.Minute
	defaultMaxEventBytes    = 64 << 20
	defaultMaxReplyBytes    = 256 << 20
)

const maxRedirects = 5

// Config describes where a provider is, and how it is reached.
type Config struct {
	// BaseURL is what each request's path is added to. It may have a
	// query, and "{model}" in its path stands for the request's model.
	BaseURL string
	// Prefix, such as "/v1", goes between BaseURL and each request's path, unless BaseURL already ends in it.
	Prefix string
	// PublicQuery names the parameters of BaseURL that are no secret. All others are masked.
	PublicQuery []string
	// Headers are the API's own, which HTTP.Headers can override.
	Headers map[string]string
	// Signer adds the credentials.
	Signer Signer
	// HTTP holds the user's options.
	HTTP agx.HTTPOptions
	// Fault is what the provider has found wrong with its own configuration, or nil. Every use reports it.
	Fault error
}

// Endpoint sends requests to one base URL. It is safe for concurrent use.
type Endpoint struct {
	config Config
	client http.Client
	base   url.URL
	// invalid is what is wrong with the configuration. Every use of the Endpoint reports it.
	invalid error
	// header holds what every request has. Its slices are shared with those requests.
	header http.Header
	// secrets holds those in the configuration. The Signer reports its own with each request.
	secrets []string
}

// NewEndpoint returns an Endpoint. It cannot fail, so that a provider that is
// misconfigured and never used does no harm. Its first use reports the fault.
func NewEndpoint(c Config) *Endpoint {
	c.HTTP.FirstByteTimeout = cmp.Or(c.HTTP.FirstByteTimeout, defaultFirstByteTimeout)
	c.HTTP.IdleTimeout = cmp.Or(c.HTTP.IdleTimeout, defaultIdleTimeout)
	c.HTTP.MaxEventBytes = cmp.Or(c.HTTP.MaxEventBytes, defaultMaxEventBytes)
	c.HTTP.MaxReplyBytes = cmp.Or(c.HTTP.MaxReplyBytes, defaultMaxReplyBytes)

	e := &Endpoint{config: c, client: clientLike(c.HTTP.Client)}
	e.header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"agx"}}
	e.addHeaders(c.Headers)
	e.addHeaders(c.HTTP.Headers)
	e.setBase(strings.TrimSpace(c.BaseURL))
	if c.Fault != nil {
		e.invalid = c.Fault
	}
	return e
}

// Replays reports whether recordings answer the requests. Those are then not signed, and nobody is paid for them.
func (e *Endpoint) Replays() bool { return playback.Of(&e.client) != nil }

// Route returns what the reply cache must know of the endpoint. Its headers must not be changed.
func (e *Endpoint) Route() replycache.Route {
	return replycache.Route{Query: e.base.RawQuery, Headers: e.header, HasRecordings: playback.InUse(&e.client)}
}

// Host returns the base URL's host name in lower case, without its port.
func (e *Endpoint) Host() string { return strings.ToLower(e.base.Hostname()) }

// Address returns the base URL as it may be stored and shown, or "" if it is invalid. It has no user name and no query,
// and a digest stands for each step of the path that is long enough to be a key.
func (e *Endpoint) Address() string {
	const longestPlainStep = 19
	if e.invalid != nil {
		return ""
	}
	steps := strings.Split(e.base.Path, "/")
	for i, step := range steps {
		if len(step) > longestPlainStep {
			steps[i] = "~" + ids.Call(step)
		}
	}
	return e.base.Scheme + "://" + strings.ToLower(e.base.Host) + strings.Join(steps, "/")
}

// clientLike returns a copy of the user's client, or a default one, that follows no redirect to another host.
func clientLike(users *http.Client) http.Client {
	client := http.Client{Transport: sharedTransport()}
	if users != nil {
		client = *users
	}
	if client.CheckRedirect == nil {
		client.CheckRedirect = stayOnHost
	}
	return client
}

// sharedTransport keeps enough idle connections for a server's load; the standard one keeps two.
var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	t := standard.Clone()
	t.MaxIdleConns = 1024
	t.MaxIdleConnsPerHost = 256
	return t
})

// stayOnHost exists because net/http would forward a key in a header other than Authorization.
func stayOnHost(req *http.Request, via []*http.Request) error {
	first := via[0]
	sameCall := req.URL.Host == first.URL.Host && req.URL.Scheme == first.URL.Scheme && req.Method == first.Method
	if !sameCall || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (e *Endpoint) addHeaders(headers map[string]string) {
	for name, value := range headers {
		e.header.Set(name, value)
		e.noteSecretHeader(name, value)
	}
}

func (e *Endpoint) setBase(address string) {
	base, err := url.Parse(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" {
		// The address is not quoted, since it may hold a key.
		e.invalid = errs.Invalid("", "the base URL is not an address that begins with http:// or https://")
		return
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), e.config.Prefix) + e.config.Prefix
	base.RawPath = ""
	base.Fragment = ""
	e.base = *base
	e.noteSecretsIn(base)
}

// asPathSegment keeps a model's name from leading to another path.
var asPathSegment = strings.NewReplacer("/", "_", "..", "_")

// url returns the address of a request.
func (e *Endpoint) url(req *Request) *url.URL {
	u := e.base
	if strings.Contains(u.Path, "{model}") {
		u.Path = strings.ReplaceAll(u.Path, "{model}", asPathSegment.Replace(req.Model))
	}
	if unescaped, err := url.PathUnescape(req.Path); err == nil && unescaped != req.Path {
		u.RawPath = u.EscapedPath() + req.Path
		u.Path += unescaped
	} else {
		u.Path += req.Path
	}
	if u.RawQuery != "" && req.Query != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += req.Query
	return &u
}

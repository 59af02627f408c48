// Package google is the provider for Google's Gemini API, in its own format. Pass the result of [New] to
// agx.NewClient. For Gemini in a Google Cloud project, see package vertex.
//
// It answers every type of request, and takes audio and video as attachments.
package google

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"path"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/protocol/gemini"
	"github.com/agx-framework/agx/internal/transport"
)

// Config configures a Provider. Only APIKey is needed.
type Config struct {
	// APIKey is not read from the environment; package config does that.
	// Without it, or HTTP.Key, a call fails with agx.KindMissingKey.
	APIKey string
	// BaseURL defaults to https://generativelanguage.googleapis.com/v1beta. If it ends in no version, it gets that one.
	BaseURL string
	// Catalog describes the models, under names such as google:gemini-4-neon. Nil is the built-in one.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers.
	HTTP agx.HTTPOptions
}

// Provider speaks the Gemini API. It is safe for concurrent use, and needs no closing.
type Provider struct {
	adapter adapter.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
}

// New returns a Provider. It contacts nobody and cannot fail: the first call reports a bad BaseURL.
func New(c Config) *Provider {
	baseURL := cmp.Or(c.BaseURL, "https://generativelanguage.googleapis.com")
	key := transport.Key{Value: c.APIKey, Variable: "GEMINI_API_KEY", Header: "x-goog-api-key"}
	endpoint := transport.NewEndpoint(transport.Config{
		BaseURL:     baseURL,
		Prefix:      "/" + versionIn(baseURL),
		PublicQuery: adapter.PublicQuery,
		Signer:      transport.NewKeySigner(key, c.HTTP),
		HTTP:        c.HTTP,
	})
	p := &Provider{catalog: c.Catalog, dialect: gemini.Dialect(endpoint.Host())}
	p.dialect.Address = endpoint.Address()
	p.adapter = adapter.Adapter{Endpoint: endpoint, Model: p.Model, Codecs: adapter.GeminiCodecs(gemini.Service{})}
	return p
}

// versionIn returns the version that an address ends in, or else the one that has every model.
func versionIn(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err == nil && adapter.IsGoogleVersion(path.Base(address.Path)) {
		return path.Base(address.Path)
	}
	return "v1beta"
}

// Model describes a model from the catalogue. One that is not there has no price until a reply names
// the model behind it, and is taken to be like the others of its generation.
func (p *Provider) Model(name string) agx.ModelInfo {
	m := adapter.CloudModel(p.catalog, "google", gemini.PlainName(name))
	m.Dialect = p.dialect
	gemini.Describe(&m)
	return m
}

// Send makes one call, as [agx.Provider] describes. Use it through an agx.Client, which fits the request first.
func (p *Provider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return p.adapter.Send(ctx, req)
}

// Preview returns the HTTP request that Send would make, with its secrets masked. It needs no key.
func (p *Provider) Preview(ctx context.Context, req *agx.Request) (*agx.WireRequest, error) {
	return p.adapter.Preview(ctx, req)
}

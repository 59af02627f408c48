// Package claude is the provider for Anthropic's Messages API. Pass the result of [New] to agx.NewClient.
//
// It answers text, vision and JSON requests. The API has no embeddings, transcription or image generation.
package claude

import (
	"cmp"
	"context"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/transport"
)

// defaultVersion is the only API version that takes a temperature. The bodies are valid under the later one too.
const defaultVersion = "2023-06-01"

// Config configures a Provider. Only APIKey is needed.
type Config struct {
	// APIKey is not read from the environment; package config does that.
	// Without it, or HTTP.Key, a call fails with agx.KindMissingKey.
	APIKey string
	// BaseURL defaults to https://api.anthropic.com. It may end in /v1, but need not.
	BaseURL string
	// Version is the anthropic-version header. The default is 2023-06-01; later ones take no temperature.
	Version string
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers, such as anthropic-beta.
	HTTP agx.HTTPOptions
}

// Provider speaks the Messages API. It is safe for concurrent use, and needs no closing.
type Provider struct {
	handle
	adapter adapter.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
	version string
}

// handle is an alias so that the field is not exported.
type handle = adapter.Handle

// New returns a Provider. It contacts nobody and cannot fail: the first call reports a bad BaseURL.
func New(c Config) *Provider {
	version := cmp.Or(c.Version, defaultVersion)
	key := transport.Key{Value: c.APIKey, Variable: "ANTHROPIC_API_KEY", Header: "x-api-key"}
	endpoint := transport.NewEndpoint(transport.Config{
		BaseURL:     cmp.Or(c.BaseURL, "https://api.anthropic.com"),
		Prefix:      "/v1",
		PublicQuery: adapter.PublicQuery,
		Headers:     map[string]string{"anthropic-version": version},
		Signer:      transport.NewKeySigner(key, c.HTTP),
		HTTP:        c.HTTP,
	})
	p := &Provider{catalog: c.Catalog, dialect: messages.Dialect(endpoint.Host()), version: version}
	p.dialect.Address = endpoint.Address()
	p.adapter = adapter.Adapter{Endpoint: endpoint, Model: p.Model, Codecs: adapter.Codecs{Conversation: messages.Codec{}}}
	p.adapter.Batches = adapter.AnthropicBatches
	p.handle = adapter.HandleOf(&p.adapter)
	return p
}

// Model describes a model from the catalogue. One that is not there, or that is
// there as another API's, has no price, and is taken to be like the recent ones.
func (p *Provider) Model(name string) agx.ModelInfo {
	m, known := p.catalog.Lookup(name)
	known = known && m.Provider != "openai"
	if !known {
		m = agx.ModelInfo{Name: m.Name}
	}
	messages.Describe(&m, known)
	m.Dialect = p.dialect
	if p.version != defaultVersion {
		m.Sampling = agx.SamplingNever
	}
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

// CountTokens asks the API for the size of a prompt, as [agx.TokenCounter] describes. Use it through an agx.Client.
func (p *Provider) CountTokens(ctx context.Context, req *agx.Request) (agx.TokenCount, error) {
	return p.adapter.CountTokens(ctx, req)
}

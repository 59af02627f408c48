// Package openai is the provider for OpenAI's Responses API, and for its embeddings, transcription and images.
// It also serves Azure OpenAI. Pass the result of [New] to agx.NewClient.
//
// Nothing is kept on OpenAI's side: requests carry store:false, and reasoning
// travels, encrypted, in the conversation.
package openai

import (
	"cmp"
	"context"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/protocol/embeddings"
	"github.com/agx-framework/agx/internal/protocol/images"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/protocol/transcriptions"
	"github.com/agx-framework/agx/internal/transport"
)

// Config configures a Provider. Only APIKey is needed.
type Config struct {
	// APIKey is not read from the environment; package config does that.
	// Without it, or HTTP.Key, a call fails with agx.KindMissingKey.
	APIKey string
	// BaseURL defaults to https://api.openai.com/v1. For Azure it is
	// https://RESOURCE.openai.azure.com/openai/v1, with HTTP.KeyHeader "api-key".
	BaseURL string
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers, such as OpenAI-Project.
	HTTP agx.HTTPOptions
}

// Provider speaks OpenAI's APIs. It is safe for concurrent use, and needs no closing.
type Provider struct {
	handle
	adapter adapter.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
}

// handle is an alias so that the field is not exported.
type handle = adapter.Handle

// New returns a Provider. It contacts nobody and cannot fail: the first call reports a bad BaseURL.
func New(c Config) *Provider {
	endpoint := transport.NewEndpoint(transport.Config{
		BaseURL:     cmp.Or(c.BaseURL, openaiapi.BaseURL),
		PublicQuery: adapter.PublicQuery,
		Signer:      transport.NewKeySigner(transport.Key{Value: c.APIKey, Variable: "OPENAI_API_KEY"}, c.HTTP),
		HTTP:        c.HTTP,
	})
	p := &Provider{catalog: c.Catalog, dialect: responses.Dialect(endpoint.Host())}
	p.dialect.Address = endpoint.Address()
	p.adapter = adapter.Adapter{Endpoint: endpoint, Model: p.Model, Codecs: adapter.Codecs{
		Conversation:  responses.Codec{},
		Embedding:     embeddings.Codec{DefaultFormat: "base64"},
		Transcription: transcriptions.Codec{},
		Image:         images.Codec{},
	}}
	p.adapter.Batches = adapter.OpenAIBatches
	p.handle = adapter.HandleOf(&p.adapter)
	return p
}

// Model describes a model from the catalogue. One that is not there has no price, and gets its settings as they are.
func (p *Provider) Model(name string) agx.ModelInfo {
	m, _ := p.catalog.Lookup(name)
	m.Dialect = p.dialect
	m.Dialect.NoCacheMarks = m.CacheTTLs == nil // the two came with the same models
	m.Price = openaiapi.PriceAt(p.dialect.Host, m.Price)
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

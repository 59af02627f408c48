// Package openai is the provider for OpenAI's Responses API, and for its
// embeddings, transcription and images. It also serves Azure OpenAI.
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
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

// Config configures a Provider.
type Config struct {
	APIKey string
	// BaseURL defaults to https://api.openai.com/v1. For Azure it is
	// https://RESOURCE.openai.azure.com/openai/v1, with HTTP.KeyHeader "api-key".
	BaseURL string
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	HTTP    agx.HTTPOptions
}

// Provider speaks OpenAI's APIs. It is safe for concurrent use.
type Provider struct {
	adapter wire.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
}

// New returns a Provider.
func New(c Config) *Provider {
	p := &Provider{catalog: c.Catalog}
	p.adapter = openaiapi.Extend(wire.Adapter{Model: p.Model, Encode: encode, Decoder: newDecoder, Endpoint: wire.NewEndpoint(wire.Config{
		BaseURL: cmp.Or(c.BaseURL, openaiapi.BaseURL), APIKey: c.APIKey, KeyVariable: "OPENAI_API_KEY", HTTP: c.HTTP,
	})}, "base64")
	p.dialect = openaiapi.Dialect("openai-responses", p.adapter.Host)
	p.dialect.MaxCallID, p.dialect.MinOutputTokens, p.dialect.MaxStops = 64, 16, -1
	p.dialect.MediaTypes = append(p.dialect.MediaTypes, "application/vnd.", "application/msword", "application/rtf")
	return p
}

// Model implements [agx.Provider].
func (p *Provider) Model(name string) agx.ModelInfo {
	m, _ := p.catalog.Lookup(name)
	m.Dialect = p.dialect
	return m
}

// Send implements [agx.Provider].
func (p *Provider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return p.adapter.Send(ctx, req)
}

// Preview implements [agx.Previewer].
func (p *Provider) Preview(_ context.Context, req *agx.Request) (*agx.WireRequest, error) {
	return p.adapter.Preview(req)
}

// Package openaichat is the provider for Chat Completions on any server, such
// as Ollama, llama.cpp, vLLM, Groq or OpenRouter. It also sends embeddings,
// transcriptions and images in OpenAI's format.
package openaichat

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

// Config configures a Provider.
type Config struct {
	// BaseURL includes the version, as in http://localhost:11434/v1. The default is OpenAI's.
	BaseURL string
	// APIKey is optional, except on OpenAI's own server.
	APIKey string
	// Quirks describes the server. When it is zero and BaseURL is a preset's, that preset's are used.
	Quirks Quirks
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	HTTP    agx.HTTPOptions
	// ExactQuirks uses Quirks as it is, even when it is zero, and never a preset's.
	ExactQuirks bool
}

// Provider speaks Chat Completions. It is safe for concurrent use.
type Provider struct {
	adapter wire.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
	quirks  Quirks
}

// New returns a Provider.
func New(c Config) *Provider {
	p := &Provider{catalog: c.Catalog, quirks: c.Quirks}
	endpoint := wire.Config{BaseURL: strings.TrimRight(cmp.Or(c.BaseURL, openaiapi.BaseURL), "/"), APIKey: c.APIKey, HTTP: c.HTTP}
	if endpoint.BaseURL == openaiapi.BaseURL {
		endpoint.KeyVariable, p.quirks.MaxCompletionTokens, p.quirks.CacheKey = "OPENAI_API_KEY", true, true
	}
	for _, preset := range presets {
		// Any program may listen on a local preset's port, so only Ollama's own is taken as proof.
		if !c.ExactQuirks && p.quirks == (Quirks{}) && endpoint.BaseURL == preset.BaseURL && (preset.KeyVariable != "" || preset.Name == "ollama") {
			p.quirks = preset.Quirks
		}
	}
	p.adapter = openaiapi.Extend(wire.Adapter{Model: p.Model, Encode: p.encode, Decoder: newDecoder, Endpoint: wire.NewEndpoint(endpoint)}, "")
	p.dialect = p.quirks.dialect(p.adapter.Host)
	return p
}

// Model implements [agx.Provider].
func (p *Provider) Model(name string) agx.ModelInfo {
	m, _ := p.catalog.Lookup(name)
	m.Dialect, m.NoPrefill = p.dialect, m.NoPrefill || p.quirks.NoPrefill
	if !p.quirks.CacheKey {
		m.CacheTTLs = nil
	}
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

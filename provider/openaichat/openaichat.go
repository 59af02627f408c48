// Package openaichat is the provider for Chat Completions on any server, such as Ollama, llama.cpp, vLLM, Groq or
// OpenRouter. It also sends embeddings, transcriptions and images in OpenAI's format. Pass the result of [New] to
// agx.NewClient. [Presets] has the addresses and the quirks of the known servers.
package openaichat

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/protocol/images"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
	"github.com/agx-framework/agx/internal/protocol/transcriptions"
	"github.com/agx-framework/agx/internal/transport"
)

// Config configures a Provider. A local server needs only BaseURL.
type Config struct {
	// BaseURL includes the version, as in http://localhost:11434/v1. The default is OpenAI's.
	BaseURL string
	// APIKey is optional, except on OpenAI's own server. It is not read from the environment; package config does that.
	APIKey string
	// Quirks describes the server. When it is zero and BaseURL is a preset's, that preset's are used.
	Quirks Quirks
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers.
	HTTP agx.HTTPOptions
	// ExactQuirks uses Quirks as it is, even when it is zero, and never a preset's.
	ExactQuirks bool
}

// Provider speaks Chat Completions. It is safe for concurrent use, and needs no closing.
type Provider struct {
	handle
	adapter adapter.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
	quirks  Quirks
}

// handle is an alias so that the field is not exported.
type handle = adapter.Handle

// New returns a Provider. It contacts nobody and cannot fail: the first call reports a bad BaseURL.
func New(c Config) *Provider {
	baseURL := strings.TrimRight(cmp.Or(c.BaseURL, openaiapi.BaseURL), "/")
	key := transport.Key{Value: c.APIKey}
	quirks := c.Quirks
	if quirks == (Quirks{}) && !c.ExactQuirks {
		quirks = quirksAt(baseURL)
	}
	quirks.vendor = cmp.Or(quirks.vendor, quirksAt(baseURL).vendor)
	isPreset := quirks.arePresets() || quirksAt(baseURL).arePresets() // none is known to have OpenAI's batch API and price
	if baseURL == openaiapi.BaseURL {
		key.Variable = "OPENAI_API_KEY"
		quirks.MaxCompletionTokens = true
		quirks.CacheKey = true
	}

	endpoint := transport.NewEndpoint(transport.Config{
		BaseURL:     baseURL,
		PublicQuery: adapter.PublicQuery,
		Signer:      transport.NewKeySigner(key, c.HTTP),
		HTTP:        c.HTTP,
	})
	p := &Provider{catalog: c.Catalog, dialect: quirks.dialect(endpoint.Host()), quirks: quirks}
	p.dialect.Address = endpoint.Address()
	p.adapter = adapter.Adapter{Endpoint: endpoint, Model: p.Model, Codecs: adapter.Codecs{
		Conversation:  quirks.codec(),
		Embedding:     quirks.embeddingCodec(),
		Transcription: transcriptions.Codec{},
		Image:         images.Codec{},
	}}
	if !isPreset {
		p.adapter.Batches = adapter.OpenAIBatches
	}
	p.handle = adapter.HandleOf(&p.adapter)
	return p
}

// Model describes a model from the catalogue, as this server's quirks
// leave it. One that is not there has no price, and gets its settings as they are.
func (p *Provider) Model(name string) agx.ModelInfo {
	m, _ := p.catalog.Lookup(name)
	m.Dialect = p.dialect
	m.Price = openaiapi.PriceAt(p.dialect.Host, m.Price)
	m.StatesCost = m.StatesCost || p.quirks.StatesCost
	if p.quirks.NoPrefill {
		m.NoPrefill = true
	}
	if !p.quirks.CacheKey {
		m.CacheTTLs = nil
	}
	m.Dialect.NoCacheMarks = m.CacheTTLs == nil && !p.quirks.CacheControl
	applyFamilyRules(&m, name, p.quirks)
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

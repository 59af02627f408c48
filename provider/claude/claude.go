// Package claude is the provider for Anthropic's Messages API.
package claude

import (
	"cmp"
	"context"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/wire"
)

// defaultVersion is the only API version that takes a temperature. The bodies are valid under the later one too.
const defaultVersion = "2023-06-01"

// Config configures a Provider.
type Config struct {
	APIKey string
	// BaseURL defaults to https://api.anthropic.com.
	BaseURL string
	// Version is the anthropic-version header. The default is 2023-06-01; later ones take no temperature.
	Version string
	// Catalog describes the models. Nil is the built-in one.
	Catalog *catalog.Catalog
	HTTP    agx.HTTPOptions
}

// Provider speaks the Messages API. It is safe for concurrent use.
type Provider struct {
	adapter wire.Adapter
	catalog *catalog.Catalog
	dialect agx.Dialect
	version string
}

// New returns a Provider.
func New(c Config) *Provider {
	p := &Provider{catalog: c.Catalog, version: cmp.Or(c.Version, defaultVersion)}
	p.adapter = wire.Adapter{Model: p.Model, Encode: encode, Decoder: newDecoder, Endpoint: wire.NewEndpoint(wire.Config{
		BaseURL: cmp.Or(c.BaseURL, "https://api.anthropic.com"), APIKey: c.APIKey, KeyVariable: "ANTHROPIC_API_KEY",
		KeyHeader: "x-api-key", Headers: map[string]string{"anthropic-version": p.version}, HTTP: c.HTTP,
	})}
	p.dialect = agx.Dialect{
		API: "anthropic-messages", Host: p.adapter.Host, NoEmbedding: true, NoTranscription: true, NoImage: true,
		PlainCallIDs: true, NoBlankText: true, NoLateSystem: true,
		MediaTypes:     []string{"image/jpeg", "image/png", "image/gif", "image/webp", media.PDF},
		MaxImageBase64: 10 << 20, MaxFileBase64: 128 << 20,
		Schemas: agx.SchemasClaude, DefaultOutputTokens: 16000, MaxTemperature: 1, OneSampler: true,
		ServiceTiers: serviceTiers,
	}
	return p
}

var (
	serviceTiers = map[string]string{"auto": "auto", "standard": "standard_only", "default": "standard_only", "standard_only": "standard_only"}
	cacheTTLs    = []string{"5m", "1h"}
	noMinimal    = []string{"minimal"}
)

// Model implements [agx.Provider].
func (p *Provider) Model(name string) agx.ModelInfo {
	m, known := p.catalog.Lookup(name)
	if !known || m.Provider == "openai" {
		// Every recent model refuses a prefill, and adding a user turn is legal on all.
		m = agx.ModelInfo{Name: m.Name, NoPrefill: true, RefusedEfforts: noMinimal}
	}
	if m.Dialect, m.CacheTTLs = p.dialect, cacheTTLs; p.version != defaultVersion {
		m.Sampling = agx.SamplingNever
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

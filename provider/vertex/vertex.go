// Package vertex is the provider for Google Cloud's Vertex AI. Pass the result of [New] to agx.NewClient.
//
// A model whose name begins with "claude" is called in Anthropic's format, and answers text, vision and JSON requests.
// Any other is called in Gemini's, and may answer every type of request.
//
// This package links no cloud SDK. Package googleauth has Google's default credentials.
package vertex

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
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/internal/protocol/gemini"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/transport"
)

const (
	globalLocation = "global"
	// geminiAPI keeps an origin apart from the Gemini API's, even behind one proxy. Each refuses the other's signatures.
	geminiAPI = "gemini-vertex"
	// claudeVersion is the equal of Anthropic's 2023-06-01.
	claudeVersion = "vertex-2023-10-16"
)

// Config configures a Provider. It needs Credentials or an APIKey. Nothing is read from the environment; package config
// does that.
type Config struct {
	// Project is the id of the Google Cloud project. It defaults to that of the credentials. An APIKey needs none.
	Project string
	// Location is "global", which is the default, "us", "eu" or a region such as "europe-west4".
	Location string
	// Credentials supplies the access tokens. It is not used if there is an APIKey or an HTTP.Key.
	Credentials Credentials
	// APIKey is a key of Vertex AI's own.
	APIKey string
	// BaseURL replaces the location's own host, as for a private endpoint. It needs no version.
	BaseURL string
	// Catalog describes the models, under names such as vertex:gemini-4-neon. Nil is the built-in one.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers, such as anthropic-beta.
	HTTP agx.HTTPOptions
}

// Provider speaks Vertex AI's APIs. It is safe for concurrent use, and needs no closing.
type Provider struct {
	gemini, claude adapter.Adapter
	// geminiDialect and claudeDialect go with them.
	geminiDialect, claudeDialect agx.Dialect
	catalog                      *catalog.Catalog
	isRegional                   bool
}

// New returns a Provider. It contacts nobody, looks for no credentials and cannot fail: the first call reports a fault.
func New(c Config) *Provider {
	location := strings.ToLower(cmp.Or(strings.TrimSpace(c.Location), globalLocation))
	signer := newSigner(c)
	endpoint := transport.NewEndpoint(transport.Config{
		BaseURL:     cmp.Or(withoutVersion(c.BaseURL), "https://"+hostOf(location)),
		PublicQuery: adapter.PublicQuery,
		Signer:      signer,
		HTTP:        c.HTTP,
		Fault:       adapter.CheckRegion("location", location),
	})

	p := &Provider{catalog: c.Catalog, isRegional: location != globalLocation}
	p.geminiDialect = gemini.Dialect(endpoint.Host())
	p.geminiDialect.API = geminiAPI
	p.geminiDialect.Address = endpoint.Address()
	p.claudeDialect = claudeDialect(endpoint)

	publishers := publishersPath(c, location)
	service := gemini.Service{Vertex: true, Parent: "/v1beta1" + publishers + "google"}
	p.gemini = adapter.Adapter{Endpoint: endpoint, Model: p.Model, Codecs: adapter.GeminiCodecs(service)}
	p.claude = adapter.Adapter{
		Endpoint:    endpoint,
		Model:       p.Model,
		Codecs:      adapter.Codecs{Conversation: claudeCodec("/v1" + publishers + "anthropic")},
		CloudErrors: &gemini.Errors,
	}
	return p
}

func hostOf(location string) string {
	switch location {
	case globalLocation:
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + location + ".rep.googleapis.com"
	}
	return location + "-aiplatform.googleapis.com"
}

// withoutVersion takes one off the end of an address, since Gemini and Claude are under different ones.
func withoutVersion(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return baseURL
	}
	parent, last := path.Split(strings.TrimRight(address.Path, "/"))
	if adapter.IsGoogleVersion(last) {
		address.Path = parent
	}
	return address.String()
}

// publishersPath returns what stands between the version and a publisher's name. A key implies its own project.
func publishersPath(c Config, location string) string {
	project := url.PathEscape(strings.TrimSpace(c.Project))
	if project == "" && hasKey(c) {
		return "/publishers/"
	}
	return "/projects/" + cmp.Or(project, unknownProject) + "/locations/" + location + "/publishers/"
}

func claudeDialect(endpoint *transport.Endpoint) agx.Dialect {
	d := messages.CloudDialect(endpoint.Host(), 30_000_000)
	d.Address = endpoint.Address()
	d.HostedTools = []agx.HostedType{agx.HostedWebSearch}
	return d
}

func claudeCodec(parent string) messages.CloudCodec {
	return messages.CloudCodec{Version: claudeVersion, Path: func(model string, streamed bool) string {
		method := ":rawPredict"
		if streamed {
			method = ":streamRawPredict"
		}
		return parent + "/models/" + url.PathEscape(model) + method
	}}
}

func isClaude(model string) bool { return strings.HasPrefix(strings.ToLower(model), "claude") }

// Model describes a model from the catalogue, with this location's price.
// One that is not there has no price, and is taken to be like the recent ones of its family.
func (p *Provider) Model(name string) agx.ModelInfo {
	m := adapter.CloudModel(p.catalog, "vertex", gemini.PlainName(name))
	if isClaude(name) {
		m.Dialect = p.claudeDialect
		undated, _, _ := strings.Cut(name, "@")
		messages.DescribeOnCloud(&m, undated)
	} else {
		m.Dialect = p.geminiDialect
		gemini.Describe(&m)
	}
	if p.isRegional && m.Price != nil && m.Price.Tiers[modelrules.RegionalTier] != 0 {
		m.Price = new(*m.Price)
		m.Price.Premium = modelrules.RegionalTier
	}
	return m
}

func (p *Provider) adapterFor(model string) *adapter.Adapter {
	if isClaude(model) {
		return &p.claude
	}
	return &p.gemini
}

// Send makes one call, as [agx.Provider] describes. Use it through an agx.Client, which fits the request first.
func (p *Provider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return p.adapterFor(req.Model).Send(ctx, req)
}

// Preview returns the HTTP request that Send would make, with its secrets masked. It looks
// for no credentials, so where those are to name the project, the address has PROJECT_ID.
func (p *Provider) Preview(ctx context.Context, req *agx.Request) (*agx.WireRequest, error) {
	return p.adapterFor(req.Model).Preview(ctx, req)
}

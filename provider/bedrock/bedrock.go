// Package bedrock is the provider for Amazon Bedrock. Pass the result of [New] to agx.NewClient.
//
// A model is named by its id, with an inference profile if it needs one, or by an ARN. Claude is called in Anthropic's
// format, and any other model through Converse. Titan's and Cohere's models embed. There is no transcription and no
// image generation.
//
// This package links no cloud SDK. Package awsauth has AWS's default credentials.
package bedrock

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/bedrockid"
	"github.com/agx-framework/agx/internal/protocol/converse"
	"github.com/agx-framework/agx/internal/protocol/messages"
)

// Config configures a Provider. It needs a region, and Credentials or an APIKey. Nothing is read from the environment;
// package config does that.
type Config struct {
	// Region is as in "us-east-1". It defaults to that of the Credentials.
	Region string
	// Credentials signs the requests. It is not used if there is an APIKey or an HTTP.Key.
	Credentials Credentials
	// APIKey is a key of Bedrock's own.
	APIKey string
	// BaseURL replaces https://bedrock-runtime.REGION.amazonaws.com, as for a private endpoint.
	BaseURL string
	// Catalog describes the models, under names such as bedrock:amazon.nova-pro-v1:0. Nil is the built-in one.
	// To say which model an application profile's ARN stands for, add it with ModelInfo.Like.
	Catalog *catalog.Catalog
	// HTTP sets the client, the timeouts and more headers, such as anthropic-beta.
	HTTP agx.HTTPOptions
}

// Provider speaks Bedrock's APIs. It is safe for concurrent use, and needs no closing.
type Provider struct {
	catalog *catalog.Catalog
	// routes is made at its first use, since the region may have to be read from a file.
	routes func() *routes
}

// New returns a Provider. It contacts nobody, looks for no credentials and cannot fail: the first call reports a fault.
func New(c Config) *Provider {
	p := &Provider{catalog: c.Catalog}
	p.routes = sync.OnceValue(func() *routes { return newRoutes(c, p.Model) })
	return p
}

// Model describes a model from the catalogue, with its profile's price. Its Name is the bare id, if that is known.
// One that is not in the catalogue has no price, and is taken to be like the others of its family.
func (p *Provider) Model(name string) agx.ModelInfo {
	m := adapter.CloudModel(p.catalog, "bedrock", name)
	id := idOf(name, &m)
	m.Name = cmp.Or(id.Model, name)
	claude := id.Claude()
	if claude == "" {
		m.Dialect = p.routes().converseDialect
		converse.Describe(&m)
	} else {
		m.Dialect = p.routes().claudeDialect
		messages.DescribeOnCloud(&m, claude)
	}
	return m
}

// idOf goes by the catalogue where the name itself hides the model.
func idOf(name string, m *agx.ModelInfo) bedrockid.ID {
	if id := bedrockid.Parse(name); id.Model != "" {
		return id
	}
	like := strings.TrimPrefix(m.Like, "bedrock:")
	if strings.HasPrefix(like, "claude-") {
		like = "anthropic." + like
	}
	return bedrockid.Parse(like)
}

// adapterFor picks a model's route. The one for Messages is not known to take an ARN, or the models up to Claude 4.6.
func (p *Provider) adapterFor(name string) *adapter.Adapter {
	id := bedrockid.Parse(name)
	if id.Model == "" {
		id = bedrockid.Parse(p.Model(name).Name)
	}
	switch claude := id.Claude(); {
	case claude == "":
		return &p.routes().converse
	case strings.HasPrefix(name, "arn:") || messages.IsBefore(claude, 4, 7):
		return &p.routes().invoke
	}
	return &p.routes().messages
}

// Send makes one call, as [agx.Provider] describes. Use it through an agx.Client, which fits the request first.
func (p *Provider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return p.adapterFor(req.Model).Send(ctx, req)
}

// Preview returns the HTTP request that Send would make, with its secrets masked. It looks for no credentials.
func (p *Provider) Preview(ctx context.Context, req *agx.Request) (*agx.WireRequest, error) {
	return p.adapterFor(req.Model).Preview(ctx, req)
}

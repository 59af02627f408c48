package config

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
)

const (
	typeOpenAI = "openai"
	typeClaude = "claude"
	typeChat   = "openai-chat"
	typeAzure  = "azure"
)

// Provider is an entry under providers. BaseURL, APIKey and Headers may hold ${VARIABLE}.
type Provider struct {
	// Type is openai, claude, openai-chat, azure, or the name of an openaichat.Preset.
	// It defaults to the entry's name if that is one of those, and else to openai-chat.
	Type    string `json:"type"`
	BaseURL string `json:"base_url"`
	// APIKeyEnv names the variable that holds the key. A vendor's usual variable is
	// only read for its own type of entry at its own address, or for a built-in provider.
	APIKeyEnv string            `json:"api_key_env"`
	APIKey    string            `json:"api_key"`
	KeyHeader string            `json:"key_header"`
	Headers   map[string]string `json:"headers"`
	// Version is Claude's anthropic-version.
	Version string `json:"version"`
	// Quirks sets flags of openaichat.Quirks by their JSON names, over the preset's.
	Quirks map[string]bool `json:"quirks"`

	Concurrent int `json:"concurrent"`
	PerMinute  int `json:"per_minute"`
	// The timeouts are written as in "90s".
	FirstByteTimeout string `json:"first_byte_timeout"`
	IdleTimeout      string `json:"idle_timeout"`
	MaxEventBytes    int    `json:"max_event_bytes"`
	MaxReplyBytes    int    `json:"max_reply_bytes"`
}

// kinds lists each type of provider with its usual address and variable.
func kinds() []openaichat.Preset {
	return append([]openaichat.Preset{
		{Name: typeOpenAI, KeyVariable: "OPENAI_API_KEY"}, {Name: typeClaude, KeyVariable: "ANTHROPIC_API_KEY"},
		{Name: typeChat, KeyVariable: "OPENAI_API_KEY"}, {Name: typeAzure, KeyVariable: "AZURE_OPENAI_API_KEY"},
	}, openaichat.Presets()...)
}

func (p Provider) kind(name string) (openaichat.Preset, error) {
	spelling := strings.NewReplacer(".", "", "anthropic", typeClaude).Replace(strings.ToLower(strings.TrimSpace(cmp.Or(p.Type, name))))
	var names []string
	for _, kind := range kinds() {
		if names = append(names, kind.Name); kind.Name == spelling {
			return kind, nil
		}
	}
	if p.Type == "" && p.BaseURL != "" {
		return openaichat.Preset{Name: typeChat}, nil
	}
	return openaichat.Preset{}, invalid("providers."+name+".type", "%q needs a base_url, or a type out of %s", cmp.Or(p.Type, name), strings.Join(names, ", "))
}

func (p Provider) build(name string, c *Config, models *catalog.Catalog) (agx.Provider, error) {
	kind, err := p.kind(name)
	if err != nil {
		return nil, err
	}
	// A key must not go to a server that it was not made for.
	if p.BaseURL != "" && name != kind.Name && kind.Name != typeAzure && p.BaseURL != kind.BaseURL {
		kind.KeyVariable = ""
	}
	if p.BaseURL = cmp.Or(textx.Expand(p.BaseURL), kind.BaseURL); name == kind.Name {
		p.fromEnvironment(name)
	}
	options, err := p.httpOptions(name, c)
	if err != nil {
		return nil, err
	}
	keyVariable := cmp.Or(p.APIKeyEnv, kind.KeyVariable)
	key := cmp.Or(textx.Expand(p.APIKey), strings.TrimSpace(os.Getenv(keyVariable)))
	switch {
	case c.simulated:
		p.BaseURL, key, options.Headers = "http://simulator.invalid/v1", "simulated", nil
	case key == "" && (p.APIKeyEnv != "" || p.APIKey != "" || (keyVariable != "" && name != typeChat && name != typeOpenAI && name != typeClaude)):
		missing := cmp.Or(strings.Trim(p.APIKey, "${}"), keyVariable)
		options.Key = func(context.Context) (string, error) {
			return "", &agx.Error{Kind: agx.KindMissingKey, Message: "set " + missing}
		}
	case key == "" && keyVariable == "" && kind.Name != typeChat && kind.BaseURL == "":
		options.Key = func(context.Context) (string, error) { return "", nil }
	}
	switch kind.Name {
	case typeClaude:
		return claude.New(claude.Config{APIKey: key, BaseURL: p.BaseURL, Version: p.Version, Catalog: models, HTTP: options}), nil
	case typeAzure:
		if p.BaseURL, err = azureBase(name, p.BaseURL); err != nil {
			return nil, err
		}
		options.KeyHeader = cmp.Or(options.KeyHeader, "api-key")
		fallthrough
	case typeOpenAI:
		return openai.New(openai.Config{APIKey: key, BaseURL: p.BaseURL, Catalog: models, HTTP: options}), nil
	}
	if len(p.Quirks) > 0 {
		flags, _ := jsonx.Marshal(p.Quirks) // a map of booleans always encodes
		if err := jsonx.UnmarshalStrict(flags, &kind.Quirks); err != nil {
			fault := jsonx.Explain(err)
			return nil, invalid("providers."+name+".quirks."+fault.Path, "%s", fault.Problem)
		}
	}
	return openaichat.New(openaichat.Config{APIKey: key, BaseURL: p.BaseURL, Quirks: kind.Quirks, Catalog: models, HTTP: options}), nil
}

// fromEnvironment reads the variables that the vendors' SDKs read.
func (p *Provider) fromEnvironment(name string) {
	headers := map[string]string{}
	switch name {
	case typeOpenAI, typeChat:
		p.BaseURL = cmp.Or(p.BaseURL, os.Getenv("OPENAI_BASE_URL"))
		headers["OpenAI-Organization"], headers["OpenAI-Project"] = os.Getenv("OPENAI_ORG_ID"), os.Getenv("OPENAI_PROJECT_ID")
	case typeAzure:
		p.BaseURL = cmp.Or(p.BaseURL, os.Getenv("AZURE_OPENAI_ENDPOINT"))
	case typeClaude:
		p.BaseURL = cmp.Or(p.BaseURL, os.Getenv("ANTHROPIC_BASE_URL"))
		if p.APIKey+p.APIKeyEnv+os.Getenv("ANTHROPIC_API_KEY") == "" && os.Getenv("ANTHROPIC_AUTH_TOKEN") != "" {
			p.APIKeyEnv, p.KeyHeader = "ANTHROPIC_AUTH_TOKEN", cmp.Or(p.KeyHeader, "Authorization")
		}
	}
	maps.Copy(headers, p.Headers)
	p.Headers = headers
}

func (p Provider) httpOptions(name string, c *Config) (agx.HTTPOptions, error) {
	options := agx.HTTPOptions{
		Client: c.HTTPClient, KeyHeader: p.KeyHeader, Headers: map[string]string{},
		MaxEventBytes: p.MaxEventBytes, MaxReplyBytes: p.MaxReplyBytes,
	}
	for _, header := range slices.Sorted(maps.Keys(p.Headers)) {
		if value := textx.Expand(p.Headers[header]); strings.ContainsAny(header+value, "\r\n\x00") {
			return options, invalid("providers."+name+".headers."+header, "a header cannot hold a line break")
		} else if value != "" {
			options.Headers[header] = value
		}
	}
	for _, timeout := range [...]struct {
		key, text string
		into      *time.Duration
	}{{"first_byte_timeout", p.FirstByteTimeout, &options.FirstByteTimeout}, {"idle_timeout", p.IdleTimeout, &options.IdleTimeout}} {
		if err := (*jsonx.Duration)(timeout.into).UnmarshalJSON(jsonx.Quote(cmp.Or(timeout.text, "0s"))); err != nil {
			return options, invalid("providers."+name+"."+timeout.key, "%v", err)
		}
	}
	return options, nil
}

// azureBase completes a resource's bare address.
func azureBase(name, address string) (string, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return "", invalid("providers."+name+".base_url", "Azure needs one, as in https://RESOURCE.openai.azure.com")
	}
	if strings.Trim(base.Path, "/") != "" {
		return address, nil
	}
	base.Path = "/openai/v1"
	return base.String(), nil
}

// KeyVariables lists the environment variables that the providers' entries and the store take secrets from.
func (c *Config) KeyVariables() []string {
	names := slices.Clone(c.storeVariables)
	for _, p := range c.Providers {
		for _, text := range append(slices.Collect(maps.Values(p.Headers)), p.APIKey, p.BaseURL, "${"+p.APIKeyEnv+"}") {
			names = append(names, textx.Variables(text)...)
		}
	}
	return names
}

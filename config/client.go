package config

import (
	"maps"
	"os"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/imaging"
	"github.com/agx-framework/agx/internal/playback"
)

// Client returns a client for the environment and the default agx.yaml. It is [Load] with no path, and then
// [Config.Client].
func Client() (*agx.Client, error) {
	c, err := Load("")
	if err != nil {
		return nil, err
	}
	return c.Client()
}

// Client returns a new client with this configuration, and with the keys and addresses that the environment has at
// that moment. It sends nothing.
//
// A bad entry gives an *[agx.Error] of kind invalid_input, which names its line if it came from a file. A missing key
// is no error here: it fails the requests to that provider, with the kind missing_key.
func (c *Config) Client() (*agx.Client, error) {
	models, err := c.Catalog()
	if err != nil {
		return nil, err
	}
	if _, _, err := c.ReplyCacheLimits(); err != nil {
		return nil, err
	}

	opts := agx.Options{
		Providers:    map[string]agx.Provider{},
		Throttles:    map[string]agx.Throttle{},
		DefaultModel: c.Model,
		Aliases:      c.Aliases,
		Pools:        c.Pools,
		Retries:      c.Retries,
		Strict:       c.Strict,
		Limits:       c.Limits,
		ScaleImage:   imaging.Scale,
	}
	if c.simulated {
		opts.Middleware = []agx.Middleware{{Call: markSimulated}}
	}

	for _, name := range c.providerNames() {
		entry := c.Providers[name] // zero for a built-in provider with no entry
		provider, err := c.newProvider(name, entry, models)
		if err != nil {
			return nil, c.source.Locate(err)
		}
		opts.Providers[name] = provider
		if playback.Of(c.HTTPClient) != nil {
			entry.PerMinute = 0 // recordings have no rate to keep to
		}
		opts.Throttles[name] = agx.Throttle{Concurrent: entry.Concurrent, PerMinute: entry.PerMinute}
	}
	c.addPresets(opts.Providers, models)
	client, err := agx.NewClient(opts)
	if err != nil {
		return nil, c.locatePoolError(err)
	}
	return client, nil
}

// providerNames lists the entries, and then the built-in providers that have none. The order is fixed, so that a file
// with several errors always reports the same one.
func (c *Config) providerNames() []string {
	names := slices.Sorted(maps.Keys(c.Providers))
	for _, name := range builtInProviders {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// The models that DefaultModel chooses between.
const (
	defaultOpenAIModel = "gpt-6-luna"
	defaultClaudeModel = "claude-sonnet-5-5"
)

// DefaultModel returns the model that the agx command uses when it is given none. That is Model, if it is set.
// Otherwise it is one of Anthropic's if the environment has ANTHROPIC_API_KEY and no OPENAI_API_KEY, and else one of
// OpenAI's. A later version may choose newer models.
//
// [Config.Client] does not use it: while Model is empty, a request that names no model is an error. To opt in, write
//
//	cfg.Model = cfg.DefaultModel()
func (c *Config) DefaultModel() string {
	if c.Model != "" {
		return c.Model
	}
	if os.Getenv(openAIKeyVariable) == "" && os.Getenv(claudeKeyVariable) != "" {
		return defaultClaudeModel
	}
	return defaultOpenAIModel
}

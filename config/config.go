// Package config builds an agx.Client from the environment and agx.yaml.
package config

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// Config is the content of agx.yaml. A program may change it before it calls Client.
type Config struct {
	// Model answers requests that name none.
	Model   string            `json:"model"`
	Aliases map[string]string `json:"aliases"`
	// Providers adds to, or adjusts, the three that always exist: openai, claude and openai-chat.
	Providers map[string]Provider `json:"providers"`
	// Models holds, by name, JSON to lay over the catalogue's agx.ModelInfo.
	Models map[string]json.RawMessage `json:"models"`
	// Retries is how often a passing failure is retried. Nil is the default, 2.
	Retries *int       `json:"retries"`
	Strict  bool       `json:"strict"`
	Limits  agx.Limits `json:"limits"`
	// Store is a file path or a postgres:// URL. AGX_STORE overrides it.
	Store string `json:"store"`
	// HTTPClient makes every provider's requests.
	HTTPClient *http.Client `json:"-"`

	source         *yamlx.Document
	simulated      bool
	storeVariables []string
}

// Client returns a client for the environment and the default agx.yaml.
func Client() (*agx.Client, error) {
	c, err := Load("")
	if err != nil {
		return nil, err
	}
	return c.Client()
}

// Load reads a configuration file. With no path it reads the first of
// $AGX_CONFIG, ./agx.yaml and agx/agx.yaml in the user's configuration folder,
// and needs none of them.
func Load(path string) (*Config, error) {
	c := new(Config)
	if path = cmp.Or(path, os.Getenv("AGX_CONFIG"), find()); path != "" {
		var err error
		if c.source, err = yamlx.ReadFile(path); err != nil {
			return nil, err
		}
		if err := yamlx.Decode(c.source, c); err != nil {
			return nil, err
		}
	}
	if c.Providers == nil {
		c.Providers = map[string]Provider{}
	}
	c.storeVariables = textx.Variables(c.Store)
	c.Store = cmp.Or(os.Getenv("AGX_STORE"), textx.Expand(c.Store))
	return c, nil
}

func find() string {
	candidates := []string{"agx.yaml", "agx.yml"}
	if folder, err := os.UserConfigDir(); err == nil {
		candidates = append(candidates, filepath.Join(folder, "agx", "agx.yaml"))
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Simulate sends every provider's requests to a simulator, such as
// agxtest.Simulator's Client, with no real key or address. Each response then
// has the warning "simulated", and a store keeps its cost out of totals.
func (c *Config) Simulate(simulator *http.Client) { c.HTTPClient, c.simulated = simulator, true }

// Catalog returns the built-in catalogue with Models laid over it.
func (c *Config) Catalog() (*catalog.Catalog, error) {
	models := catalog.Default()
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		known, found := models.Lookup(name)
		if !found {
			known.Name = name
		}
		base, err := jsonx.Marshal(known)
		var model agx.ModelInfo
		if err == nil {
			err = jsonx.UnmarshalStrict(jsonx.Merge(base, jsonx.Value(c.Models[name])), &model)
		}
		if err != nil {
			fault := jsonx.Explain(err)
			return nil, c.source.Locate(invalid("models."+name+"."+fault.Path, "%s", fault.Problem))
		}
		if err := checkModel(model); err != nil {
			return nil, c.source.Locate(invalid("models."+name, "%v", err))
		}
		models = models.With(model)
	}
	return models, nil
}

func checkModel(m agx.ModelInfo) error {
	if !slices.Contains([]agx.Sampling{"", agx.SamplingNever, agx.SamplingUnlessReasoning}, m.Sampling) {
		return fmt.Errorf("sampling is never or unless_reasoning, not %q", m.Sampling)
	}
	if !slices.Contains([]agx.Thinking{"", agx.ThinkingNone, agx.ThinkingByEffort, agx.ThinkingByBudget, agx.ThinkingByEither}, m.Thinking) {
		return fmt.Errorf("thinking is none, effort, budget or either, not %q", m.Thinking)
	}
	return nil
}

// Client returns a client with this configuration.
func (c *Config) Client() (*agx.Client, error) {
	models, err := c.Catalog()
	if err != nil {
		return nil, err
	}
	opts := agx.Options{
		Providers: map[string]agx.Provider{}, Throttles: map[string]agx.Throttle{},
		DefaultModel: c.Model, Aliases: c.Aliases, Retries: c.Retries, Strict: c.Strict, Limits: c.Limits,
	}
	if c.simulated {
		opts.Middleware = []agx.Middleware{{Call: markSimulated}}
	}
	for _, name := range append(slices.Sorted(maps.Keys(c.Providers)), typeOpenAI, typeClaude, typeChat) {
		p := c.Providers[name]
		if opts.Providers[name] != nil {
			continue
		}
		if opts.Providers[name], err = p.build(name, c, models); err != nil {
			return nil, c.source.Locate(err)
		}
		opts.Throttles[name] = agx.Throttle{Concurrent: p.Concurrent, PerMinute: p.PerMinute}
	}
	return agx.NewClient(opts)
}

func markSimulated(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
	res, err := next(ctx)
	marked := res
	if err != nil {
		marked = agx.AsError(err).Partial
	}
	if marked != nil {
		marked.Warnings = append(marked.Warnings, agx.Warning{Code: agx.WarnSimulated, Message: "the simulator answered, not a model"})
	}
	return res, err
}

func invalid(path, format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

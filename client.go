package agx

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// The defaults of Options.
const (
	defaultRetries = 2
	defaultBackoff = 500 * time.Millisecond
	defaultMaxWait = 2 * time.Minute
)

// Options configures a Client. Only Providers is needed. NewClient copies what it keeps.
type Options struct {
	// Providers holds each provider under the name that models use as a prefix, as in "claude:claude-sonnet-5-5".
	// A name cannot be empty or hold a colon.
	Providers map[string]Provider
	// DefaultProvider takes the models with no prefix. When it is empty,
	// claude-* goes to "claude" and the rest to "openai", or all to the only provider.
	DefaultProvider string
	// DefaultModel answers requests that name none. Without it, such a request is an error.
	DefaultModel string
	// Aliases maps a name, in any letter case, to a model, with or without a prefix, to a pool or to another alias.
	Aliases map[string]string
	// Pools maps a name, in any letter case, to models that share its requests. The name works wherever a model's does.
	// It cannot hold a colon, or be an alias too.
	Pools map[string]Pool

	// Retries is how often a call is repeated after a transient failure. Nil means twice, and new(0) never.
	Retries *int
	// Backoff is the wait before the first retry, which then doubles up to 16 times as long.
	// The default is half a second.
	Backoff time.Duration
	// MaxWait is the longest wait that a provider may ask for. A call that is
	// told to wait longer fails at once. The default is two minutes.
	MaxWait time.Duration
	// Throttles limits calls, by provider name. A provider with no entry has no limit.
	Throttles map[string]Throttle

	// Strict sets Request.Strict on every request.
	Strict bool
	// Limits bounds the size of a request's files.
	Limits Limits
	// ScaleImage makes the copy that is sent of an image that is too large for a model. Package config sets it to
	// imaging.Scale. While it is nil, a program links no image decoder, and such an image cannot be sent.
	ScaleImage ImageScaler
	// Middleware wraps every request. The first is the outermost.
	Middleware []Middleware
}

// Client sends requests to its providers. It checks each one, fits it to the model, retries, falls back,
// and prices and validates the reply.
//
// A Client is safe for concurrent use and needs no closing. Make one and share
// it, since its throttles count only its own calls, and it remembers which providers are down, and which
// conversations have moved within a pool.
type Client struct {
	backends        map[string]*backend
	defaultProvider string
	defaultModel    string
	aliases         map[string]string
	pools           map[string]*pool

	retries int
	backoff time.Duration
	maxWait time.Duration

	strict     bool
	limits     Limits
	scaleImage ImageScaler
	middleware []Middleware
}

// backend is a provider as one Client knows it.
type backend struct {
	name     string
	provider Provider
	throttle *throttle
	health   *health
}

// NewClient returns a Client, or an [*Error] that names the option at fault. It contacts no provider.
func NewClient(opts Options) (*Client, error) {
	c := &Client{
		backends:        map[string]*backend{},
		defaultProvider: opts.DefaultProvider,
		defaultModel:    opts.DefaultModel,
		aliases:         maps.Clone(opts.Aliases),
		retries:         defaultRetries,
		backoff:         defaultBackoff,
		maxWait:         cmp.Or(opts.MaxWait, defaultMaxWait),
		strict:          opts.Strict,
		limits:          opts.Limits,
		scaleImage:      opts.ScaleImage,
		middleware:      slices.Clone(opts.Middleware),
	}
	if opts.Retries != nil {
		c.retries = max(*opts.Retries, 0)
	}
	if opts.Backoff > 0 {
		c.backoff = opts.Backoff
	}
	if err := c.addProviders(opts.Providers, opts.Throttles); err != nil {
		return nil, err
	}
	if err := c.checkAliases(); err != nil {
		return nil, err
	}
	if err := c.addPools(opts.Pools); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) addProviders(providers map[string]Provider, throttles map[string]Throttle) *Error {
	if len(providers) == 0 {
		return invalid("Providers", "a client needs a provider")
	}
	for name, provider := range providers {
		if name == "" || strings.Contains(name, ":") || provider == nil {
			return invalid("Providers", "%q needs a provider, and a name with no colon", name)
		}
		c.backends[name] = &backend{
			name:     name,
			provider: provider,
			throttle: newThrottle(throttles[name]),
			health:   newHealth(c.retries),
		}
		if len(providers) == 1 && c.defaultProvider == "" {
			c.defaultProvider = name
		}
	}
	for _, name := range append(sortedKeys(throttles), c.defaultProvider) {
		if name != "" && c.backends[name] == nil {
			return c.unknownProvider(name)
		}
	}
	return nil
}

// With returns a Client that has more middleware, outside c's own. The two share
// their providers and throttles, and c itself does not change.
func (c *Client) With(middleware ...Middleware) *Client {
	derived := *c
	derived.middleware = slices.Concat(middleware, c.middleware)
	return &derived
}

// Limits returns the limits that the client was made with. A zero field stands for its default.
func (c *Client) Limits() Limits { return c.limits }

func sortedKeys[V any](m map[string]V) []string {
	if len(m) == 0 { // the usual case, which should not allocate
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

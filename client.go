package agx

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// builtInProviders are the names that package config always sets up.
var builtInProviders = []string{"openai", "claude", "openai-chat"}

// Options configures a Client. Only Providers is needed.
type Options struct {
	// Providers holds each provider under the name that models use as a prefix.
	Providers map[string]Provider
	// DefaultProvider takes the models with no prefix. When it is empty,
	// claude-* goes to "claude" and the rest to "openai", or all to the only provider.
	DefaultProvider string
	// DefaultModel answers requests that name none.
	DefaultModel string
	// Aliases maps a name to a model, with or without a prefix.
	Aliases map[string]string

	// Retries is how often a call is repeated after a passing failure. Nil means twice, and new(0) never.
	Retries *int
	// Backoff is the first wait, which then doubles up to 16 times as long. The default is half a second.
	Backoff time.Duration
	// MaxWait is the longest wait that a provider may ask for before the call fails. The default is two minutes.
	MaxWait time.Duration
	// Throttles limits calls, by provider name.
	Throttles map[string]Throttle

	// Strict sets Request.Strict on every request.
	Strict bool
	Limits Limits
	// Middleware wraps every request; the first is the outermost.
	Middleware []Middleware
}

// Client sends requests. It is safe for concurrent use.
type Client struct {
	routes                        map[string]*route
	defaultProvider, defaultModel string
	aliases                       map[string]string
	retries                       int
	backoff, maxWait              time.Duration
	strict                        bool
	limits                        Limits
	middleware                    []Middleware
}

type route struct {
	name     string
	provider Provider
	gate     *gate
}

// NewClient returns a Client, or an error that names the option at fault.
func NewClient(opts Options) (*Client, error) {
	c := &Client{
		routes: map[string]*route{}, defaultProvider: opts.DefaultProvider, defaultModel: opts.DefaultModel,
		aliases: maps.Clone(opts.Aliases), retries: max(*cmp.Or(opts.Retries, new(2)), 0),
		backoff: cmp.Or(max(opts.Backoff, 0), time.Second/2), maxWait: cmp.Or(opts.MaxWait, 2*time.Minute),
		strict: opts.Strict, limits: opts.Limits, middleware: slices.Clone(opts.Middleware),
	}
	for name, provider := range opts.Providers {
		if name == "" || strings.Contains(name, ":") || provider == nil {
			return nil, invalid("Providers", "%q needs a provider, and a name with no colon", name)
		}
		c.routes[name] = &route{name, provider, newGate(opts.Throttles[name])}
		if len(opts.Providers) == 1 {
			c.defaultProvider = cmp.Or(c.defaultProvider, name)
		}
	}
	if len(c.routes) == 0 {
		return nil, invalid("Providers", "a client needs a provider")
	}
	for _, name := range append(sortedKeys(opts.Throttles), opts.DefaultProvider) {
		if name != "" && c.routes[name] == nil {
			return nil, c.noProvider(name)
		}
	}
	for _, name := range sortedKeys(c.aliases) {
		end := c.unalias(name)
		if next, ok := c.aliases[end]; ok && next != end {
			return nil, invalid("Aliases", "%q leads round in a circle", name)
		}
	}
	return c, nil
}

func (c *Client) noProvider(name string) *Error {
	return invalid("model", "no provider is named %q; there are %s", name, strings.Join(sortedKeys(c.routes), ", "))
}

// With returns a Client that shares c's providers and throttles, and has more middleware outside c's own.
func (c *Client) With(middleware ...Middleware) *Client {
	derived := *c
	derived.middleware = slices.Concat(middleware, c.middleware)
	return &derived
}

// Limits returns the limits that the client was made with.
func (c *Client) Limits() Limits { return c.limits }

// Target is where a model's name leads.
type Target struct {
	Provider string
	// Model is the name that is sent.
	Model string
	Info  ModelInfo
}

// Resolve follows a model's name through the default, the aliases and its prefix.
func (c *Client) Resolve(model string) (Target, error) {
	route, name, err := c.route(model)
	if err != nil {
		return Target{}, err
	}
	return Target{route.name, name, route.provider.Model(name)}, nil
}

func (c *Client) unalias(model string) string {
	for range len(c.aliases) { // an alias may lead to another, but not for ever
		next, ok := c.aliases[model]
		if !ok {
			break
		}
		model = next
	}
	return model
}

func (c *Client) route(model string) (*route, string, *Error) {
	model = c.unalias(cmp.Or(strings.TrimSpace(model), c.defaultModel))
	provider := c.defaultProvider
	if prefix, name, found := strings.Cut(model, ":"); found && c.routes[prefix] != nil {
		provider, model = prefix, name
	} else if provider == "" && strings.HasPrefix(model, "claude-") {
		provider = "claude"
	} else if provider == "" {
		provider = "openai"
	}
	if model == "" {
		return nil, "", invalid("model", "the request names no model, and there is no default")
	}
	if c.routes[provider] == nil {
		return nil, "", c.noProvider(provider)
	}
	return c.routes[provider], model, nil
}

// Do sends any kind of request and returns the whole response. Every error is an *Error.
func (c *Client) Do(ctx context.Context, req *Request) (*Response, error) {
	if req != nil && req.StreamCallback != nil {
		var res *Response
		for ev, err := range c.Stream(ctx, req) {
			if req.StreamCallback(ev); err != nil {
				return nil, err
			}
			res = ev.Response
		}
		return res, nil
	}
	res, err := (&exchange{client: c}).run(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	return res, nil
}

// Stream sends a request and yields its events. The last is StreamCompleted, or
// StreamError together with the error. Leaving the loop ends the call.
//
// When the provider fails before it sends anything, StreamStarted has no MsgID;
// when the request is refused before sending, there is only StreamError.
func (c *Client) Stream(ctx context.Context, req *Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		listening, started := true, false
		res, err := (&exchange{client: c}).run(ctx, req, func(ev Event) bool {
			started, listening = true, listening && yield(ev, nil)
			return listening
		})
		last := Event{Name: StreamCompleted, Response: res}
		if err != nil {
			last = Event{Name: StreamError, Response: err.Partial, Error: err}
		}
		if last.Response != nil && len(last.Response.Messages) > 0 {
			last.MsgID = last.Response.Messages[0].ID
		}
		if !started && (err == nil || !err.BeforeSending()) {
			listening = yield(Event{Name: StreamStarted, MsgID: last.MsgID}, nil)
		}
		if listening && err != nil {
			yield(last, err)
		} else if listening {
			yield(last, nil)
		}
	}
}

// Embed returns one vector for each input, in Response.Embeddings.
func (c *Client) Embed(ctx context.Context, model string, input ...string) (*Response, error) {
	return c.Do(ctx, &Request{Type: TypeEmbedding, Model: model, Input: input})
}

// Transcribe returns the words in an audio file, as a user message.
func (c *Client) Transcribe(ctx context.Context, model string, audio File) (*Response, error) {
	return c.Do(ctx, &Request{Type: TypeTranscription, Model: model, File: &audio})
}

// Preview returns the first HTTP request that Do would send, and sends nothing. It needs no key.
func (c *Client) Preview(ctx context.Context, req *Request) (*WireRequest, error) {
	x := &exchange{client: c, preview: new(WireRequest)}
	if _, err := x.run(ctx, req, nil); err != nil {
		return nil, err
	}
	return x.preview, nil
}

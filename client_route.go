package agx

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/pin"
)

// conventionalNames lists the names under which package config sets up its providers. A model with no prefix goes
// to the first whose models begin as it does, unless Options.DefaultProvider says otherwise. So none goes to the last.
var conventionalNames = []struct{ provider, modelsBeginWith string }{
	{"claude", "claude-"},
	{"openai", ""},
	{"openai-chat", ""},
}

// otherNames holds what else people call those providers.
var otherNames = map[string]string{"anthropic": "claude", "llama.cpp": "llamacpp", "llamacpp": "llama.cpp"}

// fineTuned begins the names of OpenAI's fine-tuned models, which have colons of their own.
const fineTuned = "ft:"

// Target is where a model's name leads.
type Target struct {
	// Provider is the provider's name in Options.Providers.
	Provider string
	// Model is the name that is sent, with no prefix.
	Model string
	// Info is what that provider says of the model. Its slices, maps and price are shared, and must not be changed.
	Info ModelInfo
	// Pool names the pool that has led to it, if any. Of pools within each other, that is the outermost.
	Pool string
	// Standby says that it is one of that pool's standbys. Only [Client.Targets] sets it.
	Standby bool
}

// Resolve says where a request for a model would go, and sends nothing.
//
// An empty name is the default model. A name goes through the aliases, and may then be a pool's. Otherwise the part
// before its first colon picks the provider, if a provider has that name. All match in any letter case, an exact match
// first, and "anthropic" stands for "claude". Any other colon is part of the model's name, as in "llama3:8b".
//
// Resolve does not check that the model exists. But OpenAI's and Anthropic's own hosts have no model with a colon or a
// slash in its name, fine-tuned ones aside. Such a name was meant for somebody else, and is an error there.
//
// For a pool it returns the member with the largest share, or the first such. [Client.Targets] returns them all.
func (c *Client) Resolve(model string) (Target, error) {
	to, pool, err := c.route(model)
	if err != nil {
		return Target{}, err
	}
	if pool != nil {
		largest := slices.MaxFunc(pool.members, func(a, b *member) int { return cmp.Compare(a.share, b.share) })
		return pool.targetOf(largest), nil
	}
	return to.target(), nil
}

// Targets returns every place to which a name may lead: a pool's members, each once and in their order but with the
// standbys last, or else the one that [Client.Resolve] returns. It sends nothing.
func (c *Client) Targets(model string) ([]Target, error) {
	to, pool, err := c.route(model)
	if err != nil {
		return nil, err
	}
	if pool != nil {
		return pool.targets(), nil
	}
	return []Target{to.target()}, nil
}

// Names returns the names of the client's aliases and pools, sorted. The caller may change the slice.
func (c *Client) Names() []string {
	names := append(sortedKeys(c.aliases), sortedKeys(c.pools)...)
	slices.Sort(names)
	return names
}

// destination is a provider, and the name by which it knows a model.
type destination struct {
	backend *backend
	name    string
	// pool names the one that has led there, if any.
	pool string
}

func (to destination) target() Target {
	return Target{Provider: to.backend.name, Model: to.name, Info: to.backend.provider.Model(to.name), Pool: to.pool}
}

func (to destination) fullName() string { return to.backend.name + ":" + to.name }

// routeRequest is route for a request, which may continue a stored conversation.
func (c *Client) routeRequest(ctx context.Context, model string) (destination, *pool, *Error) {
	if last, pinned := pin.For(ctx, model); pinned {
		to, err := c.routeBack(last)
		return to, nil, err
	}
	return c.route(model)
}

// likelyDestinations returns where a request's model leads, for what only looks ahead. A pool gives its members in the
// order in which the request would try them, with those that are cooling last.
func (c *Client) likelyDestinations(ctx context.Context, r *Request) ([]destination, *Error) {
	to, pool, err := c.routeRequest(ctx, r.Model)
	if err != nil {
		return nil, err
	}
	if pool == nil {
		return []destination{to}, nil
	}
	var places []destination
	for _, m := range withFirst(pool.place(ctx, r).order, func(m *member) bool { return m.coolingLeft() == 0 }) {
		places = append(places, pool.destinationOf(m))
	}
	return places, nil
}

// route returns where a name leads: to a pool if that is not nil, and else to the destination.
func (c *Client) route(model string) (destination, *pool, *Error) {
	model, err := c.followAliases(cmp.Or(strings.TrimSpace(model), c.defaultModel))
	if err != nil {
		return destination{}, nil, err
	}
	poolName, err := matchKey(c.pools, model)
	if poolName != "" || err != nil {
		return destination{}, c.pools[poolName], err
	}
	to, err := c.routeModel(model)
	return to, nil, err
}

// routeModel is route for a name that is no alias and no pool.
func (c *Client) routeModel(model string) (destination, *Error) {
	provider, name, err := c.splitModel(model)
	if err != nil {
		return destination{}, err
	}
	if name == "" {
		return destination{}, invalid("model", "the request names no model, and there is no default")
	}
	to := destination{backend: c.backends[provider], name: name}
	if to.backend == nil {
		return destination{}, c.unknownProvider(provider)
	}
	if c.isAnothersName(name) && to.backend.provider.Model(name).Dialect.OwnModelsOnly {
		return destination{}, invalid("model",
			"%q is no model of %s, so nothing was sent; write PROVIDER:MODEL with one of %s",
			name, provider, c.providerList())
	}
	return to, nil
}

// splitModel returns the provider that a name's prefix picks and the rest, or else the default one and all of the name.
func (c *Client) splitModel(model string) (provider, name string, err *Error) {
	if prefix, rest, hasColon := strings.Cut(model, ":"); hasColon {
		provider, err = c.providerNamed(strings.TrimSpace(prefix))
		name = strings.TrimSpace(rest)
		if err != nil || (provider != "" && !c.backends[provider].disowns(name)) {
			return provider, name, err
		}
	}
	return cmp.Or(c.defaultProvider, conventionalProvider(model)), model, nil
}

// disowns reports whether a provider says that its name only happens to begin a model's, as in "mistral:7b".
// Only the presets that package config adds unasked ever do.
func (b *backend) disowns(rest string) bool {
	preset, canTell := b.provider.(interface{ IsTag(rest string) bool })
	return canTell && preset.IsTag(rest)
}

// providerNamed returns the name of the provider that a prefix means, or "".
func (c *Client) providerNamed(prefix string) (string, *Error) {
	name, err := matchKey(c.backends, prefix)
	if name != "" || err != nil {
		return name, err
	}
	return matchKey(c.backends, otherNames[strings.ToLower(prefix)])
}

// matchKey returns the key that is name, or else the one that differs from it in letter case alone, or else "".
func matchKey[V any](named map[string]V, name string) (string, *Error) {
	if _, exact := named[name]; exact {
		return name, nil
	}
	match := ""
	for key := range named {
		if !strings.EqualFold(key, name) {
			continue
		}
		if match != "" {
			return "", invalid("model", "%q could mean %q or %q", name, min(match, key), max(match, key))
		}
		match = key
	}
	return match, nil
}

func conventionalProvider(model string) string {
	for _, convention := range conventionalNames {
		start := model[:min(len(model), len(convention.modelsBeginWith))]
		if strings.EqualFold(start, convention.modelsBeginWith) {
			return convention.provider
		}
	}
	return ""
}

// isAnothersName reports whether a name has a prefix or a tag, as in "groq/llama" and "llama3:8b", or is a provider's.
func (c *Client) isAnothersName(model string) bool {
	return c.backends[model] != nil || (strings.ContainsAny(model, ":/") && !strings.HasPrefix(model, fineTuned))
}

// knowsProvider reports whether a name is one of c's providers, or one that a request written for another client
// may well mention.
func (c *Client) knowsProvider(name string) bool {
	for _, convention := range conventionalNames {
		if convention.provider == name {
			return true
		}
	}
	return c.backends[name] != nil
}

func (c *Client) unknownProvider(name string) *Error {
	return invalid("model", "no provider is named %q; there are %s", name, c.providerList())
}

func (c *Client) providerList() string { return strings.Join(sortedKeys(c.backends), ", ") }

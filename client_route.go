package agx

import (
	"cmp"
	"strings"
)

// conventionalNames lists the names under which package config sets up its providers. A model with no prefix goes
// to the first whose models begin as it does, unless Options.DefaultProvider says otherwise. So none goes to the last.
var conventionalNames = []struct{ provider, modelsBeginWith string }{
	{"claude", "claude-"},
	{"openai", ""},
	{"openai-chat", ""},
}

// Target is where a model's name leads.
type Target struct {
	// Provider is the provider's name in Options.Providers.
	Provider string
	// Model is the name that is sent, with no prefix.
	Model string
	// Info is what that provider says of the model. Its slices, maps and price are shared, and must not be changed.
	Info ModelInfo
}

// Resolve says where a request for a model would go, and sends nothing.
//
// An empty name is the default model. A name goes through the aliases, and then the part before its first colon
// picks the provider, if a provider has that name. Any other colon is part of the model's name, as in "llama3:8b".
// Resolve does not check that the model exists.
func (c *Client) Resolve(model string) (Target, error) {
	backend, name, err := c.route(model)
	if err != nil {
		return Target{}, err
	}
	return Target{Provider: backend.name, Model: name, Info: backend.provider.Model(name)}, nil
}

// route returns the provider for a model, and the name by which that provider knows it.
func (c *Client) route(model string) (*backend, string, *Error) {
	model = c.followAliases(cmp.Or(strings.TrimSpace(model), c.defaultModel))
	provider, name, hasColon := strings.Cut(model, ":")
	if !hasColon || c.backends[provider] == nil {
		provider = cmp.Or(c.defaultProvider, conventionalProvider(model))
		name = model
	}
	if name == "" {
		return nil, "", invalid("model", "the request names no model, and there is no default")
	}
	if c.backends[provider] == nil {
		return nil, "", c.unknownProvider(provider)
	}
	return c.backends[provider], name, nil
}

func conventionalProvider(model string) string {
	for _, convention := range conventionalNames {
		if strings.HasPrefix(model, convention.modelsBeginWith) {
			return convention.provider
		}
	}
	return ""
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
	return invalid("model", "no provider is named %q; there are %s", name, strings.Join(sortedKeys(c.backends), ", "))
}

// followAliases takes at most one step for each alias, so it ends even when they lead round in a circle.
func (c *Client) followAliases(model string) string {
	for range len(c.aliases) {
		next, ok := c.aliases[model]
		if !ok {
			break
		}
		model = next
	}
	return model
}

// checkAliases refuses a circle. An alias for itself is harmless.
func (c *Client) checkAliases() *Error {
	for _, name := range sortedKeys(c.aliases) {
		end := c.followAliases(name)
		if next, ok := c.aliases[end]; ok && next != end {
			return invalid("Aliases", "%q leads round in a circle", name)
		}
	}
	return nil
}

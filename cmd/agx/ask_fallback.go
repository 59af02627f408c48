package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
)

// catchAllProvider gets every name that has no provider's prefix and does not look like another vendor's.
const catchAllProvider = "openai"

// resolveFallbacks returns each with its provider. It refuses now what would otherwise come to light only in an outage.
func (f *clientFlags) resolveFallbacks(
	cfg *config.Config, client *agx.Client, model string, fallbacks []string,
) ([]string, error) {
	if len(fallbacks) == 0 {
		return nil, nil
	}
	var chosen agx.Target
	var err error
	if f.provider != "" || f.baseURL != "" {
		chosen, err = client.Resolve(model)
		if err != nil {
			return nil, err
		}
	}

	source := "the template's fallback"
	if f.cmd.Flags().Changed("fallback") {
		source = "--fallback"
	}
	var resolved []string
	for _, typed := range fallbacks {
		name, err := f.fallbackAt(cfg, chosen.Provider, typed)
		if err == nil {
			_, err = client.Resolve(name)
		}
		if err != nil {
			return nil, usageError("%s: %s", source, agx.AsError(err).Message)
		}
		resolved = append(resolved, name)
	}
	return resolved, nil
}

// fallbackAt gives a name with no prefix to the provider that the flags have chosen, if they have.
func (f *clientFlags) fallbackAt(cfg *config.Config, chosen, typed string) (string, error) {
	target, err := resolve(cfg, typed)
	if err != nil {
		return "", err
	}
	_, afterPrefix, _ := strings.Cut(typed, ":")
	hasPrefix := strings.TrimSpace(afterPrefix) == target.Model

	switch {
	case target.Pool != "":
		return target.Pool, nil
	case f.provider != "" && isUnusedPreset(cfg, target.Provider): // as in chooseModel
		return chosen + ":" + fullName(target), nil
	case hasPrefix:
		return fullName(target), nil
	case chosen != "":
		return chosen + ":" + target.Model, nil
	case isStray(cfg, typed, target):
		return "", usageError("%q names no provider and no known model; write PROVIDER:MODEL, or for OpenAI %s",
			typed, fullName(target))
	}
	return fullName(target), nil
}

// isStray reports whether a name with no prefix, or the alias that it is, reaches OpenAI only because nobody knows it.
func isStray(cfg *config.Config, name string, target agx.Target) bool {
	if target.Provider != catchAllProvider || isInCatalogue(cfg, target.Model) {
		return false
	}
	spellings := append(slices.Collect(maps.Values(cfg.Aliases)), strings.TrimSpace(name))
	return slices.Contains(spellings, target.Model)
}

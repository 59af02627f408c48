package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/provider/openaichat"
)

// modelFor returns the name to send in place of a request's own. Last is nil unless it is to go to whoever answered.
func (f *clientFlags) modelFor(cfg *config.Config, requested string, last *pin.Pin) (string, error) {
	switch {
	case last == nil:
		return f.chooseModel(cfg, requested)
	case f.keepsTo(last):
		return last.Name(), nil
	case last.Provider == "":
		return f.chooseModel(cfg, last.Model)
	}
	return f.modelAt(cfg, cmp.Or(f.provider, last.Provider), last.Model)
}

// keepsTo reports whether the flags leave a request to go to whoever answered. Naming that provider again does.
func (f *clientFlags) keepsTo(last *pin.Pin) bool {
	return last != nil && f.baseURL == "" && (f.provider == "" || strings.EqualFold(f.provider, last.Provider))
}

// chooseModel applies --model, --provider and --base-url, and returns the name to send in place of the request's own.
// The provider gets an entry in the configuration.
func (f *clientFlags) chooseModel(cfg *config.Config, requested string) (string, error) {
	model := cmp.Or(f.model, requested)
	if f.provider == "" && f.baseURL == "" {
		return model, nil
	}
	if f.provider == "" { // --base-url alone moves whichever provider the name leads to
		target, err := resolveToMove(cfg, model)
		if err != nil {
			return "", err
		}
		return f.modelAt(cfg, target.Provider, target.Model)
	}

	// The entry must exist before the name is resolved, or its prefix would be taken for part of the model's name.
	provider, err := f.useProvider(cfg, f.provider)
	if err != nil {
		return "", err
	}
	target, err := resolveToMove(cfg, model)
	if err != nil {
		return "", err
	}
	if isUnusedPreset(cfg, target.Provider) { // its name is then more likely a part of the model's
		return provider + ":" + target.Provider + ":" + target.Model, nil
	}
	return provider + ":" + target.Model, nil
}

// modelAt returns the name of a provider's model, once --base-url has moved that provider.
func (f *clientFlags) modelAt(cfg *config.Config, provider, model string) (string, error) {
	provider, err := f.useProvider(cfg, provider)
	if err != nil {
		return "", err
	}
	return provider + ":" + model, nil
}

func (f *clientFlags) useProvider(cfg *config.Config, name string) (string, error) {
	canonical, err := cfg.UseProvider(name, f.baseURL)
	if errors.Is(err, config.ErrUnknownProvider) {
		return "", usageError(
			"--provider: %q is not built in, a preset or in agx.yaml; for a server of your own, add --base-url", name)
	}
	return canonical, err
}

func isUnusedPreset(cfg *config.Config, provider string) bool {
	_, hasEntry := cfg.Providers[provider]
	isPreset := slices.ContainsFunc(openaichat.Presets(), func(p openaichat.Preset) bool { return p.Name == provider })
	return isPreset && !hasEntry
}

// resolve follows a model's name through the configuration's default, its aliases and its providers.
//
// It asks a simulated client, which refuses no name for the sake of a vendor's own host. The flags may yet move the
// request away from there, and if they do not, the real client refuses it.
func resolve(cfg *config.Config, model string) (agx.Target, error) {
	client, err := unsentClient(cfg)
	if err != nil {
		return agx.Target{}, err
	}
	return client.Resolve(model)
}

// resolveAll is resolve for each member of a pool.
func resolveAll(cfg *config.Config, model string) ([]agx.Target, error) {
	client, err := unsentClient(cfg)
	if err != nil {
		return nil, err
	}
	return client.Targets(model)
}

func unsentClient(cfg *config.Config) (*agx.Client, error) {
	unsent := *cfg
	unsent.Simulate(nil)
	return unsent.Client()
}

// resolveToMove is resolve for a model that --provider or --base-url is to move.
func resolveToMove(cfg *config.Config, model string) (agx.Target, error) {
	target, err := resolve(cfg, model)
	if target.Pool != "" {
		return agx.Target{}, usageError("%s is a pool, whose members have their own providers; "+
			"with --provider or --base-url, name one model", target.Pool)
	}
	return target, err
}

// holdTo keeps requests to the address that answered, as a recorder would. The command names the model itself,
// since it may run with no recorder.
//
// A stored address is never simply used. It may have come from an import, and would be sent the provider's key.
func holdTo(last pin.Pin) agx.Middleware {
	hold := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		res, err := next(last.Mark(ctx), req, emit)
		if errors.Is(err, pin.ErrMoved) && last.Address != "" {
			moved := agx.AsError(err)
			moved.Message += ", or give that address as --base-url"
			return nil, moved
		}
		return res, err
	}
	return agx.Middleware{Request: hold}
}

// fullName returns a name that no default and no rule for a bare name can lead elsewhere.
func fullName(target agx.Target) string { return target.Provider + ":" + target.Model }

// lastingName is fullName, except that a pool keeps its own. That has no colon, and so the two can be told apart.
func lastingName(target agx.Target) string { return cmp.Or(target.Pool, fullName(target)) }

// isInCatalogue also knows the models that the configuration adds.
func isInCatalogue(cfg *config.Config, model string) bool {
	models, err := cfg.Catalog()
	if err != nil {
		return false
	}
	_, isKnown := models.Lookup(model)
	return isKnown
}

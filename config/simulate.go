package config

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/replycache"
)

// What a simulated provider has in place of its address and its key.
const (
	simulatorURL = "http://" + playback.SimulatorHost + "/v1"
	simulatorKey = "simulated"
)

// Simulate makes the clients that are made afterwards send every provider's requests to a simulator, such as the
// Client of an agxtest.Simulator. It replaces HTTPClient, and no real key, address or header is used.
//
// Each response then has the warning "simulated", and a store keeps its cost out of totals.
func (c *Config) Simulate(simulator *http.Client) {
	c.HTTPClient = simulator
	c.simulated = true
}

// addressesSimulator reports whether requests must be made as the simulator gets them.
func (c *Config) addressesSimulator() bool {
	recordings := playback.Of(c.HTTPClient)
	return c.simulated || (recordings != nil && recordings.Simulated)
}

var simulatedWarning = agx.Warning{Code: agx.WarnSimulated, Message: "the simulator answered, not a model"}

// markSimulated adds the warning to a call's response, or to what had arrived of it when the call failed.
func markSimulated(
	ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error),
) (*agx.Response, error) {
	res, err := next(replycache.MarkSimulated(ctx))

	arrived := res
	if err != nil {
		arrived = agx.AsError(err).Partial
	}
	if arrived != nil && !arrived.Warned(agx.WarnSimulated) {
		arrived.Warnings = append(arrived.Warnings, simulatedWarning)
	}
	return res, err
}

// constructSimulated builds a provider whose requests are fit for the simulator.
func (k kind) constructSimulated(s settings) (agx.Provider, error) {
	address := func() string { return "" }
	if actual, err := k.construct(s); err == nil { // Azure can be simulated with no address
		address = sync.OnceValue(func() string { return actual.Model("").Dialect.Address })
	}

	s.entry.BaseURL = simulatorURL
	s.key = simulatorKey
	s.http.Headers = nil // they may hold secrets too
	provider, err := k.construct(s)
	if err != nil {
		return nil, err
	}
	return simulated{
		Provider:  provider,
		Previewer: provider.(agx.Previewer),
		Handle:    adapter.HandleOf(adapter.Of(provider)),
		address:   address,
	}, nil
}

// simulated gives the address that the provider would have had. A conversation that the simulator has answered in can
// then be continued for real, and only at that address.
type simulated struct {
	agx.Provider
	agx.Previewer
	adapter.Handle
	address func() string
}

func (s simulated) Model(name string) agx.ModelInfo {
	model := s.Provider.Model(name)
	model.Dialect.Address = s.address()
	return model
}

func (s simulated) CountTokens(ctx context.Context, req *agx.Request) (agx.TokenCount, error) {
	counter, canCount := s.Provider.(agx.TokenCounter)
	if !canCount {
		return agx.TokenCount{}, agx.KindUnsupported
	}
	count, err := counter.CountTokens(ctx, req)
	if err != nil {
		return agx.TokenCount{}, err
	}
	if !slices.ContainsFunc(count.Warnings, func(w agx.Warning) bool { return w.Code == agx.WarnSimulated }) {
		count.Warnings = append(count.Warnings, simulatedWarning)
	}
	return count, nil
}

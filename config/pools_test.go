package config_test

import (
	"fmt"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestPoolsMembersAreNamesOrEntries(t *testing.T) {
	cfg := mustLoad(t, sample+`pools: {both: [fast, {model: "eu:gpt-6-luna", weight: 2}, {Model: "anthropic:m"}]}`)
	check.Equal(t, "pool", cfg.Pools["both"], agx.Pool{{Model: "fast"}, {Model: "eu:gpt-6-luna", Weight: 2}, {Model: "anthropic:m"}})
	targets, err := clientOf(t, cfg).Targets("Both")
	check.NoError(t, err)
	var providers []string
	for _, target := range targets {
		providers = append(providers, target.Provider)
	}
	check.Equal(t, "providers", providers, []string{"local", "eu", "claude"})
}

func TestBadPoolNamesItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"pools:\n  p: []": "agx.yaml:2:3: pools.p: a pool needs at least one member",
		"pools:\n  p:":    "agx.yaml:2:3: pools.p: a pool needs at least one member",
		"pools:\n  p:\n  - m\n  - {model: n, weight: -1}":        "agx.yaml:4:16: pools.p[1].weight: a weight cannot be negative",
		"pools:\n  p:\n  - m\n  - {model: n, weight: 0}":         "agx.yaml:4:5: pools.p[1]: a weight is at least 1",
		"pools:\n  p:\n  - m\n  - {model: n, wieght: 2}":         `pools.p[1].wieght: unknown key; did you mean "weight"?`,
		"pools:\n  p:\n  - m\n  - ue:m":                          `pools.p[1]: no provider is named "ue"`,
		"pools:\n  p:\n  - {model: n, standby: true}":            "agx.yaml:2:3: pools.p: a pool needs at least one member that is no standby",
		"pools:\n  p: [m, {model: n, standby: true, weight: 2}]": "pools.p[1].weight: a standby gets no share",
		"pools:\n  p: [q]\n  q: [p]":                             `agx.yaml:2:3: pools.p: "p" leads round in a circle`,
		"aliases: {p: m}\npools:\n  p: [m]":                      `agx.yaml:3:3: pools.p: "p" is also an alias`,
	} {
		cfg, err := load(t, content)
		if err == nil {
			_, err = cfg.Client()
		}
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func TestSimulatedCountSaysSo(t *testing.T) {
	cfg := mustLoad(t, sample)
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	client := clientOf(t, cfg)

	count, err := client.CountTokens(t.Context(), ask("claude-anything"))
	check.NoError(t, err)
	check.Contains(t, fmt.Sprint(count.Warnings), "the simulator answered")
	count, err = client.CountTokens(t.Context(), ask("groq:m"))
	check.NoError(t, err)
	check.Equal(t, "estimated", count.Estimated, true)
}

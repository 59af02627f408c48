package catalog_test

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

type rates map[string]json.Number

// reference is a model as the providers' own pages describe it.
type reference struct {
	ID        string      `json:"id"`
	Provider  string      `json:"provider"`
	Kind      string      `json:"kind"`
	Aliases   []string    `json:"aliases"`
	Context   int         `json:"context_window"`
	MaxInput  int         `json:"max_input_tokens"`
	MaxOutput int         `json:"max_output_tokens"`
	Shutdown  string      `json:"shutdown_date"`
	Rates     rates       `json:"usd_per_mtok"`
	PerMinute json.Number `json:"usd_per_minute"`
	Long      struct {
		Above int   `json:"above_input_tokens"`
		Rates rates `json:"usd_per_mtok"`
	} `json:"long_context"`
	Capabilities map[string]bool `json:"capabilities"`
}

func eachReference(t *testing.T, test func(*testing.T, reference, agx.ModelInfo)) {
	var file struct {
		Models []reference `json:"models"`
	}
	check.NoError(t, json.Unmarshal(testkit.ReadShared(t, "providers/models.json"), &file))
	if len(file.Models) == 0 {
		t.Fatal("the reference lists no models")
	}
	for _, ref := range file.Models {
		t.Run(ref.ID, func(t *testing.T) {
			m, known := catalog.Default().Lookup(ref.ID)
			if !known {
				t.Fatal("it is not in the catalogue")
			}
			test(t, ref, m)
		})
	}
}

func TestLimitsAndDatesMatchTheReference(t *testing.T) {
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		if m.ContextWindow != ref.Context || m.MaxInputTokens != ref.MaxInput || m.MaxOutputTokens != ref.MaxOutput ||
			m.Closes != ref.Shutdown || !slices.Equal(m.Aliases, ref.Aliases) ||
			m.Provider != strings.Replace(ref.Provider, "anthropic", "claude", 1) || string(m.Type) != strings.Replace(ref.Kind, "chat", "text", 1) {
			t.Errorf("the catalogue has %+v, the reference %+v", m, ref)
		}
		for name, got := range map[string]bool{
			"reasoning": m.Thinking != agx.ThinkingNone, "prefill": !m.NoPrefill, "forced_tool_choice": !m.NoForcedTool,
			"accepts_temperature": m.Sampling == "" || (m.Sampling == agx.SamplingUnlessReasoning && !m.ReasonsByDefault),
		} {
			if want, stated := ref.Capabilities[name]; stated && got != want {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
	})
}

func exact(number json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(number))
	return value
}

// bill counts tokens by the rate that they are due.
type bill struct{ input, audio, image, read, write, longWrite, output int }

func (b bill) prompt() int { return b.input + b.audio + b.image + b.read + b.write + b.longWrite }

// cost returns nil when the reference lacks a rate that the bill needs.
func (b bill) cost(ref reference) *big.Rat {
	r, sum := ref.Rates, new(big.Rat)
	if ref.Long.Rates != nil && b.prompt() > ref.Long.Above {
		r = ref.Long.Rates
	}
	for _, line := range []struct {
		tokens int
		rate   json.Number
	}{
		{b.input, r["input"]}, {b.audio, cmp.Or(r["audio_input"], r["input"])}, {b.image, cmp.Or(r["image_input"], r["input"])},
		{b.read, r["cache_read"]}, {b.write, cmp.Or(r["cache_write_5m"], r["cache_write_30m"], r["input"])},
		{b.longWrite, cmp.Or(r["cache_write_1h"], r["cache_write_12h"])}, {b.output, r["output"]},
	} {
		if line.tokens > 0 && line.rate == "" {
			return nil
		} else if line.tokens > 0 {
			sum.Add(sum, new(big.Rat).Mul(exact(line.rate), big.NewRat(int64(line.tokens), 1_000_000)))
		}
	}
	return sum
}

func (b bill) priced(m agx.ModelInfo, tier, premium string) (agx.USD, bool) {
	return m.Price.Cost(agx.Usage{
		InputTokens: b.input + b.audio + b.image, CacheReadInputTokens: b.read, CacheCreationInputTokens: b.write + b.longWrite,
		OutputTokens: b.output, ReasoningOutputTokens: b.output / 2, ServiceTier: tier,
	}, agx.Billing{LongCacheWriteTokens: b.longWrite, AudioTokens: b.audio, ImageTokens: b.image, Premium: premium})
}

func TestCostsEqualTheReferenceSums(t *testing.T) {
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		edge := cmp.Or(ref.Long.Above, 300_000)
		for _, b := range []bill{
			{input: 1}, {input: 1237, output: 311}, {input: 7, read: 8009, output: 3}, {input: 7, write: 1201}, {write: 13, longWrite: 1709},
			{input: 11, audio: 907, output: 53}, {input: 11, image: 907, output: 4160}, {input: edge, output: 1}, {input: edge + 1, output: 1},
			{input: 1, read: edge, write: 17, output: 19}, {input: edge, longWrite: 23}, {input: 9_000_000_001},
		} {
			got, known := b.priced(m, "standard", "")
			if want := b.cost(ref); known != (want != nil) || (known && exact(json.Number(got.String())).Cmp(want) != 0) {
				t.Errorf("%+v costs %v (known: %v), want %v", b, got, known, want)
			}
		}
	})
}

func TestAudioIsPricedByTheMinuteOnlyWhereItIsBilledSo(t *testing.T) {
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		got, known := m.Price.Cost(agx.Usage{}, agx.Billing{AudioSeconds: 90.5})
		if known != (ref.PerMinute != "") || (known && exact(json.Number(got.String())).Cmp(new(big.Rat).Mul(exact(ref.PerMinute), big.NewRat(905, 600))) != 0) {
			t.Errorf("90.5 seconds cost %v (known: %v) at %q a minute", got, known, ref.PerMinute)
		}
	})
}

func TestTiersScaleTheCostAndUnknownOnesHaveNone(t *testing.T) {
	b := bill{input: 1237, output: 311}
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		if _, known := b.priced(m, "ultrafast", ""); known {
			t.Error("a tier with no published price has a cost")
		}
		check := func(tier, premium string, percent int64) {
			want := new(big.Rat).Mul(b.cost(ref), big.NewRat(percent, 100))
			if got, known := b.priced(m, tier, premium); !known || exact(json.Number(got.String())).Cmp(want) != 0 {
				t.Errorf("%s%s costs %v (known: %v), want %s", tier, premium, got, known, want.FloatString(12))
			}
		}
		if strings.HasPrefix(ref.ID, "gpt-6") {
			check("flex", "", 50)
			check("priority", "", 200)
		} else if ref.Provider == "anthropic" {
			check("", "us", 110)
		}
	})
}

func TestNoUsageHasNoCost(t *testing.T) {
	eachReference(t, func(t *testing.T, _ reference, m agx.ModelInfo) {
		if _, known := m.Price.Cost(agx.Usage{}, agx.Billing{}); known {
			t.Error("a call with no usage is free")
		}
	})
}

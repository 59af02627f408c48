package catalog_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// rates are dollars for a million tokens, by the kind of token.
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

	// Only the clouds' models have these.
	Base     string   `json:"base_model"`
	Profiles []string `json:"profiles"`
	Levels   []string `json:"thinking_levels"`
	Change   struct {
		From  string `json:"from"`
		Rates rates  `json:"usd_per_mtok"`
	} `json:"price_change"`
}

func readReferences(t *testing.T, name string) []reference {
	t.Helper()
	var file struct {
		Models []reference `json:"models"`
	}
	check.NoError(t, json.Unmarshal(testkit.ReadShared(t, "providers/"+name), &file))
	if len(file.Models) == 0 {
		t.Fatal("the reference lists no models")
	}
	return file.Models
}

func eachReference(t *testing.T, test func(*testing.T, reference, agx.ModelInfo)) {
	for _, ref := range readReferences(t, "models.json") {
		t.Run(ref.ID, func(t *testing.T) {
			test(t, ref, mustLookUp(t, catalog.Default(), ref.ID))
		})
	}
}

func TestLimitsAndDatesMatchTheReference(t *testing.T) {
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		check.Equal(t, "the context window", m.ContextWindow, ref.Context)
		check.Equal(t, "the most input", m.MaxInputTokens, ref.MaxInput)
		check.Equal(t, "the most output", m.MaxOutputTokens, ref.MaxOutput)
		check.Equal(t, "the retirement", m.Closes, ref.Shutdown)
		check.Equal(t, "the aliases", strings.Join(m.Aliases, " "), strings.Join(ref.Aliases, " "))
		check.Equal(t, "the provider", m.Provider, strings.Replace(ref.Provider, "anthropic", "claude", 1))
		check.Equal(t, "the type", string(m.Type), strings.Replace(ref.Kind, "chat", "text", 1))
		checkCapabilities(t, ref, m)
	})
}

func checkCapabilities(t *testing.T, ref reference, m agx.ModelInfo) {
	t.Helper()
	for name, got := range map[string]bool{
		"reasoning":           m.Thinking != agx.ThinkingNone,
		"prefill":             !m.NoPrefill,
		"forced_tool_choice":  !m.NoForcedTool,
		"structured_output":   !m.NoSchemas,
		"accepts_temperature": m.Sampling == "" || (m.Sampling == agx.SamplingUnlessReasoning && !m.ReasonsByDefault),
	} {
		if want, stated := ref.Capabilities[name]; stated {
			check.Equal(t, name, got, want)
		}
	}
}

func exact(number json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(number))
	return value
}

// checkCost compares a cost with the exact sum, which is nil if the cost should be unknown.
func checkCost(t *testing.T, what string, got agx.USD, known bool, want *big.Rat) {
	t.Helper()
	gotText, wantText := "unknown", "unknown"
	if known {
		gotText = exact(json.Number(got.String())).RatString()
	}
	if want != nil {
		wantText = want.RatString()
	}
	check.Equal(t, "the cost of "+what, gotText, wantText)
}

// bill counts tokens by the rate that they are due.
type bill struct{ input, audio, image, read, audioRead, write, longWrite, output, imageOutput int }

func (b bill) prompt() int {
	return b.input + b.audio + b.image + b.read + b.audioRead + b.write + b.longWrite
}

// cost returns nil when the reference lacks a rate that the bill needs.
func (b bill) cost(ref reference) *big.Rat {
	r := ref.Rates
	if ref.Long.Rates != nil && b.prompt() > ref.Long.Above {
		r = ref.Long.Rates
	}

	sum := new(big.Rat)
	for _, line := range []struct {
		tokens int
		rate   json.Number
	}{
		{b.input, r["input"]},
		{b.audio, cmp.Or(r["audio_input"], r["input_audio"], r["input"])},
		{b.image, cmp.Or(r["image_input"], r["input_image"], r["input"])},
		{b.read, r["cache_read"]},
		{b.audioRead, cmp.Or(r["cache_read_audio"], r["cache_read"])},
		{b.write, cmp.Or(r["cache_write_5m"], r["cache_write_30m"], r["cache_write"], r["input"])},
		{b.longWrite, cmp.Or(r["cache_write_1h"], r["cache_write_12h"])},
		{b.output, r["output"]},
		{b.imageOutput, cmp.Or(r["output_image"], r["output"])},
	} {
		if line.tokens == 0 {
			continue
		}
		if line.rate == "" {
			return nil
		}
		millions := big.NewRat(int64(line.tokens), 1_000_000)
		sum.Add(sum, new(big.Rat).Mul(exact(line.rate), millions))
	}
	return sum
}

// priced returns what the catalogue makes of the bill.
func (b bill) priced(m agx.ModelInfo, tier, premium string) (agx.USD, bool) {
	usage := agx.Usage{
		InputTokens:              b.input + b.audio + b.image,
		CacheReadInputTokens:     b.read + b.audioRead,
		CacheCreationInputTokens: b.write + b.longWrite,
		OutputTokens:             b.output + b.imageOutput,
		ReasoningOutputTokens:    b.output / 2,
		ServiceTier:              tier,
	}
	billing := agx.Billing{
		LongCacheWriteTokens: b.longWrite,
		AudioTokens:          b.audio,
		CachedAudioTokens:    b.audioRead,
		ImageTokens:          b.image,
		ImageOutputTokens:    b.imageOutput,
		Premium:              premium,
	}
	return m.Price.Cost(usage, billing)
}

func TestCostsEqualTheReferenceSums(t *testing.T) { eachReference(t, checkSums) }

func checkSums(t *testing.T, ref reference, m agx.ModelInfo) {
	edge := cmp.Or(ref.Long.Above, 300_000) // where the rates for a long context begin
	for _, b := range []bill{
		{input: 1},
		{input: 1237, output: 311},
		{input: 7, read: 8009, output: 3},
		{input: 7, read: 13, audioRead: 8009},
		{input: 7, write: 1201},
		{write: 13, longWrite: 1709},
		{input: 11, audio: 907, output: 53},
		{input: 11, image: 907, output: 4160},
		{input: 11, output: 53, imageOutput: 1120},
		{input: edge, output: 1},
		{input: edge + 1, output: 1},
		{input: 1, read: edge, write: 17, output: 19},
		{input: edge, longWrite: 23},
		{input: 9_000_000_001},
	} {
		got, known := b.priced(m, "standard", "")
		checkCost(t, fmt.Sprintf("%s, %+v", m.Name, b), got, known, b.cost(ref))
	}
}

func TestAudioIsPricedByTheMinuteOnlyWhereItIsBilledSo(t *testing.T) {
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		var want *big.Rat
		if ref.PerMinute != "" {
			minutes := big.NewRat(905, 600)
			want = new(big.Rat).Mul(exact(ref.PerMinute), minutes)
		}
		got, known := m.Price.Cost(agx.Usage{}, agx.Billing{AudioSeconds: 90.5})
		checkCost(t, "90.5 seconds", got, known, want)
	})
}

func TestTiersScaleTheCostAndUnknownOnesHaveNone(t *testing.T) {
	b := bill{input: 1237, output: 311}
	eachReference(t, func(t *testing.T, ref reference, m agx.ModelInfo) {
		got, known := b.priced(m, "ultrafast", "")
		checkCost(t, "a tier with no published price", got, known, nil)

		checkScaled := func(tier, premium string, percent int64) {
			got, known := b.priced(m, tier, premium)
			checkCost(t, tier+premium, got, known, new(big.Rat).Mul(b.cost(ref), big.NewRat(percent, 100)))
		}
		if strings.HasPrefix(ref.ID, "gpt-6") || ref.Provider == "anthropic" {
			checkScaled("batch", "", 50)
		}
		switch {
		case strings.HasPrefix(ref.ID, "gpt-6"):
			checkScaled("flex", "", 50)
			checkScaled("priority", "", 200)
		case ref.Provider == "anthropic":
			checkScaled("", "us", 110)
		}
	})
}

func TestNoUsageHasNoCost(t *testing.T) {
	eachReference(t, func(t *testing.T, _ reference, m agx.ModelInfo) {
		got, known := m.Price.Cost(agx.Usage{}, agx.Billing{})
		checkCost(t, "a call with no usage", got, known, nil)
	})
}

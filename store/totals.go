package store

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
)

// Totals adds up calls. Each call counts with its own usage and cost, so nothing is counted twice. The zero Totals is
// that of no calls.
type Totals struct {
	// Calls counts all the calls, so each retry, fallback, corrective turn and embedding batch.
	Calls int `json:"calls"`
	// Failed counts the calls that ended in an error. Their tokens and cost, if they had any, are in the sums too.
	Failed int `json:"failed"`
	// Unpriced counts the calls that were answered, in whole or in part, and have no known cost, and those that were
	// cut off, of which USD has only what the provider had reported by then. When it is not 0, USD may be too low.
	Unpriced int `json:"unpriced"`
	// Simulated counts the calls that a simulator or a recording answered. Their tokens are in the sums too.
	Simulated int `json:"simulated"`

	// InputTokens counts the tokens of prompts that were neither written to a provider's cache nor read from it.
	InputTokens int `json:"input_tokens"`
	// CacheCreationInputTokens counts the tokens of prompts that were written to a provider's cache.
	CacheCreationInputTokens int `json:"cache_creation_input_tokens"`
	// CacheReadInputTokens counts the tokens of prompts that were read from a provider's cache.
	CacheReadInputTokens int `json:"cache_read_input_tokens"`
	// OutputTokens counts the tokens of replies, reasoning included.
	OutputTokens int `json:"output_tokens"`
	// ReasoningOutputTokens is the share of OutputTokens that was reasoning.
	ReasoningOutputTokens int `json:"reasoning_output_tokens"`

	// USD is the known cost, at the prices that held when each call was made.
	USD agx.USD `json:"usd"`
	// SimulatedUSD is what the simulated calls would have cost. It is not part of USD.
	SimulatedUSD agx.USD `json:"simulated_usd,omitzero"`
}

// Tokens returns all tokens, in and out, cached or not.
func (t Totals) Tokens() int {
	return t.InputTokens + t.CacheCreationInputTokens + t.CacheReadInputTokens + t.OutputTokens
}

// Add returns the sum of two totals, and changes neither.
func (t Totals) Add(u Totals) Totals {
	return Totals{
		Calls:                    t.Calls + u.Calls,
		Failed:                   t.Failed + u.Failed,
		Unpriced:                 t.Unpriced + u.Unpriced,
		Simulated:                t.Simulated + u.Simulated,
		InputTokens:              t.InputTokens + u.InputTokens,
		CacheCreationInputTokens: t.CacheCreationInputTokens + u.CacheCreationInputTokens,
		CacheReadInputTokens:     t.CacheReadInputTokens + u.CacheReadInputTokens,
		OutputTokens:             t.OutputTokens + u.OutputTokens,
		ReasoningOutputTokens:    t.ReasoningOutputTokens + u.ReasoningOutputTokens,
		USD:                      t.USD.Add(u.USD),
		SimulatedUSD:             t.SimulatedUSD.Add(u.SimulatedUSD),
	}
}

// Totals returns the totals of this call alone, which are what it adds to its conversation's and to a usage report.
func (c Call) Totals() Totals {
	t := Totals{
		Calls:                    1,
		InputTokens:              c.Usage.InputTokens,
		CacheCreationInputTokens: c.Usage.CacheCreationInputTokens,
		CacheReadInputTokens:     c.Usage.CacheReadInputTokens,
		OutputTokens:             c.Usage.OutputTokens,
		ReasoningOutputTokens:    c.Usage.ReasoningOutputTokens,
	}
	if c.Status == agx.StatusFailed {
		t.Failed = 1
	}

	switch {
	case c.Simulated:
		t.Simulated = 1
		if c.Cost != nil {
			t.SimulatedUSD = c.Cost.USD
		}
	case c.Cost != nil:
		t.USD = c.Cost.USD
	case c.Response != nil:
		t.Unpriced = 1
	}
	if c.Error != nil && access.WasCut(c.Error) && !c.Simulated {
		t.Unpriced = 1
	}
	return t
}

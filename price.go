package agx

import (
	"cmp"
	"math"
)

// Price is what a model costs.
type Price struct {
	Rates
	// PerMinute prices audio by its length, where it is not priced by tokens.
	PerMinute *USD `json:"per_minute,omitzero"`
	// Long replaces the rates for a whole call whose prompt exceeds LongAbove tokens.
	Long      *Rates `json:"long,omitzero"`
	LongAbove int    `json:"long_above,omitzero"`
	// Tiers gives the price of service tiers and premiums, in percent of the
	// standard one. A tier that is not listed has no known price.
	Tiers map[string]int `json:"tiers,omitempty"`
}

// Rates holds dollars for a million tokens. Nil means unknown.
type Rates struct {
	Input     *USD `json:"input,omitzero"`
	Output    *USD `json:"output,omitzero"`
	CacheRead *USD `json:"cache_read,omitzero"`
	// CacheWrite is for the provider's default lifetime, and LongCacheWrite for its longer one.
	// With no CacheWrite, writes cost as much as input.
	CacheWrite     *USD `json:"cache_write,omitzero"`
	LongCacheWrite *USD `json:"long_cache_write,omitzero"`
	// With no AudioInput or ImageInput, those tokens cost as much as other input.
	AudioInput *USD `json:"audio_input,omitzero"`
	ImageInput *USD `json:"image_input,omitzero"`
}

// Cost prices one call. It reports false when the usage, or a rate that the call needs, is unknown.
func (p *Price) Cost(u Usage, b Billing) (USD, bool) {
	if p == nil {
		return USD{}, false
	}
	total, known := p.standardCost(u, b)
	for _, tier := range [...]string{u.ServiceTier, b.Premium} {
		if tier != "" && tier != standardTier {
			percent, listed := p.Tiers[tier]
			total, known = total.scale(percent, 100), known && listed
		}
	}
	return total, known
}

func (p *Price) standardCost(u Usage, b Billing) (total USD, known bool) {
	if p.PerMinute != nil && p.Input == nil {
		return p.PerMinute.scale(int(math.Round(b.AudioSeconds*1000)), 60_000), b.AudioSeconds > 0
	}
	rates := &p.Rates
	if p.Long != nil && u.PromptTokens() > p.LongAbove {
		rates = p.Long
	}
	for _, share := range [...]struct {
		tokens int
		rate   *USD
	}{
		{u.InputTokens - b.AudioTokens - b.ImageTokens, rates.Input},
		{b.AudioTokens, cmp.Or(rates.AudioInput, rates.Input)},
		{b.ImageTokens, cmp.Or(rates.ImageInput, rates.Input)},
		{u.CacheReadInputTokens, rates.CacheRead},
		{u.CacheCreationInputTokens - b.LongCacheWriteTokens, cmp.Or(rates.CacheWrite, rates.Input)},
		{b.LongCacheWriteTokens, rates.LongCacheWrite},
		{u.OutputTokens, rates.Output},
	} {
		if share.tokens > 0 {
			if share.rate == nil {
				return USD{}, false
			}
			total = total.Add(share.rate.scale(share.tokens, 1_000_000))
		}
	}
	return total, u.PromptTokens()+u.OutputTokens > 0
}

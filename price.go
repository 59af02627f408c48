package agx

import (
	"cmp"
	"math"
)

// Price is what a model costs. Package catalog holds the published ones, and agx.yaml can override them.
type Price struct {
	// Rates holds the standard rates.
	Rates
	// PerMinute prices audio by its length. It applies only where there is no Input rate.
	PerMinute *USD `json:"per_minute,omitzero"`
	// Long replaces the rates for the whole of a call whose prompt exceeds LongAbove tokens.
	Long *Rates `json:"long,omitzero"`
	// LongAbove is the longest prompt, in tokens, that gets the standard rates.
	LongAbove int `json:"long_above,omitzero"`
	// Tiers gives the price of service tiers and premiums, in percent of the
	// standard one. A tier that is not listed has no known price.
	Tiers map[string]int `json:"tiers,omitempty"`
}

// Rates holds dollars for a million tokens. Nil means unknown, unless a field says that another stands in.
type Rates struct {
	// Input is for the share of a prompt that has no rate of its own.
	Input *USD `json:"input,omitzero"`
	// Output is for the reply, with its reasoning.
	Output *USD `json:"output,omitzero"`
	// CacheRead is for the share of a prompt that is read from the cache.
	CacheRead *USD `json:"cache_read,omitzero"`
	// CacheWrite is for writing to the cache with the provider's default lifetime. Input stands in for it.
	CacheWrite *USD `json:"cache_write,omitzero"`
	// LongCacheWrite is for writing to the cache with the provider's longer lifetime.
	LongCacheWrite *USD `json:"long_cache_write,omitzero"`
	// AudioInput is for the tokens of audio. Input stands in for it.
	AudioInput *USD `json:"audio_input,omitzero"`
	// ImageInput is for the tokens of images. Input stands in for it.
	ImageInput *USD `json:"image_input,omitzero"`
}

// Cost prices one call. It reports false when p is nil, when there is no usage, or when a rate or
// a tier that the call needs is unknown. The amount then means nothing: an unknown cost is not zero.
func (p *Price) Cost(u Usage, b Billing) (USD, bool) {
	if p == nil {
		return USD{}, false
	}
	total, known := p.standardCost(u, b)
	for _, tier := range [...]string{u.ServiceTier, b.Premium} {
		if tier == "" || tier == standardTier {
			continue
		}
		percent, listed := p.Tiers[tier]
		if !listed {
			return USD{}, false
		}
		total = total.scale(percent, 100)
	}
	return total, known
}

func (p *Price) standardCost(u Usage, b Billing) (total USD, known bool) {
	if p.PerMinute != nil && p.Input == nil {
		const millisecondsPerMinute = 60_000
		milliseconds := int(math.Round(b.AudioSeconds * 1000))
		return p.PerMinute.scale(milliseconds, millisecondsPerMinute), b.AudioSeconds > 0
	}

	rates := &p.Rates
	if p.Long != nil && u.PromptTokens() > p.LongAbove {
		rates = p.Long
	}
	shares := [...]struct {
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
	}
	for _, share := range shares {
		if share.tokens <= 0 {
			continue
		}
		if share.rate == nil {
			return USD{}, false
		}
		total = total.Add(share.rate.scale(share.tokens, 1_000_000))
	}
	return total, u.PromptTokens()+u.OutputTokens > 0
}

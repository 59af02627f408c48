package agx

// standardTier is Usage.ServiceTier when the provider names none.
const standardTier = "standard"

// Usage counts tokens, in the same way for every provider. The three input figures are
// disjoint, so their sum is the prompt, and each token is priced once.
type Usage struct {
	// InputTokens is the share of the prompt that was neither read from the cache nor written to it.
	InputTokens int `json:"input_tokens"`
	// CacheCreationInputTokens is the share that was written to the cache.
	CacheCreationInputTokens int `json:"cache_creation_input_tokens"`
	// CacheReadInputTokens is the share that was read from the cache.
	CacheReadInputTokens int `json:"cache_read_input_tokens"`
	// OutputTokens includes ReasoningOutputTokens.
	OutputTokens int `json:"output_tokens"`
	// ReasoningOutputTokens is the share of the output that was reasoning, where the provider says.
	ReasoningOutputTokens int `json:"reasoning_output_tokens"`
	// ServiceTier is the tier that served the call, which is usually "standard".
	ServiceTier string `json:"service_tier"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// PromptTokens returns the size of the prompt, cached or not.
func (u Usage) PromptTokens() int {
	return u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens
}

// Add returns the sum of two usages, with the later one's ServiceTier and Extra.
func (u Usage) Add(later Usage) Usage {
	sum := later
	sum.InputTokens += u.InputTokens
	sum.CacheCreationInputTokens += u.CacheCreationInputTokens
	sum.CacheReadInputTokens += u.CacheReadInputTokens
	sum.OutputTokens += u.OutputTokens
	sum.ReasoningOutputTokens += u.ReasoningOutputTokens
	return sum
}

// Billing holds the shares of a Usage that have prices of their own. A provider fills it in for [Price.Cost].
type Billing struct {
	// LongCacheWriteTokens is the share of cache writes with the provider's longer lifetime.
	LongCacheWriteTokens int
	// AudioTokens and ImageTokens are shares of Usage.InputTokens.
	AudioTokens, ImageTokens int
	// AudioSeconds is the length of audio that is priced by the minute.
	AudioSeconds float64
	// Premium names a surcharge in Price.Tiers that applies on top of the service tier.
	Premium string
}

// Cost is the price of a reply, by the catalogue at the time when it was made.
type Cost struct {
	// USD is exact, so the costs of many replies add up without drift.
	USD USD `json:"usd"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

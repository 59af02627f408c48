package sim

import "strings"

// openAICacheMinimum is the tokens in the shortest prefix that OpenAI caches.
const openAICacheMinimum = 1024

// openAIInputDetails says how much of the input the cache served or stored. Both are part of the input's count.
type openAIInputDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	Writes     struct {
		HalfHour int `json:"ttl_30m_tokens"`
		HalfDay  int `json:"ttl_12h_tokens"`
	} `json:"cache_write_tokens_details,omitzero"`
}

type openAIOutputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

// useCache reads and fills the prompt cache. OpenAI caches every prefix unasked, unless the request says that it marks
// its own places and then marks none.
func (r *openAIRequest) useCache(cache *promptCache) openAIInputDetails {
	var details openAIInputDetails
	options := r.root.Get("prompt_cache_options")
	if options.Str("mode") == "explicit" && !strings.Contains(r.root.JSON(), `"prompt_cache_breakpoint"`) {
		return details
	}

	details.Cached = cache.use(r.Model, r.prefixes, r.prefixes, openAICacheMinimum)
	if size := r.wholePrompt().tokens; size >= openAICacheMinimum && r.model.billsCacheWrites() {
		details.CacheWrite = size - details.Cached
	}

	if options.Str("ttl") == "12h" {
		details.Writes.HalfDay = details.CacheWrite
	} else {
		details.Writes.HalfHour = details.CacheWrite
	}
	return details
}

// serviceTier returns the tier that a reply reports, which is not always spelt as it was asked for.
func (r *openAIRequest) serviceTier() string {
	switch tier := r.root.Str("service_tier"); tier {
	case "", "auto":
		return "default"
	case "fast":
		return "priority"
	default:
		return tier
	}
}

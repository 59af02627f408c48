package sim

import (
	"slices"
	"sync"
)

// cacheGeneration is the number of prefixes in each of the cache's two generations.
const cacheGeneration = 8192

// promptCache remembers recent prefixes, for each model apart. Nothing in it expires with time. Keeping two generations
// and dropping the older bounds its memory without the bookkeeping of an LRU list. The zero value is ready to use.
type promptCache struct {
	mu          sync.Mutex
	recent, old map[digest]bool
}

// use returns the tokens in the longest of the candidates that is cached, and then stores the prefixes in keep.
// The candidates go from shortest to longest. A prefix of fewer than minimum tokens is never stored.
func (c *promptCache) use(model string, candidates, keep []prefix, minimum int) int {
	c.mu.Lock()
	defer c.mu.Unlock()

	read := c.longest(model, candidates)
	for _, p := range keep {
		if p.tokens >= minimum {
			c.store(p.key.with(model))
		}
	}
	return read
}

func (c *promptCache) longest(model string, candidates []prefix) int {
	for _, p := range slices.Backward(candidates) {
		if key := p.key.with(model); c.recent[key] || c.old[key] {
			return p.tokens
		}
	}
	return 0
}

func (c *promptCache) store(key digest) {
	if c.recent == nil || len(c.recent) >= cacheGeneration {
		c.old = c.recent
		c.recent = map[digest]bool{}
	}
	c.recent[key] = true
}

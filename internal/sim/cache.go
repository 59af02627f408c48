package sim

import (
	"slices"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	bytesPerToken   = 4
	mediaTokens     = 800 // for an image or a file, whatever its size
	cacheGeneration = 8192
)

func tokensIn(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// prefix is a prompt up to the end of one of its pieces.
type prefix struct {
	key    digest
	tokens int
}

// extend adds a piece. Key order and cache marks are no part of its identity.
func (p prefix) extend(piece *tree.Node) prefix {
	switch piece.Kind() {
	case tree.Object:
		members := slices.SortedStableFunc(slices.Values(piece.Members()), func(a, b *tree.Node) int { return strings.Compare(a.Key(), b.Key()) })
		for _, member := range members {
			if !among(member.Key(), "cache_control prompt_cache_breakpoint") {
				p.key = p.key.with(member.Key())
				p = p.extend(member)
			}
		}
	case tree.Array:
		for _, item := range piece.Items() {
			p = p.extend(item)
		}
	case tree.String:
		p.key = p.key.with(piece.Str())
		p.tokens += weigh(piece)
	case tree.Absent:
	default:
		p.key = p.key.with(piece.JSON())
		p.tokens++
	}
	return p
}

func weigh(text *tree.Node) int {
	switch key := text.Key(); {
	case among(key, "signature encrypted_content"):
		return 0
	case among(key, "data file_data image_url url") && len(text.Str()) > 64 && !strings.Contains(text.Str()[:64], " "):
		return mediaTokens
	default:
		return tokensIn(text.Str())
	}
}

// promptCache remembers recent prefixes. Keeping two generations and dropping
// the older bounds its memory without the bookkeeping of an LRU list.
type promptCache struct {
	mu          sync.Mutex
	recent, old map[digest]bool
}

// use returns the tokens in the longest of the candidates that is cached, and
// then stores the prefixes in keep. Prefixes under minimum are never stored.
func (c *promptCache) use(model string, candidates, keep []prefix, minimum int) (read int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range slices.Backward(candidates) {
		if key := p.key.with(model); c.recent[key] || c.old[key] {
			read = p.tokens
			break
		}
	}
	for _, p := range keep {
		if p.tokens < minimum {
			continue
		}
		if c.recent == nil || len(c.recent) >= cacheGeneration {
			c.old, c.recent = c.recent, map[digest]bool{}
		}
		c.recent[p.key.with(model)] = true
	}
	return read
}

package sim

import (
	"slices"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const maxBreakpoints = 4

// breakpoint is a place up to which the prompt is to be cached. Anthropic caches nothing unless it is asked to.
type breakpoint struct {
	pieces  int // of the prompt, before the place
	forHour bool
}

// readCacheControl puts a breakpoint at the end of the prompt so far, if a block or the request asks for one.
func (m *messagesRequest) readCacheControl(owner *tree.Node) {
	control := m.optional(owner, "cache_control", tree.Object)
	if control == nil {
		return
	}
	m.allowOnly(control, "type ttl")
	m.requiredChoice(control, "type", "ephemeral")
	m.checkChoice(control.Get("ttl"), "5m 1h")

	mark := breakpoint{pieces: len(m.prefixes), forHour: control.Str("ttl") == "1h"}
	if !slices.Contains(m.breakpoints, mark) { // the request's own may repeat that of its last block
		m.breakpoints = append(m.breakpoints, mark)
	}
}

func (m *messagesRequest) checkBreakpoints() {
	if len(m.breakpoints) > maxBreakpoints {
		m.refuse("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, len(m.breakpoints))
	}
}

// useCache returns the tokens that the cache served, and those that it stored.
//
// It can serve any prefix up to the last breakpoint, but stores only those that end at one. What lies between the part
// that was served and a breakpoint is written once, for the lifetime of the first breakpoint that covers it.
func (m *messagesRequest) useCache(cache *promptCache) (read int, written claudeCacheWrite) {
	var marked, candidates []prefix
	for _, mark := range m.breakpoints {
		marked = append(marked, m.prefixes[mark.pieces-1])
		candidates = m.prefixes[:mark.pieces]
	}
	minimum := m.model.cacheMinimum()
	read = cache.use(m.Model, candidates, marked, minimum)

	covered := read
	for i, p := range marked {
		if p.tokens <= covered || p.tokens < minimum {
			continue
		}
		if m.breakpoints[i].forHour {
			written.OneHour += p.tokens - covered
		} else {
			written.FiveMinutes += p.tokens - covered
		}
		covered = p.tokens
	}
	return read, written
}

package agx

import "sync"

// movesPerGeneration bounds a pool's memory, at a few megabytes, since callers choose the keys.
const movesPerGeneration = 1 << 15

// moves remembers the member to which each conversation has moved, so that it stays there when the one that it left
// recovers. The zero value is ready, and it is safe for concurrent use.
//
// When the recent generation is full, it replaces the older one. A conversation that goes on is copied forward, so only
// those that have fallen silent are forgotten.
type moves struct {
	mu            sync.Mutex
	recent, older map[affinityKey]*member
}

// find returns nil for a conversation that has not moved.
func (m *moves) find(key affinityKey) *member {
	m.mu.Lock()
	defer m.mu.Unlock()

	if to := m.recent[key]; to != nil {
		return to
	}
	return m.older[key]
}

func (m *moves) remember(key affinityKey, to *member) {
	m.mu.Lock()
	defer m.mu.Unlock()

	if m.recent == nil || len(m.recent) >= movesPerGeneration {
		m.older = m.recent
		m.recent = map[affinityKey]*member{}
	}
	m.recent[key] = to
}

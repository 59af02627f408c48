package storage

import (
	"sync"

	"github.com/agx-framework/agx"
)

// reservations holds the forecast cost of each call in flight, by the id of its API key. They are kept in memory, with
// the DB, so that a server and the runners on the same store count each other's calls.
type reservations struct {
	mu    sync.Mutex
	byKey map[string]map[*reservation]struct{}
}

// reservation is one call's forecast cost. Its address tells it from others of the same amount.
type reservation struct{ usd agx.USD }

// Reserve sets an amount aside for a call that a key is about to make, until release is called. It returns the sum of
// the key's other reservations. Another DB on the same database, as in another process, does not see them.
func (db *DB) Reserve(keyID string, usd agx.USD) (others agx.USD, release func()) {
	own := &reservation{usd: usd}
	others = db.reservations.add(keyID, own)
	return others, func() { db.reservations.remove(keyID, own) }
}

func (r *reservations) add(keyID string, own *reservation) (others agx.USD) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for other := range r.byKey[keyID] {
		others = others.Add(other.usd)
	}

	if r.byKey == nil {
		r.byKey = map[string]map[*reservation]struct{}{}
	}
	if r.byKey[keyID] == nil {
		r.byKey[keyID] = map[*reservation]struct{}{}
	}
	r.byKey[keyID][own] = struct{}{}
	return others
}

func (r *reservations) remove(keyID string, own *reservation) {
	r.mu.Lock()
	defer r.mu.Unlock()

	delete(r.byKey[keyID], own)
	if len(r.byKey[keyID]) == 0 {
		delete(r.byKey, keyID)
	}
}

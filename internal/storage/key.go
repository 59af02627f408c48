package storage

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Key is what is stored of an API key, less what it has spent.
type Key struct {
	// Hash is that of its secret.
	Hash []byte
	// Body is the JSON of an access.Key.
	Body jsonx.Value
	// IsHidden keeps the servers of version 1 from finding the key by its secret.
	IsHidden bool
}

// A hidden key's hash is stored with hiddenMark after it. A server of version 1 looks for the hash alone.
const (
	hashBytes  = sha256.Size
	hiddenMark = 1
)

func (k Key) storedHash() []byte {
	if k.IsHidden {
		return append(slices.Clone(k.Hash), hiddenMark)
	}
	return k.Hash
}

// UserKeyPrefix begins the id of an end user's key. There may be very many, and only their ids find them.
const UserKeyPrefix = "user_"

// exceptUserKeys is a range, so that the index serves it. All other ids begin with "key_", and sort before them.
const exceptUserKeys = " WHERE id < '" + UserKeyPrefix + "'"

const selectKeys = "SELECT hash, body FROM agx_keys"

// keys returns the rows of a query that begins with selectKeys.
func (q query) keys() []Key {
	var all []Key
	var hash, body []byte
	q.each([]any{&hash, &body}, func() {
		end := min(len(hash), hashBytes)
		all = append(all, Key{Hash: hash[:end], Body: body, IsHidden: end < len(hash)})
	})
	return all
}

// key returns the only row of a query that begins with selectKeys, or nil.
func (q query) key() *Key {
	all := q.keys()
	if len(all) == 0 {
		return nil
	}
	return &all[0]
}

// Keys returns the keys of all owners but end users, in no particular order.
func (tx *Tx) Keys() []Key { return tx.query(selectKeys + exceptUserKeys).keys() }

// HasKeys reports whether there is any such key, revoked or not.
func (tx *Tx) HasKeys() bool {
	return tx.query("SELECT 1 FROM agx_keys" + exceptUserKeys + " LIMIT 1").exists()
}

// Key returns the key with an id, or nil. In a writing transaction the row is locked.
func (tx *Tx) Key(id string) *Key {
	return tx.query(selectKeys+" WHERE id = $1"+tx.forUpdate(), Clean(id)).key()
}

// KeyByHash returns the key whose secret has a hash, or nil.
func (tx *Tx) KeyByHash(hash []byte) *Key {
	hidden := Key{Hash: hash, IsHidden: true}
	return tx.query(selectKeys+" WHERE hash BETWEEN $1 AND $2", hash, hidden.storedHash()).key()
}

// SaveKey stores a new key, which has spent nothing. If the id is taken, it only replaces that key's JSON.
func (tx *Tx) SaveKey(id string, key Key) {
	const statement = `INSERT INTO agx_keys (id, hash, micros, picos, body) VALUES ($1, $2, 0, 0, $3)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body`
	tx.exec(statement, id, key.storedHash(), []byte(key.Body))
}

// KeysBetween returns the keys whose ids are from one text up to but not including another, in that order.
func (tx *Tx) KeysBetween(from, upto string) []Key {
	return tx.query(selectKeys+" WHERE id >= $1 AND id < $2 ORDER BY id", from, upto).keys()
}

// DeleteKey removes a key.
func (tx *Tx) DeleteKey(id string) { tx.exec("DELETE FROM agx_keys WHERE id = $1", id) }

// UpdateKey replaces a key. What it has spent stays.
func (tx *Tx) UpdateKey(id string, key Key) {
	tx.exec("UPDATE agx_keys SET hash = $2, body = $3 WHERE id = $1", id, key.storedHash(), []byte(key.Body))
}

// PaceKey counts a request against a key's rate, of which a minute's worth may come at once. If the request is over
// the rate it is not counted, and the result is how long it would have to wait.
func (tx *Tx) PaceKey(id string, perMinute int) (wait time.Duration) {
	var pacedUntil int64
	tx.query("SELECT paced_until FROM agx_keys WHERE id = $1"+tx.forUpdate(), id).row(&pacedUntil)
	now := tx.Clock()

	interval := time.Minute / time.Duration(perMinute)
	owed := time.Duration(max(pacedUntil-now, 0))*time.Microsecond + interval
	if owed > time.Minute {
		return min(owed-time.Minute, interval) // it is longer only if the clock has been put back
	}
	tx.exec("UPDATE agx_keys SET paced_until = $2 WHERE id = $1", id, now+owed.Microseconds())
	return 0
}

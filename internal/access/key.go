// Package access keeps the server's API keys, and holds calls to each key's model list and spend cap.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// The scopes.
const (
	ScopeCall    = "call"
	ScopeApprove = "approve"
	ScopeAdmin   = "admin"
)

// Key is an API key's record. The secret itself is stored only as a hash.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name,omitzero"`
	Owner     string    `json:"owner"`
	Scopes    []string  `json:"scopes"`
	Models    []string  `json:"models,omitempty"`
	PerMinute int       `json:"per_minute,omitzero"`
	CapUSD    agx.USD   `json:"cap_usd,omitzero"`
	SpentUSD  agx.USD   `json:"spent_usd,omitzero"` // counted only under a cap
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// Has reports whether the key has a scope. An admin's has all.
func (k *Key) Has(scope string) bool {
	return slices.Contains(k.Scopes, scope) || slices.Contains(k.Scopes, ScopeAdmin)
}

// ValidOwner reports whether a name is stored as it is, so that it cannot stand for another owner.
func ValidOwner(name string) bool { return name != "" && name == storage.Clean(name) }

// A secret is 130 random bits, so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Create stores a key, and returns it with its secret.
func Create(ctx context.Context, db *storage.DB, key Key) (Key, string, error) {
	if !ValidOwner(key.Owner) || key.PerMinute < 0 {
		return Key{}, "", &agx.Error{Kind: agx.KindInvalidInput, Message: "a key needs an owner, and its rate cannot be negative"}
	}
	if len(key.Scopes) == 0 {
		key.Scopes = []string{ScopeCall}
	}
	for _, scope := range key.Scopes {
		if scope != ScopeCall && scope != ScopeApprove && scope != ScopeAdmin {
			return Key{}, "", &agx.Error{Kind: agx.KindInvalidInput, Message: fmt.Sprintf("a scope is call, approve or admin, not %q", scope)}
		}
	}
	key.ID, key.CreatedAt = "key_"+strings.ToLower(rand.Text()[:12]), storage.Time(storage.Now())
	key.SpentUSD, key.RevokedAt = agx.USD{}, time.Time{}
	secret := "agx_" + rand.Text()
	body, err := jsonx.Marshal(key)
	if err != nil {
		return Key{}, "", err
	}
	return key, secret, db.Write(ctx, func(tx *storage.Tx) error {
		tx.Exec("INSERT INTO agx_keys (id, hash, micros, picos, body) VALUES ($1, $2, 0, 0, $3)", key.ID, hash(secret), body)
		return nil
	})
}

func selectKeys(tx *storage.Tx, rest string, args ...any) (keys []Key, err error) {
	var micros, picos int64
	var body []byte
	tx.Query("SELECT micros, picos, body FROM agx_keys"+rest, args...).Each(func() {
		var key Key
		if failed := jsonx.Unmarshal(body, &key); failed != nil {
			err = failed
		}
		key.SpentUSD = storage.JoinUSD(micros, picos)
		keys = append(keys, key)
	}, &micros, &picos, &body)
	return keys, err
}

func read(ctx context.Context, db *storage.DB, rest string, args ...any) (keys []Key, err error) {
	err = db.Read(ctx, func(tx *storage.Tx) error {
		keys, err = selectKeys(tx, rest, args...)
		return err
	})
	return keys, err
}

// List returns every key, revoked ones too, oldest first.
func List(ctx context.Context, db *storage.DB) ([]Key, error) {
	keys, err := read(ctx, db, "")
	slices.SortFunc(keys, func(a, b Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return keys, err
}

// Any reports whether a key was ever made.
func Any(ctx context.Context, db *storage.DB) (bool, error) {
	keys, err := read(ctx, db, " LIMIT 1")
	return keys != nil, err
}

// Authenticate returns the live key with this secret, or nil.
func Authenticate(ctx context.Context, db *storage.DB, secret string) (*Key, error) {
	return live(read(ctx, db, " WHERE hash = $1", hash(secret)))
}

// Find returns the live key with this id, or nil.
func Find(ctx context.Context, db *storage.DB, id string) (*Key, error) {
	return live(read(ctx, db, " WHERE id = $1", storage.Clean(id)))
}

func live(keys []Key, err error) (*Key, error) {
	if err != nil || keys == nil || !keys[0].RevokedAt.IsZero() {
		return nil, err
	}
	return &keys[0], nil
}

// Revoke ends a key for good.
func Revoke(ctx context.Context, db *storage.DB, id string) error {
	return db.Write(ctx, func(tx *storage.Tx) error {
		keys, err := selectKeys(tx, " WHERE id = $1"+tx.ForUpdate(), storage.Clean(id))
		if err == nil && keys == nil {
			return fmt.Errorf("no key has this id: %w", storage.ErrNotFound) // it may be a secret, so it is not quoted
		}
		if err != nil || !keys[0].RevokedAt.IsZero() {
			return err
		}
		keys[0].RevokedAt = storage.Time(storage.Now())
		body, err := jsonx.Marshal(keys[0])
		tx.Exec("UPDATE agx_keys SET body = $2 WHERE id = $1", id, body)
		return err
	})
}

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
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// idLength is the number of random characters in a key's id.
const idLength = 12

// errNoSuchKey does not quote the id, which may be a secret that was given by mistake.
var errNoSuchKey = fmt.Errorf("no key has this id: %w", storage.ErrNotFound)

// Create stores a new key, and returns it with its secret. It sets the key's id, times and spend itself, and gives it
// ScopeCall if it has no scope. A key that is not valid gives an error of kind invalid_input.
func Create(ctx context.Context, db *storage.DB, key Key) (created Key, secret string, err error) {
	if len(key.Scopes) == 0 {
		key.Scopes = []string{ScopeCall}
	}
	key.Parent = ""
	key.ID = "key_" + randomID()
	return create(ctx, db, key, func(*storage.Tx) {})
}

func randomID() string { return strings.ToLower(rand.Text()[:idLength]) }

// create stores a key that has its id, and calls first before that in the same transaction.
func create(ctx context.Context, db *storage.DB, key Key, first func(*storage.Tx)) (Key, string, error) {
	if err := key.validate(); err != nil {
		return Key{}, "", err
	}
	key.CreatedAt = storage.Time(storage.Now())
	key.RevokedAt = time.Time{}
	key.SpentUSD = agx.USD{}
	secret := "agx_" + rand.Text()

	body, err := jsonx.Marshal(key)
	if err != nil {
		return Key{}, "", err
	}
	err = db.Write(ctx, func(tx *storage.Tx) error {
		first(tx)
		tx.SaveKey(key.ID, hash(secret), body)
		return nil
	})
	if err != nil {
		return Key{}, "", err
	}
	return key, secret, nil
}

func (k *Key) validate() error {
	if !ValidOwner(k.Owner) || k.PerMinute < 0 {
		return errs.Invalid("", "a key needs an owner, and its rate cannot be negative")
	}
	for _, scope := range k.Scopes {
		if !slices.Contains(scopes, scope) {
			return errs.Invalid("", "a scope is chat, call, approve, mint or admin, not %q", scope)
		}
	}
	return nil
}

// hash returns what is stored of a secret. That has 130 random bits and cannot be guessed, so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func decode(row *storage.Key) (*Key, error) {
	key := new(Key)
	if err := jsonx.Unmarshal(row.Body, key); err != nil {
		return nil, err
	}
	key.SpentUSD = row.Spent
	return key, nil
}

// List returns the keys of the owners that a scope sees, revoked ones too, oldest first.
func List(ctx context.Context, db *storage.DB, scope storage.Scope) ([]Key, error) {
	var keys []Key
	err := db.Read(ctx, func(tx *storage.Tx) error {
		keys = nil
		for _, row := range tx.Keys() {
			key, err := decode(&row)
			if err != nil {
				return err
			}
			if scope.Sees(key.Owner) { // the owner is in the JSON, where SQL cannot pick by it
				key.SpentUSD = key.SpentUSD.Add(tx.Reserved(key.ID).Cut)
				keys = append(keys, *key)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(keys, func(a, b Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return keys, nil
}

// Any reports whether a key was ever made, even if it has been revoked.
func Any(ctx context.Context, db *storage.DB) (found bool, err error) {
	err = db.Read(ctx, func(tx *storage.Tx) error {
		found = tx.HasKeys()
		return nil
	})
	return found, err
}

// Authenticate returns the key with a secret. It returns nil and no error if there is none, or it was revoked or
// has expired.
func Authenticate(ctx context.Context, db *storage.DB, secret string) (*Key, error) {
	key, err := findLive(ctx, db, func(tx *storage.Tx) *storage.Key { return tx.KeyByHash(hash(secret)) })
	if key == nil || key.HasExpired() {
		return nil, err
	}
	return key, nil
}

// Find returns the key with an id. It returns nil and no error if there is none, or it was revoked.
func Find(ctx context.Context, db *storage.DB, id string) (*Key, error) {
	return findLive(ctx, db, func(tx *storage.Tx) *storage.Key {
		row := tx.Key(id)
		_, parent, isMinted := strings.Cut(id, parentMark)
		if row == nil && isMinted { // it has long expired
			return tx.Key(parent)
		}
		return row
	})
}

func findLive(ctx context.Context, db *storage.DB, lookUp func(*storage.Tx) *storage.Key) (*Key, error) {
	var row *storage.Key
	err := db.Read(ctx, func(tx *storage.Tx) error {
		row = lookUp(tx)
		return nil
	})
	if err != nil || row == nil {
		return nil, err
	}

	key, err := decode(row)
	if err != nil || key.isRevoked() {
		return nil, err
	}
	if key.Parent == "" {
		return key, nil
	}
	key.parent, err = Find(ctx, db, key.Parent)
	if key.parent == nil {
		return nil, err
	}
	return key, nil
}

// Revoke ends a key for good. Revoking it again changes nothing. It fails with storage.ErrNotFound if the scope sees
// no key with the id.
func Revoke(ctx context.Context, db *storage.DB, scope storage.Scope, id string) error {
	return db.Write(ctx, func(tx *storage.Tx) error {
		row := tx.Key(id)
		if row == nil || strings.HasPrefix(id, signInPrefix) { // only its program can refuse a sign-in
			return errNoSuchKey
		}
		key, err := decode(row)
		if err != nil {
			return err
		}
		if !scope.Sees(key.Owner) {
			return errNoSuchKey
		}
		if key.isRevoked() {
			return nil
		}

		key.RevokedAt = storage.Time(storage.Now())
		body, err := jsonx.Marshal(key)
		if err != nil {
			return err
		}
		tx.UpdateKey(id, body)
		return nil
	})
}

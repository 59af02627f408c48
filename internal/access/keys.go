package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// idLength is the number of random characters in a key's id.
const idLength = 12

// lastYear is the last that a time in JSON can have.
const lastYear = 9999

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
	secret := "agx_" + rand.Text()

	row, err := encode(&key, hash(secret))
	if err != nil {
		return Key{}, "", err
	}
	err = db.Write(ctx, func(tx *storage.Tx) error {
		first(tx)
		tx.SaveKey(key.ID, row)
		return nil
	})
	if err != nil {
		return Key{}, "", err
	}
	key.CapResetsAt = key.CapPeriod.End(key.CreatedAt)
	return key, secret, nil
}

func (k *Key) validate() error {
	switch {
	case !ValidOwner(k.Owner):
		return errs.Invalid("owner", "a key needs an owner, in valid UTF-8 with no NUL")
	case k.PerMinute < 0:
		return errs.Invalid("per_minute", "a key's rate cannot be negative")
	case !slices.Contains([]storage.Period{storage.Forever, storage.Day, storage.Month}, k.CapPeriod):
		return errs.Invalid("cap_period", "a cap's period is day or month, not %q", k.CapPeriod)
	case k.CapPeriod != storage.Forever && k.CapUSD.IsZero():
		return errs.Invalid("cap_period", "a period needs a cap")
	case k.ExpiresAt.Year() < 0 || k.ExpiresAt.Year() > lastYear:
		return errs.Invalid("expires_at", "a key's expiry must be in a year from 0 to %d", lastYear)
	}
	for _, scope := range k.Scopes {
		if !slices.Contains(scopes, scope) {
			return errs.Invalid("scopes", "a scope is chat, call, approve, mint or admin, not %q", scope)
		}
	}
	return nil
}

// hash returns what is stored of a secret. That has 130 random bits and cannot be guessed, so a fast hash is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func encode(key *Key, secretHash []byte) (storage.Key, error) {
	body, err := jsonx.Marshal(key)
	return storage.Key{Hash: secretHash, Body: body, IsHidden: key.hasNewerLimits()}, err
}

func decode(row *storage.Key) (*Key, error) {
	key := new(Key)
	if err := jsonx.Unmarshal(row.Body, key); err != nil {
		return nil, err
	}
	return key, nil
}

// readSpend sets what the key has spent in its current period, and when that ends.
func (k *Key) readSpend(tx *storage.Tx) {
	if spend := tx.Spend(k.ID, k.CapPeriod); spend != nil {
		k.SpentUSD = spend.Spent
		k.CapResetsAt = k.CapPeriod.End(spend.At)
	}
}

// Read returns the key with an id, even if it is revoked, with its spend. It fails with storage.ErrNotFound if the
// scope sees none.
func Read(ctx context.Context, db *storage.DB, scope storage.Scope, id string) (Key, error) {
	var found Key
	err := db.Read(ctx, func(tx *storage.Tx) error {
		key, _, err := findManaged(tx, scope, id)
		if err != nil {
			return err
		}
		key.readSpend(tx)
		found = *key
		return nil
	})
	return found, err
}

// findManaged returns a key that a scope may read and change, and the hash of its secret.
func findManaged(tx *storage.Tx, scope storage.Scope, id string) (key *Key, secretHash []byte, err error) {
	row := tx.Key(id)
	if row == nil || strings.HasPrefix(id, signInPrefix) { // only its program can change or refuse a sign-in
		return nil, nil, errNoSuchKey
	}
	key, err = decode(row)
	if err != nil {
		return nil, nil, err
	}
	if !scope.Sees(key.Owner) {
		return nil, nil, errNoSuchKey
	}
	return key, row.Hash, nil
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
				key.readSpend(tx)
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
	if key.parent == nil {
		return key, nil
	}

	// The parent's teams may have changed since the key was minted.
	teams, hasAny := commonTeams(key.Teams, key.parent.Teams)
	if !hasAny {
		return nil, nil
	}
	key.Teams = teams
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
		key, secretHash, err := findManaged(tx, scope, id)
		if err != nil || key.isRevoked() {
			return err
		}
		key.RevokedAt = storage.Time(storage.Now())
		return replace(tx, key, secretHash)
	})
}

// Update has change alter a key's limits, and returns the key with its spend. Change may be called more than once, and
// an error from it leaves the key as it was.
//
// Update fails as [Read] does, with storage.ErrConflict if the key is revoked, and with an error of kind invalid_input
// if it was minted or would not be valid.
func Update(ctx context.Context, db *storage.DB, scope storage.Scope, id string, change func(*Key) error) (Key, error) {
	var updated Key
	err := db.Write(ctx, func(tx *storage.Tx) error {
		key, secretHash, err := findManaged(tx, scope, id)
		if err != nil {
			return err
		}
		if key.isRevoked() {
			return storage.Conflictf("the key is revoked, and cannot be changed")
		}
		if key.Parent != "" {
			return errs.Invalid("", "a user's key cannot be changed; revoke it, and mint another")
		}

		if err := change(key); err != nil {
			return err
		}
		if err := key.validate(); err != nil {
			return err
		}
		key.readSpend(tx)
		updated = *key
		return replace(tx, key, secretHash)
	})
	if err != nil {
		return Key{}, err
	}
	return updated, nil
}

func replace(tx *storage.Tx, key *Key, secretHash []byte) error {
	row, err := encode(key, secretHash)
	if err != nil {
		return err
	}
	tx.UpdateKey(key.ID, row)
	return nil
}

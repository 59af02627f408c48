package access

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// signInPrefix begins the ids of the keys that hold a sign-in's limits. It sorts after those of minted keys.
const signInPrefix = storage.UserKeyPrefix + "s"

// SignIn returns the key of a caller whom the program has recognised. Each of its limits is stored as a key with no
// secret, under an id that follows from the owner, and those are the caller's parents. So an owner has one cap and one
// rate, and a caller who has only one of them leaves the other alone.
func SignIn(ctx context.Context, db *storage.DB, caller Key) (*Key, error) {
	if err := caller.validate(); err != nil {
		return nil, err
	}

	var innermost *Key
	for _, limit := range caller.limits() {
		if innermost != nil {
			limit.Parent = innermost.ID
			limit.parent = innermost
		}
		limit.ID = signInPrefix + hex.EncodeToString(hash(caller.Owner + "\x00" + limit.Name + "\x00" + limit.Parent)[:16])
		if err := ensure(ctx, db, limit); err != nil {
			return nil, err
		}
		innermost = limit
	}

	key := &Key{Name: caller.Name, Owner: caller.Owner, Scopes: caller.Scopes, Teams: caller.Teams, Values: caller.Values}
	if innermost != nil {
		key.ID = innermost.ID
		key.parent = innermost
	}
	return key, nil
}

// limits returns a key for each limit that is set, named for it. The cap is first, so its id depends on nothing else.
func (k *Key) limits() (keys []*Key) {
	if !k.CapUSD.IsZero() {
		keys = append(keys, &Key{Name: "cap", Owner: k.Owner, CapUSD: k.CapUSD, CapPeriod: k.CapPeriod})
	}
	if k.PerMinute > 0 {
		keys = append(keys, &Key{Name: "rate", Owner: k.Owner, PerMinute: k.PerMinute})
	}
	if len(k.Models) > 0 {
		keys = append(keys, &Key{Name: "models " + strings.Join(k.Models, " "), Owner: k.Owner, Models: k.Models})
	}
	return keys
}

// ensure stores a key unless it stands as it is. What it has spent stays.
func ensure(ctx context.Context, db *storage.DB, key *Key) error {
	body, err := jsonx.Marshal(key)
	if err != nil {
		return err
	}
	var isStored bool
	err = db.Read(ctx, func(tx *storage.Tx) error {
		row := tx.Key(key.ID)
		isStored = row != nil && bytes.Equal(row.Body, body)
		return nil
	})
	if err != nil || isStored {
		return err
	}
	return writeInLine(ctx, db, key.ID, func(tx *storage.Tx) error {
		tx.SaveKey(key.ID, storage.Key{Hash: hash(rand.Text()), Body: body})
		return nil
	})
}

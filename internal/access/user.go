package access

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// An end user's limits are a key's too, so that they hold in the same way, on every server and worker. Such keys are
// many, and nobody manages them, so they are neither listed nor a sign that a server needs keys.

// Mint makes a key for one of a back end's users, with nothing that the back end's own key lacks. The new key's owner
// is the back end's, a slash, and the user. It has ScopeChat if it is given no scope.
func Mint(ctx context.Context, db *storage.DB, backEnd *Key, user string, key Key) (Key, string, error) {
	if !ValidOwner(user) || strings.Contains(user, "/") {
		return Key{}, "", errs.Invalid("user", "name the user, with no slash")
	}
	if len(key.Scopes) == 0 {
		key.Scopes = []string{ScopeChat}
	}
	key.Owner = backEnd.Owner + "/" + user
	key.Parent = backEnd.ID
	if err := key.validate(); err != nil {
		return Key{}, "", err
	}
	if err := key.narrowTo(backEnd); err != nil {
		return Key{}, "", err
	}
	return create(ctx, db, storage.UserKeyPrefix, key)
}

// narrowTo gives the key the teams, values and expiry of its parent, and refuses one that asks for more.
func (k *Key) narrowTo(parent *Key) error {
	for _, scope := range k.Scopes {
		if scope == ScopeMint || scope == ScopeAdmin || (scope != ScopeChat && !parent.Has(scope)) {
			return refusal(agx.KindPermission, "this API key cannot give a user the scope %s", scope)
		}
	}
	if len(k.Teams) == 0 {
		k.Teams = parent.Teams
	}
	for _, team := range k.Teams {
		if !parent.MayUse(team) {
			return refuseTeam(team)
		}
	}
	if !parent.ExpiresAt.IsZero() && parent.ExpiresAt.Before(k.ExpiresAt) {
		k.ExpiresAt = parent.ExpiresAt
	}

	var err error
	k.Values, err = parent.WithFixedValues(k.Values)
	return err
}

// WithFixedValues returns a copy of a run's values with the key's own added. It refuses any that would change those.
func (k *Key) WithFixedValues(values map[string]string) (map[string]string, error) {
	all := map[string]string{}
	maps.Copy(all, values)
	for name, fixed := range k.Values {
		if given, isGiven := values[name]; isGiven && given != fixed {
			return nil, refusal(agx.KindPermission, "the value %q is fixed for this caller", name)
		}
		all[name] = fixed
	}
	return all, nil
}

// MayUse reports whether the key may start a team's runs and send to them. An empty list allows all.
func (k *Key) MayUse(team string) bool { return len(k.Teams) == 0 || slices.Contains(k.Teams, team) }

func refuseTeam(team string) error {
	return refusal(agx.KindPermission, "this caller may not use the team %q", team)
}

type teamsKey struct{}

// WithTeams holds what a Runner does with a context to a key's teams.
func WithTeams(ctx context.Context, key *Key) context.Context {
	return context.WithValue(ctx, teamsKey{}, key)
}

// CheckTeam refuses a team that the key from [WithTeams], if there is one, may not use.
func CheckTeam(ctx context.Context, team string) error {
	if key, ok := ctx.Value(teamsKey{}).(*Key); ok && !key.MayUse(team) {
		return refuseTeam(team)
	}
	return nil
}

// SignIn returns the key of a caller whom the program has recognised. If that has limits, they are stored under ids
// that follow from them, with no secret. The cap and the rate are the owner's, whatever models a request may use.
func SignIn(ctx context.Context, db *storage.DB, caller Key) (*Key, error) {
	if err := caller.validate(); err != nil {
		return nil, err
	}
	var stored *Key
	if !caller.CapUSD.IsZero() || caller.PerMinute > 0 {
		stored = &Key{ID: userKeyID(caller.Owner), Owner: caller.Owner, CapUSD: caller.CapUSD, PerMinute: caller.PerMinute}
	}
	if len(caller.Models) > 0 {
		id := userKeyID(caller.Owner, strings.Join(caller.Models, "\x00"), stored.idOrNone())
		stored = &Key{ID: id, Owner: caller.Owner, Models: caller.Models, Parent: stored.idOrNone(), parent: stored}
	}

	for k := stored; k != nil; k = k.parent {
		if err := ensure(ctx, db, k); err != nil {
			return nil, err
		}
	}
	if stored == nil {
		stored = &Key{Owner: caller.Owner}
	}
	stored.Name = caller.Owner
	stored.Scopes = caller.Scopes
	stored.Teams = caller.Teams
	stored.Values = caller.Values
	return stored, nil
}

func (k *Key) idOrNone() string {
	if k == nil {
		return ""
	}
	return k.ID
}

func userKeyID(pieces ...string) string {
	return storage.UserKeyPrefix + hex.EncodeToString(hash(strings.Join(pieces, "\x00"))[:16])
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
		tx.SaveKey(key.ID, hash(rand.Text()), body)
		return nil
	})
}

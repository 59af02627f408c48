package store

import (
	"context"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
)

// KeyUpdate is a change to an API key, for [Store.UpdateKey]. Each field replaces the one of the same name in [Key].
// A nil field leaves that as it is, and a pointer to a zero value removes it.
type KeyUpdate struct {
	// Name is the new label.
	Name *string
	// Models is the whole new list of models.
	Models *[]string
	// Teams is the whole new list of teams.
	Teams *[]string
	// PerMinute is the new rate.
	PerMinute *int
	// CapUSD is the new cap, against which what the key has spent still counts. Removing it removes its period too.
	CapUSD *agx.USD
	// CapPeriod is the cap's new period. All that the key has spent in that period under any cap counts against it.
	CapPeriod *CapPeriod
	// ExpiresAt is the new expiry. A key that has expired is accepted again if this is in the future or zero.
	ExpiresAt *time.Time
}

// UpdateKey changes the name and the limits of the API key with an id, and returns the key as it then is. Its secret,
// owner, scopes and values never change. The limits hold from the key's next request, and from the next model call of
// each run that it started. Updates that are made at once and set different fields all take effect.
//
// It fails with ErrNotFound as [Store.Key] does, and with ErrConflict if the key is revoked. A key that was minted for
// an end user, or one that [Store.CreateKey] would refuse after the change, gives an error of kind invalid_input.
// On a view from [Store.As], a key with ScopeMint or ScopeAdmin gives an error of kind permission.
func (s *Store) UpdateKey(ctx context.Context, id string, update KeyUpdate) (Key, error) {
	scope := s.scope()
	record, err := access.Update(ctx, s.db(), scope, id, func(key *access.Key) error {
		if scope.Restricted && key.Has(access.ScopeMint) { // an admin's has that scope too
			return &agx.Error{
				Kind:    agx.KindPermission,
				Message: "one owner's view cannot change an admin key, or one that mints others",
			}
		}
		update.applyTo(key)
		return nil
	})
	if err != nil {
		return Key{}, err
	}
	return keyOf(record), nil
}

func (u KeyUpdate) applyTo(key *access.Key) {
	if u.Name != nil {
		key.Name = *u.Name
	}
	if u.Models != nil {
		key.Models = slices.Clone(*u.Models)
	}
	if u.Teams != nil {
		key.Teams = slices.Clone(*u.Teams)
	}
	if u.PerMinute != nil {
		key.PerMinute = *u.PerMinute
	}
	if u.CapUSD != nil {
		key.CapUSD = *u.CapUSD
	}
	if key.CapUSD.IsZero() {
		key.CapPeriod = storage.Forever
	}
	if u.CapPeriod != nil {
		key.CapPeriod = storage.Period(*u.CapPeriod)
	}
	if u.ExpiresAt != nil {
		key.ExpiresAt = u.ExpiresAt.UTC()
	}
}

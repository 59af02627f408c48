package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
)

// KeyScope is a kind of thing that an API key may do. Whatever its scopes, a key may read its owner's data.
// Without ScopeCall or ScopeApprove that is only what was said: no tool's arguments or result, and no reasoning.
type KeyScope string

// The scopes.
const (
	// ScopeChat is an end user's. It may start runs, send them messages and cancel them, but give them no values or
	// metadata.
	ScopeChat KeyScope = access.ScopeChat
	// ScopeCall may do all that ScopeChat may. It may also send requests, change conversations and resume runs.
	ScopeCall KeyScope = access.ScopeCall
	// ScopeApprove may take decisions on tool calls that wait for a person.
	ScopeApprove KeyScope = access.ScopeApprove
	// ScopeMint has users, whose owners are its own, a slash and a name. It may make short-lived keys for them, and
	// its other scopes hold on their data too.
	ScopeMint KeyScope = access.ScopeMint
	// ScopeAdmin may do all that the others may, on every owner's data, and read the server's metrics.
	ScopeAdmin KeyScope = access.ScopeAdmin
)

// CapPeriod says how often a key's cap starts afresh. The zero value means never.
type CapPeriod string

// The periods, which are the calendar's in UTC.
const (
	// CapPerDay resets a cap at each midnight.
	CapPerDay CapPeriod = CapPeriod(storage.Day)
	// CapPerMonth resets a cap at the midnight with which each month begins.
	CapPerMonth CapPeriod = CapPeriod(storage.Month)
)

// Key is the record of an API key, with which a client calls package server. It never holds the key's secret.
type Key struct {
	// ID names the key in lists, in logs and to [Store.RevokeKey]. It is not secret. The store sets it.
	ID string `json:"id"`
	// Name is a label, which is recorded with the key's decisions. It may be empty, and need not be unique.
	Name string `json:"name,omitzero"`
	// Owner is whose data the key sees, as with [Store.As]. It must be valid UTF-8, not empty, and have no NUL. Keys
	// may share an owner.
	Owner string `json:"owner"`
	// Scopes says what the key may do. The default is ScopeCall alone.
	Scopes []KeyScope `json:"scopes"`
	// Models lists the models that the key may use, as name or provider:name, where * is any text. The list is checked
	// after aliases are resolved. An entry that is exactly a pool's name allows its members to requests for that pool.
	// An empty list allows every model.
	Models []string `json:"models,omitempty"`
	// Teams lists the teams whose runs the key may start, read and act on. An empty list allows every team.
	Teams []string `json:"teams,omitempty"`
	// Values are given to each run that the key starts, and its holder cannot change them. See agent.Input.Values.
	Values map[string]string `json:"values,omitempty"`
	// PerMinute limits the key's requests to the routes that start work or mint a key. All servers on the store count
	// together. Zero sets no limit.
	PerMinute int `json:"per_minute,omitzero"`
	// CapUSD limits what the key may spend in each CapPeriod, though its last call can pass that. A key with a cap is
	// refused any model that has no price. Zero sets no cap.
	CapUSD agx.USD `json:"cap_usd,omitzero"`
	// CapPeriod is how often the cap resets, and needs CapUSD. A call counts in the period in which it began. If it is
	// empty, the cap is on all that the key ever spends.
	CapPeriod CapPeriod `json:"cap_period,omitzero"`
	// CapResetsAt is when the next period begins, in UTC, and zero for a key with none. The store sets it.
	CapResetsAt time.Time `json:"cap_resets_at,omitzero"`
	// SpentUSD is what the key has spent in the current period. The store counts it only while the key has a cap.
	SpentUSD agx.USD `json:"spent_usd,omitzero"`
	// ExpiresAt is when the key stops being accepted. The runs that it started go on. Zero means never.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// CreatedAt is when the key was made, in UTC. The store sets it.
	CreatedAt time.Time `json:"created_at"`
	// RevokedAt is when the key was revoked, in UTC, and zero until then. The store sets it.
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// CreateKey stores a new API key, and returns its record and its secret. Only a hash of the secret is stored, so it
// cannot be had again. The given key's ID, CapResetsAt, SpentUSD, CreatedAt and RevokedAt are ignored.
//
// Once a store has had a key, a server on it needs one on every route with data, even after all are revoked.
//
// A key with no valid owner, an unknown scope or period, a period with no cap or a negative rate gives an error of kind
// invalid_input. On a view from [Store.As] the owner may be left out, and is the view's. There, another owner,
// ScopeMint or ScopeAdmin gives an error of kind permission.
func (s *Store) CreateKey(ctx context.Context, key Key) (created Key, secret string, err error) {
	if scope := s.scope(); scope.Restricted {
		if err := checkKeyOfView(key, scope); err != nil {
			return Key{}, "", err
		}
		key.Owner = scope.Owner
	}

	record, secret, err := access.Create(ctx, s.db(), key.record())
	if err != nil {
		return Key{}, "", err
	}
	return keyOf(record), secret, nil
}

// checkKeyOfView refuses a key that would see more than the view that makes it.
func checkKeyOfView(key Key, view storage.Scope) error {
	if key.Owner != "" && storage.OwnedBy(key.Owner) != view {
		return &agx.Error{Kind: agx.KindPermission, Message: "one owner's view cannot make a key for another"}
	}
	if slices.Contains(key.Scopes, ScopeAdmin) {
		return &agx.Error{Kind: agx.KindPermission, Message: "one owner's view cannot make an admin key"}
	}
	if slices.Contains(key.Scopes, ScopeMint) {
		return &agx.Error{Kind: agx.KindPermission, Message: "one owner's view cannot make a key that mints others"}
	}
	return nil
}

// Key returns the API key with an id, even if it is revoked, has expired or was minted for an end user.
//
// It fails with ErrNotFound if there is no such key, or if this is a view from [Store.As] and the key is another
// owner's.
func (s *Store) Key(ctx context.Context, id string) (Key, error) {
	record, err := access.Read(ctx, s.db(), s.scope(), id)
	if err != nil {
		return Key{}, err
	}
	return keyOf(record), nil
}

// Keys returns the API keys, revoked ones too, oldest first. It leaves out those that were minted for end users.
// A view from [Store.As] returns only its owner's.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	records, err := access.List(ctx, s.db(), s.scope())
	if err != nil {
		return nil, err
	}
	keys := make([]Key, len(records))
	for i, record := range records {
		keys[i] = keyOf(record)
	}
	return keys, nil
}

// RevokeKey ends the API key with an id for good. That takes effect at the key's next request, and at the next model
// call of each run that it started. Revoking it again changes nothing.
//
// It fails with ErrNotFound if there is no such key, or if this is a view from [Store.As] and the key is another
// owner's.
func (s *Store) RevokeKey(ctx context.Context, id string) error {
	return access.Revoke(ctx, s.db(), s.scope(), id)
}

// record returns the fields that a caller chooses, in the form that is stored.
func (k Key) record() access.Key {
	record := access.Key{
		Name:      k.Name,
		Owner:     k.Owner,
		Models:    slices.Clone(k.Models),
		PerMinute: k.PerMinute,
		CapUSD:    k.CapUSD,
		CapPeriod: storage.Period(k.CapPeriod),
		Teams:     slices.Clone(k.Teams),
		Values:    maps.Clone(k.Values),
		ExpiresAt: k.ExpiresAt.UTC(),
	}
	for _, scope := range k.Scopes {
		record.Scopes = append(record.Scopes, string(scope))
	}
	return record
}

func keyOf(record access.Key) Key {
	key := Key{
		ID:          record.ID,
		Name:        record.Name,
		Owner:       record.Owner,
		Models:      record.Models,
		PerMinute:   record.PerMinute,
		CapUSD:      record.CapUSD,
		CapPeriod:   CapPeriod(record.CapPeriod),
		CapResetsAt: record.CapResetsAt,
		Teams:       record.Teams,
		Values:      record.Values,
		ExpiresAt:   record.ExpiresAt,
		SpentUSD:    record.SpentUSD,
		CreatedAt:   record.CreatedAt,
		RevokedAt:   record.RevokedAt,
	}
	for _, scope := range record.Scopes {
		key.Scopes = append(key.Scopes, KeyScope(scope))
	}
	return key
}

package server

import (
	"errors"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// defaultKeyOwner is the same as that of agx keys create.
const defaultKeyOwner = "default"

// keyRequest is the body of a request for a new key.
type keyRequest struct {
	keyLimits
	Owner  *string           `json:"owner"`
	Scopes []store.KeyScope  `json:"scopes"`
	Values map[string]string `json:"values"`
}

// keyLimits is the body of a change to a key.
type keyLimits struct {
	Name      nullable[string]          `json:"name"`
	Models    nullable[[]string]        `json:"models"`
	Teams     nullable[[]string]        `json:"teams"`
	PerMinute nullable[int]             `json:"per_minute"`
	CapUSD    nullable[agx.USD]         `json:"cap_usd"`
	CapPeriod nullable[store.CapPeriod] `json:"cap_period"`
	ExpiresAt expiry                    `json:"expires_at"`
}

// nullable is a field of a body in which null, for "remove it", differs from leaving it out.
type nullable[T any] struct {
	isGiven, hasValue bool
	value             T
}

func (n *nullable[T]) UnmarshalJSON(data []byte) error {
	n.isGiven = true
	n.hasValue = jsonx.Value(data).Present()
	if !n.hasValue {
		return nil
	}
	return jsonx.UnmarshalStrict(data, &n.value)
}

// expiry is a nullable time, whose error names the form that it takes.
type expiry struct{ nullable[time.Time] }

func (e *expiry) UnmarshalJSON(data []byte) error {
	if e.nullable.UnmarshalJSON(data) != nil {
		return errors.New(`expected a time in RFC 3339, as in "2030-01-31T12:00:00Z", or null`)
	}
	return nil
}

// change returns the field as [store.KeyUpdate] takes it.
func (n *nullable[T]) change() *T {
	if !n.isGiven {
		return nil
	}
	return &n.value
}

// validate refuses an empty limit, which the store would take for none, and an expiry that has passed.
func (l *keyLimits) validate() error {
	const isEmpty = "that would allow nothing; give null to set no limit"
	switch {
	case l.Models.hasValue && len(l.Models.value) == 0:
		return errs.Invalid("models", isEmpty)
	case l.Teams.hasValue && len(l.Teams.value) == 0:
		return errs.Invalid("teams", isEmpty)
	case l.PerMinute.hasValue && l.PerMinute.value == 0:
		return errs.Invalid("per_minute", isEmpty)
	case l.CapUSD.hasValue && l.CapUSD.value.IsZero():
		return errs.Invalid("cap_usd", isEmpty)
	case l.CapPeriod.hasValue && l.CapPeriod.value == "":
		return errs.Invalid("cap_period", "expected day or month, or null for a cap that never resets")
	case l.ExpiresAt.hasValue && !l.ExpiresAt.value.After(time.Now()):
		return errs.Invalid("expires_at", "that time has passed")
	}
	return nil
}

func (l *keyLimits) update() store.KeyUpdate {
	return store.KeyUpdate{
		Name:      l.Name.change(),
		Models:    l.Models.change(),
		Teams:     l.Teams.change(),
		PerMinute: l.PerMinute.change(),
		CapUSD:    l.CapUSD.change(),
		CapPeriod: l.CapPeriod.change(),
		ExpiresAt: l.ExpiresAt.change(),
	}
}

// key returns what is asked for.
func (r *keyRequest) key() (store.Key, error) {
	if err := r.validate(); err != nil {
		return store.Key{}, err
	}
	if r.Scopes != nil && len(r.Scopes) == 0 {
		return store.Key{}, errs.Invalid("scopes", "a key needs a scope; leave this out for call")
	}

	key := store.Key{
		Owner:     defaultKeyOwner,
		Scopes:    r.Scopes,
		Values:    r.Values,
		Name:      r.Name.value,
		Models:    r.Models.value,
		Teams:     r.Teams.value,
		PerMinute: r.PerMinute.value,
		CapUSD:    r.CapUSD.value,
		CapPeriod: r.CapPeriod.value,
		ExpiresAt: r.ExpiresAt.value,
	}
	if r.Owner != nil {
		key.Owner = *r.Owner
	}
	return key, nil
}

package access

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/caller"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/internal/storage"
)

// Code marks the errors of a key's own limits, to tell them from a provider's.
const Code = "api_key_limit"

type keyIDKey struct{}

// WithKeyID puts the calls made with a context under a key's limits. An empty id sets none.
func WithKeyID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, keyIDKey{}, id)
}

type foundKeyKey struct{}

// WithKey is [WithKeyID] for a key that has just been authenticated, and must not be changed afterwards. [Guard] then
// takes it as it is, and saves a look-up. [RunGuard] does not, since a run outlasts its request.
func WithKey(ctx context.Context, key *Key) context.Context {
	return context.WithValue(WithKeyID(ctx, key.ID), foundKeyKey{}, key)
}

// KeyID returns the id from [WithKeyID], or "".
func KeyID(ctx context.Context) string {
	id, _ := ctx.Value(keyIDKey{}).(string)
	return id
}

// Guard returns middleware that holds calls to the limits of the key in their context, and charges a capped key for
// them. It checks each call rather than each request, so that no alias, fallback or agent gets round a limit.
//
// A call that it refuses fails with [Code], and the kind permission or quota. If the key cannot be read, or it has
// a cap and the store cannot record, the call fails with the kind store.
func Guard(db *storage.DB) agx.Middleware {
	return agx.Middleware{Call: guard{db: db}.call}
}

// RunGuard is [Guard] for the calls of runs, whose journals account for a call that a crash cuts.
func RunGuard(db *storage.DB) agx.Middleware {
	return agx.Middleware{Call: guard{db: db, isForRuns: true}.call}
}

type guard struct {
	db        *storage.DB
	isForRuns bool
}

func (g guard) call(
	ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
) (*agx.Response, error) {
	id := KeyID(ctx)
	if id == "" {
		return next(ctx)
	}

	key, err := g.findKey(ctx, id)
	if err != nil {
		return nil, errs.Store(err)
	}
	if err := admit(key, call); err != nil {
		return nil, err
	}
	capped := key.capped()
	if len(capped) == 0 {
		return next(ctx)
	}

	expected := Forecast(call)
	var cost agx.USD
	for i, k := range capped {
		wanted := reservationFor(k, call, expected)
		wanted.Owner = sql.NullString{String: key.Owner, Valid: !g.isForRuns && i == 0} // a cut call is entered once
		reserved, err := reserve(ctx, g.db, k, wanted)
		if err != nil {
			return nil, err
		}
		defer func() { reserved.settle(ctx, cost) }()
	}

	cost = expected // if next panics
	res, err := next(ctx)
	cost = spend(call, res, err)
	return res, err
}

func (g guard) findKey(ctx context.Context, id string) (*Key, error) {
	key, isFound := ctx.Value(foundKeyKey{}).(*Key)
	if isFound && key.ID == id && !g.isForRuns {
		return key, nil
	}
	return Find(ctx, g.db, id)
}

func reservationFor(key *Key, call agx.Call, usd agx.USD) storage.Reservation {
	return storage.Reservation{
		Call: storage.Call{
			ID:       ids.Ordered(),
			Key:      key.ID,
			Provider: call.Provider,
			Model:    call.Model,
			Metadata: call.Request.Metadata,
		},
		USD: usd,
	}
}

// admit returns the reason why a key may not make a call, whatever it has spent, or nil. A key that was revoked is nil.
func admit(key *Key, call agx.Call) error {
	if key == nil {
		return refusal(agx.KindPermission, "the API key was revoked")
	}
	if !key.AllowsThrough(call.Pool, call.Provider, call.Model) {
		return refusal(agx.KindPermission, "%s", caller.NotAllowed(call.Pool, call.Model))
	}
	if len(key.capped()) == 0 || call.Info.StatesCost {
		return nil
	}

	if call.Info.Price == nil {
		return refusal(agx.KindPermission,
			"%[1]s has no price, and this API key has a spend cap; the operator can set models.%[1]s.price in agx.yaml",
			entryName(call.Target))
	}
	if tier := call.Request.ServiceTier; !tierIsPriced(call.Info.Price, tier) {
		return refusal(agx.KindPermission, "the tier %s has no price, and this API key has a spend cap", tier)
	}
	return nil
}

// entryName returns the name under which agx.yaml gives a model its price. On a cloud, that has a prefix.
func entryName(target agx.Target) string {
	if cloud := target.Info.Provider; slices.Contains(modelrules.Clouds, cloud) {
		return cloud + ":" + target.Model
	}
	return target.Model
}

// MayCall reports whether the key's list of models allows a target, and any cap of its can be kept there.
func (k *Key) MayCall(target agx.Target) bool {
	return admit(k, agx.Call{Target: target, Request: &agx.Request{}}) == nil
}

// standardTiers are the providers' names for the service tier that has the listed price.
var standardTiers = []string{"", "auto", "default", "standard", "standard_only"}

func tierIsPriced(price *agx.Price, tier string) bool {
	_, listed := price.Tiers[tier]
	return listed || slices.Contains(standardTiers, tier)
}

func refusal(kind agx.ErrorKind, format string, args ...any) *agx.Error {
	return &agx.Error{Kind: kind, Code: Code, Message: fmt.Sprintf(format, args...)}
}

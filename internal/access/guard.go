package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

type keyID struct{}

// WithKeyID puts the calls made with a context under a key's limits. An empty id sets none.
func WithKeyID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, keyID{}, id)
}

// KeyID returns the id from WithKeyID.
func KeyID(ctx context.Context) string {
	id, _ := ctx.Value(keyID{}).(string)
	return id
}

// Allows reports whether the key's model list has a model, with or without its provider. An entry may hold *.
func (k *Key) Allows(provider, model string) bool {
	return len(k.Models) == 0 || slices.ContainsFunc(k.Models, func(pattern string) bool {
		return matches(pattern, model) || matches(pattern, provider+":"+model)
	})
}

// matches lets * stand for any text. In path.Match it stops at the slash of a name such as meta/llama.
func matches(pattern, name string) bool {
	pieces := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, pieces[0])
	if len(pieces) == 1 || !ok {
		return ok && rest == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, rest, ok = strings.Cut(rest, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// Guard checks every call to a provider, so that no alias, fallback or agent gets round a key's limits.
func Guard(db *storage.DB) agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		id := KeyID(ctx)
		if id == "" {
			return next(ctx)
		}
		// The key is read second, so that a call which ends meanwhile is in one of the two sums.
		others, release := underWay.reserve(id, forecast(call))
		defer release()
		key, err := Find(ctx, db, id)
		if err != nil {
			return nil, &agx.Error{Kind: agx.KindStore, Message: err.Error(), Err: err}
		}
		if err := key.admit(call, others); err != nil {
			return nil, err
		}
		res, err := next(ctx)
		if !key.CapUSD.IsZero() {
			charge(ctx, db, id, spend(call, res, err))
		}
		return res, err
	}}
}

// Code marks the errors of a key's own limits, to tell them from a provider's.
const Code = "api_key_limit"

func (k *Key) admit(call agx.Call, reserved agx.USD) error {
	refuse := func(kind agx.ErrorKind, format string, args ...any) error {
		return &agx.Error{Kind: kind, Code: Code, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case k == nil:
		return refuse(agx.KindPermission, "the API key was revoked")
	case !k.Allows(call.Provider, call.Model):
		return refuse(agx.KindPermission, "this API key may not use %s", call.Model)
	case k.CapUSD.IsZero():
		return nil
	case call.Info.Price == nil:
		return refuse(agx.KindPermission, "%s has no price, and this API key has a spend cap", call.Model)
	case k.SpentUSD.Compare(k.CapUSD) >= 0:
		return refuse(agx.KindQuota, "this API key has spent its cap of $%s", k.CapUSD)
	case k.SpentUSD.Add(reserved).Compare(k.CapUSD) >= 0:
		// Not a rate limit, which would hold back every caller of a throttled provider.
		return &agx.Error{Kind: agx.KindQuota, Code: Code, Retryable: true, Message: "calls under way may use up the rest of this API key's cap"}
	}
	switch tier := call.Request.ServiceTier; tier {
	case "", "auto", "default", "standard", "standard_only":
	default:
		if _, priced := call.Info.Price.Tiers[tier]; !priced {
			return refuse(agx.KindPermission, "the tier %s has no price, and this API key has a spend cap", tier)
		}
	}
	return nil
}

package access

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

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
		bare, _ := path.Match(pattern, model) // a bad pattern matches nothing
		prefixed, _ := path.Match(pattern, provider+":"+model)
		return bare || prefixed
	})
}

// Guard checks every call to a provider, so that no alias, fallback or agent gets round a key's limits.
func Guard(db *storage.DB) agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		id := KeyID(ctx)
		if id == "" {
			return next(ctx)
		}
		key, err := Find(ctx, db, id)
		if err != nil {
			return nil, &agx.Error{Kind: agx.KindStore, Message: err.Error(), Err: err}
		}
		if err := key.admit(call); err != nil {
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

func (k *Key) admit(call agx.Call) error {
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

// spend is a call's cost. Where the provider reported none, as when the client
// hung up, it is estimated: otherwise leaving early would be a way round the cap.
func spend(call agx.Call, res *agx.Response, err error) agx.USD {
	if failure := agx.AsError(err); failure != nil {
		if res = failure.Partial; res == nil && failure.Kind == agx.KindCancelled {
			res = &agx.Response{}
		}
	}
	switch {
	case res == nil || res.Warned(agx.WarnSimulated):
		return agx.USD{}
	case res.Cost != nil && err == nil:
		return res.Cost.USD
	}
	usage, billing := res.Usage, res.Billing
	if usage.ServiceTier = ""; usage.PromptTokens() == 0 {
		usage.InputTokens = estimateTokens(call.Request.Messages)
	}
	if usage.OutputTokens = max(usage.OutputTokens, estimateTokens(res.Messages)); call.Request.File != nil {
		const bytesPerSecond = 4000 // of well-compressed speech
		billing.AudioSeconds = float64(len(call.Request.File.Data))/bytesPerSecond + 1
	}
	usd, _ := call.Info.Price.Cost(usage, billing) // 0 when even that is unknown
	return usd
}

func estimateTokens(messages []agx.Message) int {
	size := 0
	for _, m := range messages {
		for _, p := range m.Content {
			size += len(p.Text) + len(p.Arguments) + len(p.Output)
		}
	}
	return (size + 3) / 4
}

func charge(ctx context.Context, db *storage.DB, id string, usd agx.USD) {
	if usd.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	micros, picos := storage.SplitUSD(usd)
	// The reply is paid for and must be returned. With the store down, the next call is refused.
	_ = db.Write(ctx, func(tx *storage.Tx) error {
		tx.Exec("UPDATE agx_keys SET micros = micros + $2, picos = picos + $3 WHERE id = $1", id, micros, picos)
		return nil
	})
}

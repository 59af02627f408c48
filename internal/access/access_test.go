package access

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestAllows(t *testing.T) {
	for pattern, want := range map[string]bool{
		"meta/llama-3": true, "*": true, "local:*": true, "*llama*": true, "local:m*/*-3": true,
		"": false, "meta/llama": false, "llama*": false, "other:*": false, "meta/llama-3*3": false, "meta/llama-?": false,
	} {
		if got := (&Key{Models: []string{pattern}}).Allows("local", "meta/llama-3"); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

// priced is a call at a dollar a token, whose prompt has ten.
func priced() agx.Call {
	rate := new(agx.Dollars(1e6))
	return agx.Call{
		Target:  agx.Target{Provider: "p", Model: "m", Info: agx.ModelInfo{Price: &agx.Price{Rates: agx.Rates{Input: rate, Output: rate}}}},
		Request: &agx.Request{Messages: []agx.Message{agx.User(strings.Repeat("x", 40))}, MaxTokens: 5},
	}
}

func TestSpend(t *testing.T) {
	embedding := priced()
	embedding.Request, embedding.Info.Price.Output = &agx.Request{Input: []string{"12345678"}}, nil
	left := func(partial *agx.Response) error { return &agx.Error{Kind: agx.KindCancelled, Partial: partial} }
	for name, c := range map[string]struct {
		call agx.Call
		res  *agx.Response
		err  error
		want float64
	}{
		"reported":          {priced(), &agx.Response{Cost: &agx.Cost{USD: agx.Dollars(3)}}, nil, 3},
		"refused":           {priced(), nil, agx.KindOverloaded, 0},
		"left at once":      {priced(), nil, left(nil), 10},
		"left half-way":     {priced(), nil, left(&agx.Response{Messages: []agx.Message{agx.User("12345678")}}), 12},
		"left an embedding": {embedding, nil, left(nil), 2},
		"no cache rate":     {priced(), &agx.Response{Usage: agx.Usage{CacheReadInputTokens: 7, OutputTokens: 1}}, nil, 8},
		"unlisted premium":  {priced(), &agx.Response{Usage: agx.Usage{InputTokens: 7}, Billing: agx.Billing{Premium: "fast"}}, nil, 7},
	} {
		if got := spend(c.call, c.res, c.err); got != agx.Dollars(c.want) {
			t.Errorf("%s: got $%s, want $%v", name, got, c.want)
		}
	}
}

func TestGuard(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		db := storage.Of(st)
		key, _, err := Create(t.Context(), db, Key{Owner: "acme", CapUSD: agx.Dollars(40)})
		check.NoError(t, err)
		ctx, admitted := WithKeyID(t.Context(), key.ID), 0
		var refusal error
		// Each call starts another before it ends.
		var nest func(context.Context) (*agx.Response, error)
		nest = func(ctx context.Context) (*agx.Response, error) { //nolint:unparam // the signature is the middleware's
			if admitted++; admitted < 10 {
				if _, err := Guard(db).Call(ctx, priced(), nest); err != nil {
					refusal = err
				}
			}
			return &agx.Response{Cost: &agx.Cost{USD: agx.Dollars(1.0000005)}}, nil
		}
		_, err = Guard(db).Call(ctx, priced(), nest)
		check.NoError(t, err)
		if admitted != 3 || !errors.Is(refusal, agx.KindQuota) || len(underWay.byKey) != 0 {
			t.Errorf("$15 calls under a cap of $40: %d admitted, then %v, leaving %v", admitted, refusal, underWay.byKey)
		}
		if found, err := Find(ctx, db, key.ID); err != nil || found.SpentUSD.String() != "3.0000015" {
			t.Errorf("spent: %+v, %v", found, err)
		}

		tiered := priced()
		tiered.Request.ServiceTier = "priority"
		if _, err := Guard(db).Call(ctx, tiered, nest); !errors.Is(err, agx.KindPermission) {
			t.Errorf("a tier with no price: %v", err)
		}
		check.NoError(t, Revoke(ctx, db, key.ID))
		if _, err := Guard(db).Call(ctx, priced(), nest); !errors.Is(err, agx.KindPermission) {
			t.Errorf("a revoked key: %v", err)
		}
	})
}

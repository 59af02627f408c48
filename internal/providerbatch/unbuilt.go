package providerbatch

import (
	"context"
	"iter"
	"time"

	"github.com/agx-framework/agx"
)

var errUnbuilt = &agx.Error{Kind: agx.KindUnsupported, Message: "no provider's batch API is supported"}

func limitsOf(API) Limits { return Limits{Requests: 50_000, Bytes: 200_000_000, Inputs: 50_000} }

func prepare(context.Context, *agx.Client, string, *agx.Request) (*Prepared, error) {
	return nil, errUnbuilt
}

func submit(context.Context, *agx.Client, Group, string, iter.Seq2[[]byte, error]) (Batch, error) {
	return Batch{}, errUnbuilt
}

func find(context.Context, *agx.Client, Group, string, time.Time) (*Batch, error) {
	return nil, errUnbuilt
}

func list(context.Context, *agx.Client, Group, time.Time) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) { yield(Batch{}, errUnbuilt) }
}

func poll(context.Context, *agx.Client, Group, string) (Batch, error) { return Batch{}, errUnbuilt }

func cancel(context.Context, *agx.Client, Group, string) (Batch, error) { return Batch{}, errUnbuilt }

func results(context.Context, *agx.Client, Group, string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) { yield(Result{}, errUnbuilt) }
}

func complete(context.Context, *agx.Client, Group, *agx.Request, Result) (*agx.Response, error) {
	return nil, errUnbuilt
}

package store

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/sent"
)

// Observe returns middleware that passes the record of each call to receive, and stores nothing. A call that is refused
// before anything is sent has no record.
//
// Receive runs as the call ends, on its goroutine and with its context, and the call does not return until it has. It
// must be safe for concurrent use, even within one request: under middleware that hedges, calls overlap, and one may
// end after the request has returned. The record's Response is the call's own, and must not be changed.
func Observe(receive func(context.Context, Call)) agx.Middleware {
	return agx.Middleware{Call: observer(receive).call}
}

type observer func(context.Context, Call)

func (receive observer) call(
	ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
) (*agx.Response, error) {
	started := time.Now()
	followed, cached := replycache.Follow(ctx)
	res, err := next(followed)

	record := describe(call, started, res, err)
	record.Key = access.KeyID(ctx)
	record.ReplyCacheKey = cached.KeyOf(call.Request)
	if record.Error == nil || !record.Error.BeforeSending() {
		receive(sent.WithFitted(ctx, call.Request), record)
	}
	return res, err
}

// describe returns the record of a call that has just ended.
func describe(call agx.Call, started time.Time, res *agx.Response, err error) Call {
	record := Call{
		ID:        ids.Ordered(),
		StartedAt: started.UTC().Truncate(time.Microsecond),
		LatencyMS: time.Since(started).Milliseconds(),
		Type:      call.Request.Type,
		Provider:  call.Provider,
		Address:   call.Info.Dialect.Address,
		Model:     call.Model,
		Metadata:  maps.Clone(call.Request.Metadata),
	}

	if err != nil {
		record.Status = agx.StatusFailed
		record.Error = agx.AsError(err)
		record.Response = record.Error.Partial
	} else if res != nil {
		record.Status = res.Object.Status
		record.Response = res
	}

	if arrived := record.Response; arrived != nil {
		record.Usage = arrived.Usage
		record.Cost = arrived.Cost
		record.Simulated = arrived.Warned(agx.WarnSimulated)
		record.ReplyCacheHit = arrived.ReplyCacheHit
	}
	record.Simulated = record.Simulated || errors.Is(err, playback.ErrReplayed)
	return record
}

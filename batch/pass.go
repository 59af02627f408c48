package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A provider that is down, or a key that is refused, would fail every line that is left. So after this many such
// failures in a row the pass stops, and takes them back. It is a variable so that tests need fewer lines.
var maxStreak = 100

// pass sends a batch's lines that have no result, in order and several at a time.
type pass struct {
	table  *table
	client *agx.Client
	// stopping ends when no more lines are to start. Those under way are let finish, since they will be paid for.
	stopping context.Context
	stop     context.CancelCauseFunc

	mu sync.Mutex
	// streak holds the latest lines to end, if all have failed for a reason that was not their own.
	streak []int
}

// streakError says that a pass has stopped at maxStreak.
type streakError struct{ last *agx.Error }

func newStreakError(last agx.Error) streakError {
	last.Message = fmt.Sprintf("%d lines in a row could not be sent, and are kept for later: %s", maxStreak, last.Message)
	return streakError{last: &last}
}

func (e streakError) Error() string { return e.last.Error() }
func (e streakError) Unwrap() error { return e.last }

// sendLines returns nil if every line has a result, and errHeldBack if the allowance has ended first.
func sendLines(ctx context.Context, t *table, client *agx.Client, allowed allowance) error {
	p := &pass{table: t, client: client}
	p.stopping, p.stop = context.WithCancelCause(allowed.stopping)
	defer p.stop(nil)

	concurrency, err := p.begin(ctx)
	if err != nil {
		return err
	}
	if !allowed.usd.IsZero() {
		spent, err := t.totals(ctx)
		if err != nil {
			return err
		}
		p.client = client.With(agx.Middleware{Call: newBudget(p.stopping, allowed.usd, spent).call})
	}

	p.sendAll(ctx, concurrency)
	err = p.finish(ctx)
	if err != nil && allowed.stopping.Err() != nil {
		return errHeldBack
	}
	return err
}

// begin notes that a pass is under way, and accounts for one that a crash has cut.
func (p *pass) begin(ctx context.Context) (concurrency int, err error) {
	rec, err := p.table.record(ctx)
	if err != nil {
		return 0, err
	}
	cut, err := p.cutCalls(ctx, rec.InFlight)
	if err != nil {
		return 0, err
	}
	return rec.Concurrency, p.table.change(ctx, func(tx *storage.Tx, stored *record) error {
		p.table.addCalls(tx, cut)
		stored.InFlight = rec.Concurrency
		return nil
	})
}

// cutCalls returns an unpriced call for each line that a crash may have cut. Lines are started in order, so those are
// the first that have no result, and none needs a write before it is sent.
func (p *pass) cutCalls(ctx context.Context, inFlight int) ([]storage.Call, error) {
	if inFlight == 0 {
		return nil, nil
	}
	totals, err := p.table.totals(ctx)
	if err != nil {
		return nil, err
	}
	var calls []storage.Call
	for line, err := range p.unsent(ctx) {
		if err != nil || len(calls) == inFlight {
			return calls, err
		}
		target, _ := p.client.Resolve(line.Request.Get("model").Text()) // it is only for the record
		calls = append(calls, p.table.callRow(line.Number, store.Call{
			ID:        ids.Ordered(),
			StartedAt: storage.Time(storage.Now()),
			Provider:  target.Provider,
			Model:     target.Model,
			Status:    agx.StatusFailed,
			Simulated: totals.Simulated > 0,
			Key:       access.KeyID(ctx),
			Error:     &agx.Error{Kind: agx.KindCancelled, Message: "the process ended or fell silent during the call"},
		}))
	}
	return calls, nil
}

// unsent yields the lines that have no result, in the order in which they are sent.
func (p *pass) unsent(ctx context.Context) iter.Seq2[storage.BatchLine, error] {
	return func(yield func(storage.BatchLine, error) bool) {
		for _, state := range []storage.LineState{storage.LinePending, storage.LineDeferred} {
			for line, err := range p.table.lines(ctx, storage.LineFilter{State: state, Requests: true}) {
				if !yield(line, err) || err != nil {
					return
				}
			}
		}
	}
}

// sendAll sends lines until the pass is stopped.
func (p *pass) sendAll(ctx context.Context, concurrency int) {
	var senders errgroup.Group
	senders.SetLimit(concurrency)
	for line, err := range p.unsent(ctx) {
		if err != nil {
			p.stop(err)
		}
		if p.stopping.Err() != nil {
			break
		}
		senders.Go(func() error {
			if err := p.send(ctx, line); err != nil {
				p.stop(err)
			}
			return nil
		})
	}
	_ = senders.Wait() // a failure is the cause of p.stopping
}

// send makes a line's request, and stores what came of it together with its calls.
func (p *pass) send(ctx context.Context, line storage.BatchLine) error {
	if p.stopping.Err() != nil { // it may have waited long for its turn
		return nil
	}
	requestCtx, log := p.table.logCalls(ctx, line.Number)
	started := time.Now()
	res, err := p.request(requestCtx, line)
	result := outcome{line: line.Number, response: res, failure: agx.AsError(err), latency: time.Since(started)}
	calls := log.close()

	wasCut := err != nil && (ctx.Err() != nil || errors.Is(err, errHeldBack))
	row := result.row()
	err = p.table.db.WritePatiently(ctx, storePatience, func(tx *storage.Tx) error {
		if !wasCut {
			p.table.end(tx, row)
		}
		p.table.addCalls(tx, calls)
		return nil
	})
	switch {
	case err != nil:
		p.table.db.KeepSpend(p.table.conversation.Owner, calls)
		return err
	case wasCut:
		return errHeldBack
	case line.State == storage.LineDeferred && result.failure != nil && !result.failure.Retryable:
		return nil // it has had its second chance, or a key that nobody has would keep the batch from ending
	}
	return p.countInStreak(result)
}

// request turns a panic of middleware or of a provider into the line's failure. On this goroutine it would end the
// process, and then the next to take the batch up.
func (p *pass) request(ctx context.Context, line storage.BatchLine) (res *agx.Response, err error) {
	defer recoverInto(&err)
	req, err := decodeRequest(line.Request)
	if err != nil {
		return nil, err
	}
	return p.client.Do(ctx, req)
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

func (p *pass) countInStreak(result outcome) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case isNotItsFault(result.failure):
		p.streak = append(p.streak, result.line)
	case len(p.streak) < maxStreak:
		p.streak = nil
	}
	if len(p.streak) == maxStreak && result.failure != nil {
		return newStreakError(*result.failure)
	}
	return nil
}

// isNotItsFault reports whether a failure would have met any request to the same provider. It may be nil.
func isNotItsFault(failure *agx.Error) bool {
	if failure == nil || failure.Code == codeUnpriced {
		return false
	}
	switch failure.Kind {
	case agx.KindMissingKey, agx.KindAuthentication, agx.KindQuota, agx.KindStore:
		return true
	}
	return failure.Retryable
}

// finish returns why the pass has stopped short, if it has.
func (p *pass) finish(ctx context.Context) error {
	cause := context.Cause(p.stopping)
	err := p.table.change(ctx, func(tx *storage.Tx, rec *record) error {
		if _, isStreak := errors.AsType[streakError](cause); isStreak {
			tx.DeferLines(p.table.conversation, p.streak)
		}
		rec.InFlight = 0
		return nil
	})
	if err != nil {
		return err
	}
	return cause
}

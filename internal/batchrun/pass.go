package batchrun

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// MaxStreak is how many lines in a row may fail for a reason that is not their own. A provider that is down, or a key
// that is refused, would fail all that are left, so the pass then stops, and takes those failures back. It is a
// variable so that tests need fewer lines.
var MaxStreak = 100

// Pass does the lines of a table that have no result, in order and several at a time.
type Pass struct {
	Steps Steps
	Table *Table
	// Client comes from [ClientFor].
	Client  *agx.Client
	Allowed flow.Allowance
	// Do works on one line, and returns it with its result. It also returns the failure that this result tells of, or
	// nil. After ErrHeldBack, or any failure once ctx has ended, the line stays as it was.
	Do func(ctx context.Context, s *Sender, line storage.BatchLine) (storage.BatchLine, error)
	// StopsAt, if it is set, picks the failures that are no line's result, and end the pass.
	StopsAt func(*agx.Error) bool
	// Last, unless it is 0, is the number of the last line that it does.
	Last int
	// OnEnd, if it is set, is called once a line's result is stored, on that line's goroutine.
	OnEnd func()
}

// pass is a Pass that is under way.
type pass struct {
	Pass
	// budget is nil if there is no limit.
	budget *budget
	// stopping ends when no more lines are to start. Those under way are let finish, since they will be paid for.
	stopping context.Context
	stop     context.CancelCauseFunc

	mu sync.Mutex
	// streak holds the latest lines to end, if all have failed for a reason that was not their own.
	streak []int
}

// streakError says that a pass has stopped at MaxStreak.
type streakError struct{ last *agx.Error }

func newStreakError(last agx.Error) streakError {
	last.Message = fmt.Sprintf("%d lines in a row could not be sent, and are kept for later: %s", MaxStreak, last.Message)
	return streakError{last: &last}
}

func (e streakError) Error() string { return e.last.Error() }
func (e streakError) Unwrap() error { return e.last }

// Run returns nil if every line has a result, and ErrHeldBack if the allowance has ended first.
func (plan Pass) Run(ctx context.Context) error {
	p := &pass{Pass: plan}
	p.stopping, p.stop = context.WithCancelCause(p.Allowed.Stopping)
	defer p.stop(nil)

	concurrency, err := p.begin(ctx)
	if err != nil {
		return err
	}
	if !p.Allowed.USD.IsZero() {
		spent, err := p.Steps.Spent(ctx, p.Table)
		if err != nil {
			return err
		}
		p.budget = newBudget(p.stopping, p.Allowed.USD, spent)
	}

	p.sendAll(ctx, concurrency)
	err = p.finish(ctx)
	if err != nil && p.Allowed.Stopping.Err() != nil {
		return ErrHeldBack
	}
	return err
}

// begin notes that a pass is under way, and accounts for one that a crash has cut.
func (p *pass) begin(ctx context.Context) (concurrency int, err error) {
	pace, err := ReadRecord[Pace](ctx, p.Table)
	if err != nil {
		return 0, err
	}
	cut, err := p.cutCalls(ctx, pace.InFlight)
	if err != nil {
		return 0, err
	}
	return pace.Concurrency, Change(ctx, p.Table, func(tx *storage.Tx, stored *anyRecord) error {
		p.Table.AddCalls(tx, cut)
		stored.pace.InFlight = pace.Concurrency
		return nil
	})
}

// KeepsOwnCalls is a key in the request of a line whose work stores its calls itself, and so accounts for those that a
// crash cuts. Any other line has its model under "model".
const KeepsOwnCalls = "keeps_own_calls"

// cutCalls returns an unpriced call for each line that a crash may have cut. Lines are started in order, so those are
// the first that have no result, and none needs a write before it is sent.
func (p *pass) cutCalls(ctx context.Context, inFlight int) ([]storage.Call, error) {
	if inFlight == 0 {
		return nil, nil
	}
	totals, err := p.Table.Totals(ctx)
	if err != nil {
		return nil, err
	}
	var calls []storage.Call
	for line, err := range p.unsent(ctx) {
		if err != nil || inFlight == 0 {
			return calls, err
		}
		inFlight--
		if line.Request.Get(KeepsOwnCalls) != nil {
			continue
		}
		target, _ := p.Client.Resolve(line.Request.Get("model").Text()) // it is only for the record
		calls = append(calls, p.Table.callRow(line.Number, store.Call{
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
			for line, err := range p.Table.Lines(ctx, storage.LineFilter{State: state, Requests: true}) {
				if p.Last > 0 && line.Number > p.Last {
					break
				}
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

// send does a line, and stores what came of it together with its calls.
func (p *pass) send(ctx context.Context, line storage.BatchLine) error {
	if p.stopping.Err() != nil { // it may have waited long for its turn
		return nil
	}
	sender := &Sender{client: p.Client, budget: p.budget, log: p.Table.NewCallLog(line.Number)}
	ended, err := p.Do(ctx, sender, line)
	calls := sender.log.Close()
	failure := agx.AsError(err)

	wasCut := err != nil && (ctx.Err() != nil || errors.Is(err, ErrHeldBack))
	stopsAll := failure != nil && p.StopsAt != nil && p.StopsAt(failure)
	err = p.Table.Write(ctx, func(tx *storage.Tx) error {
		if !wasCut && !stopsAll {
			p.Table.End(tx, ended)
		}
		p.Table.AddCalls(tx, calls)
		return nil
	})
	if err != nil {
		p.Table.DB.KeepSpend(p.Table.Conversation.Owner, calls)
		return err
	}
	if wasCut {
		return ErrHeldBack
	}
	if stopsAll {
		return failure
	}

	if p.OnEnd != nil {
		p.OnEnd()
	}
	if line.State == storage.LineDeferred && failure != nil && !failure.Retryable {
		return nil // it has had its second chance, or a key that nobody has would keep the run from ending
	}
	return p.countInStreak(line.Number, failure)
}

// RecoverInto is deferred, and turns a panic into an error.
func RecoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

func (p *pass) countInStreak(line int, failure *agx.Error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case IsNotItsFault(failure):
		p.streak = append(p.streak, line)
	case len(p.streak) < MaxStreak:
		p.streak = nil
	}
	if len(p.streak) == MaxStreak && failure != nil {
		return newStreakError(*failure)
	}
	return nil
}

// IsNotItsFault reports whether a failure would have met any request to the same provider. It may be nil.
func IsNotItsFault(failure *agx.Error) bool {
	if failure == nil || failure.Code == CodeUnpriced {
		return false
	}
	switch failure.Kind {
	case agx.KindMissingKey, agx.KindAuthentication, agx.KindQuota, agx.KindStore:
		return true
	}
	return failure.Retryable
}

// SaysNothingOfModel reports whether a failure lies in the way to a model, and not in what that made of its request. It
// may be nil.
func SaysNothingOfModel(failure *agx.Error) bool {
	if failure == nil {
		return false
	}
	switch failure.Kind {
	case agx.KindBadOutput, agx.KindRefused, agx.KindTruncated: // some of these are retryable
		return false
	case agx.KindPermission, agx.KindNetwork, agx.KindTimeout, agx.KindCutStream:
		return true
	}
	return IsNotItsFault(failure) || failure.Code == playback.CodeMiss
}

// finish returns why the pass has stopped short, if it has.
func (p *pass) finish(ctx context.Context) error {
	cause := context.Cause(p.stopping)
	err := Change(ctx, p.Table, func(tx *storage.Tx, rec *anyRecord) error {
		if _, isStreak := errors.AsType[streakError](cause); isStreak {
			tx.DeferLines(p.Table.Conversation, p.streak)
		}
		rec.pace.InFlight = 0
		return nil
	})
	if err != nil {
		return err
	}
	return cause
}

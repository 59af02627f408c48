package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// A provider is polled soon at first, and then less and less often. A day takes about 300 polls.
const (
	lastPollInterval = 5 * time.Minute
	// maxFailedPolls is how many polls in a row may fail transiently before the run does.
	maxFailedPolls = 10
)

// firstPollInterval is a variable so that tests need not wait.
var firstPollInterval = 500 * time.Millisecond

func pollInterval(earlierPolls int) time.Duration {
	interval := firstPollInterval
	for range earlierPolls {
		interval = min(interval+interval/2, lastPollInterval)
	}
	return interval
}

// carryOut is the workflow. Its input is only a title. Stored runs have its steps' names, so those cannot change.
func (r *Runner) carryOut(w *workflow.Run, _ string) (string, error) {
	found, err := step(r, w, "send", func(ctx context.Context, t *table, allowed allowance) (standing, error) {
		rec, err := t.record(ctx)
		if err != nil || rec.ProviderBatch {
			return standing{}, err
		}
		return standing{Done: true}, sendLines(ctx, t, r.client, allowed)
	})
	if err == nil && !found.Done {
		err = r.pollUntilDone(w)
	}
	return "Every line has a result.", err
}

func (r *Runner) pollUntilDone(w *workflow.Run) error {
	failures := 0
	for polls := 0; ; polls++ {
		mayFail := failures < maxFailedPolls
		poll := func(ctx context.Context, t *table, allowed allowance) (standing, error) {
			c := &courier{table: t, client: r.client, allowed: allowed}
			found, err := c.advance(ctx)
			if err == nil {
				return found, c.noteFailure(ctx, "")
			}
			if mayFail && agx.AsError(err).Retryable {
				return standing{Failure: err.Error()}, c.noteFailure(ctx, err.Error())
			}
			return found, err
		}
		found, err := step(r, w, fmt.Sprint("poll-", polls+1), poll)
		if err != nil || found.Done {
			return err
		}

		failures++
		if found.Failure == "" {
			failures = 0
		}
		if found.InDoubt {
			// The answer only wakes the run. What a person has found out is in the record, where Resume has checked it.
			_, _ = workflow.Await[string](w, fmt.Sprint("was-it-submitted-", polls+1), 0)
			continue
		}
		if err := workflow.Sleep(w, fmt.Sprint("wait-", polls+1), pollInterval(polls)); err != nil {
			return err
		}
	}
}

// step takes a step that works on the batch's lines.
func step[T any](
	r *Runner, w *workflow.Run, name string, work func(context.Context, *table, allowance) (T, error),
) (T, error) {
	attempt := func(ctx context.Context) (result T, err error) {
		allowed := flow.AllowanceFrom(ctx)
		t, err := findTable(ctx, r.store().As(w.Owner()), w.ID())
		if err != nil {
			return result, r.keepResumable(err, allowed, allowed.Spent)
		}
		result, err = work(ctx, t, allowance{usd: allowed.USD, stopping: allowed.Stopping})

		// The ledger has all that the batch has spent, also under an attempt that a crash has cut.
		totals, readErr := t.totals(context.WithoutCancel(ctx))
		flow.Charge(ctx, beyond(totals, allowed.Spent))
		return result, r.keepResumable(cmp.Or(err, readErr), allowed, totals)
	}
	return workflow.Step(w, name, attempt, flow.Resumable)
}

// keepResumable returns a step's error in a form that is not stored as its outcome.
func (r *Runner) keepResumable(err error, allowed flow.Allowance, spent store.Totals) error {
	isSpent := !allowed.USD.IsZero() && costOf(spent).Compare(allowed.USD) >= 0
	switch {
	case err == nil || allowed.Stopping.Err() != nil || isSpent: // the run knows these for no failure of the step's
		return err
	case errors.Is(err, errHeldBack):
		return fatalError{errors.New("with the calls whose cost is not known, the batch may have reached its dollar limit")}
	case !isRequestsFailure(err) && r.db().IsOutage(err): // a managed batch waits that out too
		return fatalError{errs.Store(err)}
	}
	return fatalError{err}
}

// isRequestsFailure tells a provider's broken connection from the database's.
func isRequestsFailure(err error) bool {
	_, is := errors.AsType[*agx.Error](err)
	return is
}

// fatalError is agent.ErrFatal in the words of its cause alone.
type fatalError struct{ error }

func (fatalError) Is(target error) bool { return target == agent.ErrFatal }
func (e fatalError) Unwrap() error      { return e.error }

// beyond returns by how much totals exceed earlier ones.
func beyond(now, earlier store.Totals) store.Totals {
	return store.Totals{
		Calls:                    max(now.Calls-earlier.Calls, 0),
		Failed:                   max(now.Failed-earlier.Failed, 0),
		Unpriced:                 max(now.Unpriced-earlier.Unpriced, 0),
		Simulated:                max(now.Simulated-earlier.Simulated, 0),
		InputTokens:              max(now.InputTokens-earlier.InputTokens, 0),
		CacheCreationInputTokens: max(now.CacheCreationInputTokens-earlier.CacheCreationInputTokens, 0),
		CacheReadInputTokens:     max(now.CacheReadInputTokens-earlier.CacheReadInputTokens, 0),
		OutputTokens:             max(now.OutputTokens-earlier.OutputTokens, 0),
		ReasoningOutputTokens:    max(now.ReasoningOutputTokens-earlier.ReasoningOutputTokens, 0),
		USD:                      dollarsBeyond(now.USD, earlier.USD),
		SimulatedUSD:             dollarsBeyond(now.SimulatedUSD, earlier.SimulatedUSD),
	}
}

func dollarsBeyond(now, earlier agx.USD) agx.USD {
	const places = 12
	a, _ := new(big.Rat).SetString(now.String()) // an amount is always written as a number
	b, _ := new(big.Rat).SetString(earlier.String())
	difference, _ := agx.ParseUSD(a.Sub(a, b).FloatString(places)) // a negative one gives zero
	return difference
}

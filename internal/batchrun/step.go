package batchrun

import (
	"cmp"
	"context"
	"errors"
	"math/big"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// Steps takes the steps of one run that work on its lines.
type Steps struct {
	Run   *workflow.Run
	Store *store.Store
	Team  string
	// SpentElsewhere, if it is set, adds up the calls that the lines' work has stored itself.
	SpentElsewhere func(context.Context, *Table) (store.Totals, error)
}

// Spent adds up all that the lines have spent, also under an attempt that a crash has cut.
func (s Steps) Spent(ctx context.Context, t *Table) (store.Totals, error) {
	totals, err := t.Totals(ctx)
	if err != nil || s.SpentElsewhere == nil {
		return totals, err
	}
	elsewhere, err := s.SpentElsewhere(ctx, t)
	return totals.Add(elsewhere), err
}

// Step takes one. An error of its work is not its outcome: the run stops or fails, and takes the step again when it is
// resumed.
func Step[T any](s Steps, name string, work func(context.Context, *Table, flow.Allowance) (T, error)) (T, error) {
	db := storage.Of(s.Store)
	attempt := func(ctx context.Context) (result T, err error) {
		allowed := flow.AllowanceFrom(ctx)
		t, err := Find(ctx, s.Store.As(s.Run.Owner()), s.Team, s.Run.ID())
		if err != nil {
			return result, keepResumable(db, err, allowed, allowed.Spent)
		}
		result, err = work(ctx, t, allowed)

		totals, readErr := s.Spent(context.WithoutCancel(ctx), t)
		flow.Charge(ctx, beyond(totals, allowed.Spent))
		return result, keepResumable(db, cmp.Or(err, readErr), allowed, totals)
	}
	return workflow.Step(s.Run, name, attempt, flow.Resumable)
}

// keepResumable returns a step's error in a form that is not stored as its outcome.
func keepResumable(db *storage.DB, err error, allowed flow.Allowance, spent store.Totals) error {
	isSpent := !allowed.USD.IsZero() && CostOf(spent).Compare(allowed.USD) >= 0
	switch {
	case err == nil || allowed.Stopping.Err() != nil || isSpent: // the run knows these for no failure of the step's
		return err
	case errors.Is(err, ErrHeldBack):
		return fatalError{errors.New("with the calls whose cost is not known, the dollar limit may have been reached")}
	case !isRequestsFailure(err) && db.IsOutage(err): // a managed run waits that out too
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

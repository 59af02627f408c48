package flow

import (
	"context"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// Resumable is the option for a long step that keeps its own record of how far it has come, as a batch's pass over its
// lines does. It has no time limit, and is run again however often it is cut. If it returns an error once its
// [Allowance] is Stopping or is spent, it has no outcome, and goes on when the run does. An *agx.Error that it returns
// together with agent.ErrFatal fails or delays the run as a model's request would.
func Resumable(step *Step) {
	const century = 100 * 365 * 24 * time.Hour
	step.Resumable = true
	step.Repeatable = true
	step.Timeout = century
}

// Allowance is what a step that makes and stores its own calls must keep to.
type Allowance struct {
	// USD is the run's limit, or zero for none.
	USD agx.USD
	// Spent is the run's totals when the attempt began. They lack what an attempt that was cut had charged.
	Spent store.Totals
	// Stopping ends when the process is leaving the run, or that is cancelled or out of time.
	// The step's own context lasts for the runner's Grace after that.
	Stopping context.Context
}

// Account holds an attempt's allowance, and what it has charged. It is safe for concurrent use.
type Account struct {
	Allowance

	mu      sync.Mutex
	charged store.Totals
}

type accountKey struct{}

// WithAccount returns the context for a step's function.
func WithAccount(ctx context.Context, account *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, account)
}

// AllowanceFrom takes the context of a step that is Resumable.
func AllowanceFrom(ctx context.Context) Allowance {
	return ctx.Value(accountKey{}).(*Account).Allowance
}

// Charge takes the context of a step that is Resumable, and adds calls that the step has stored to the run's totals.
// That becomes durable when the step returns.
func Charge(ctx context.Context, totals store.Totals) {
	account := ctx.Value(accountKey{}).(*Account)
	account.mu.Lock()
	defer account.mu.Unlock()
	account.charged = account.charged.Add(totals)
}

// Charged returns the sum of all charges.
func (a *Account) Charged() store.Totals {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.charged
}

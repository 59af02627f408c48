package batchrun

import (
	"context"
	"errors"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/store"
)

// ErrHeldBack is the cause of a call's refusal that says nothing of its line, which stays pending.
var ErrHeldBack = errors.New("the run is stopping, or has reached its dollar limit")

// budget holds a pass to a limit in dollars. Each call in flight counts with the most that it is expected to cost, and
// another starts only while the sum is under the limit. So the limit is passed by one call at most, whatever the
// concurrency, and calls are made one at a time as it comes near.
type budget struct {
	limit agx.USD
	// stopping ends when no more calls are to start.
	stopping context.Context

	mu sync.Mutex
	// changed is signalled when a call ends, or leaves the queue.
	changed  *sync.Cond
	spent    agx.USD
	reserved map[*agx.USD]bool
	// Calls wait in the order that they came, or later lines could use up the limit ahead of earlier ones. Arrived
	// counts those that have joined the queue, and left those that are out of it.
	arrived, left int
}

func newBudget(stopping context.Context, limit agx.USD, spent store.Totals) *budget {
	b := &budget{limit: limit, stopping: stopping, spent: CostOf(spent), reserved: map[*agx.USD]bool{}}
	b.changed = sync.NewCond(&b.mu)
	return b
}

// CostOf counts simulated calls too, so that a limit can be tried out.
func CostOf(totals store.Totals) agx.USD { return totals.USD.Add(totals.SimulatedUSD) }

// CodeUnpriced marks the refusal of a request whose cost is not known.
const CodeUnpriced = "unpriced"

// Unpriced returns that refusal.
func Unpriced(model string) *agx.Error {
	message := "the cost of this request to " + model + " is not known, so the dollar limit cannot hold"
	return &agx.Error{Kind: agx.KindQuota, Code: CodeUnpriced, Message: message}
}

// call is the budget's middleware. A call that must finish is counted, but neither waits nor is held back.
func (b *budget) call(
	ctx context.Context, call agx.Call, mustFinish bool, next func(context.Context) (*agx.Response, error),
) (res *agx.Response, err error) {
	if call.Info.Price == nil && !call.Info.StatesCost {
		return nil, Unpriced(call.Model)
	}
	forecast := new(access.Forecast(call))
	reserve := b.reserve
	if mustFinish {
		reserve = b.reserveAnyway
	}
	admitted := reserve(forecast)
	if !admitted {
		// This kind tells the middleware outside that nothing was sent, and the client to try no fallback.
		return nil, &agx.Error{Kind: agx.KindInvalidInput, Message: ErrHeldBack.Error(), Err: ErrHeldBack}
	}
	defer func() { b.settle(forecast, chargeFor(res, agx.AsError(err), *forecast)) }()
	return next(ctx)
}

// reserve waits until the calls in flight leave room, and reports false if they have left none.
func (b *budget) reserve(forecast *agx.USD) (admitted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	place := b.arrived
	b.arrived++
	for b.left < place {
		b.changed.Wait()
	}
	defer b.leaveQueue()

	for b.stopping.Err() == nil {
		committed := b.spent
		for other := range b.reserved {
			committed = committed.Add(*other)
		}
		if committed.Compare(b.limit) < 0 {
			b.reserved[forecast] = true
			return true
		}
		if len(b.reserved) == 0 {
			return false
		}
		b.changed.Wait()
	}
	return false
}

func (b *budget) reserveAnyway(forecast *agx.USD) (admitted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved[forecast] = true
	return true
}

func (b *budget) isSpent() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent.Compare(b.limit) >= 0
}

// leaveQueue is called with the lock held.
func (b *budget) leaveQueue() {
	b.left++
	b.changed.Broadcast()
}

func (b *budget) settle(forecast *agx.USD, cost agx.USD) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.reserved, forecast)
	b.spent = b.spent.Add(cost)
	b.changed.Broadcast()
}

// chargeFor returns a call's cost, or its forecast if it has one that is not known.
func chargeFor(res *agx.Response, failure *agx.Error, forecast agx.USD) agx.USD {
	if failure != nil {
		res = failure.Partial
	}
	switch {
	case res != nil && res.Cost != nil:
		return res.Cost.USD
	case res != nil || (failure != nil && access.WasCut(failure)):
		return forecast
	}
	return agx.USD{}
}

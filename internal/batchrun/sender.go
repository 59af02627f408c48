package batchrun

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// ClientFor returns the client that a pass needs: one that keeps to an API key's limits, and tells a [CallLog] of its
// calls.
func ClientFor(client *agx.Client, st *store.Store) *agx.Client {
	return client.With(access.RunGuard(storage.Of(st)), store.Observe(collectCall))
}

// Sender makes the calls of one line, within the budget of its pass.
type Sender struct {
	client *agx.Client
	// budget is nil if there is no limit.
	budget *budget
	log    *CallLog
	// isHeldBack says that the budget has refused one of its calls for now.
	isHeldBack atomic.Bool
}

// Do sends a request, whose calls are stored with the line's result. It turns a panic of middleware or of a provider
// into an error. On a pass's goroutine that would end the process, and then the next to take the run up.
func (s *Sender) Do(ctx context.Context, req *agx.Request) (res *agx.Response, err error) {
	defer RecoverInto(&err)
	return s.Limit(s.client, nil).Do(s.log.Attach(ctx), req)
}

// Spent adds up the calls that Do has made, and how long they took. That leaves out the waits between them.
func (s *Sender) Spent() (store.Totals, time.Duration) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.totals, s.log.latency
}

// Limit holds another client to the budget, for work that stores its calls itself. MustFinish, unless it is nil, picks
// by their contexts the calls that are only counted.
func (s *Sender) Limit(client *agx.Client, mustFinish func(context.Context) bool) *agx.Client {
	if s.budget == nil {
		return client
	}
	limit := func(
		ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
	) (*agx.Response, error) {
		res, err := s.budget.call(ctx, call, mustFinish != nil && mustFinish(ctx), next)
		if errors.Is(err, ErrHeldBack) {
			s.isHeldBack.Store(true)
		}
		return res, err
	}
	return client.With(agx.Middleware{Call: limit})
}

// IsSpent reports whether the calls that have ended have reached the limit.
func (s *Sender) IsSpent() bool { return s.budget != nil && s.budget.isSpent() }

// IsHeldBack reports whether the budget has refused a call of the line's, which a higher limit would let through.
func (s *Sender) IsHeldBack() bool { return s.isHeldBack.Load() }

// CallLog collects the calls to providers that one line makes, so that they are stored with its result. The client's
// middleware finds it in the context. Other middleware may make calls at once, or leave one running after it returns.
type CallLog struct {
	table *Table
	line  int

	mu      sync.Mutex
	calls   []storage.Call
	totals  store.Totals
	latency time.Duration
	closed  bool
}

type callLogKey struct{}

// NewCallLog returns an empty log for a line.
func (t *Table) NewCallLog(line int) *CallLog { return &CallLog{table: t, line: line} }

// Attach returns a context whose requests' calls go to the log.
func (l *CallLog) Attach(ctx context.Context) context.Context {
	return l.table.DB.MarkRecorded(context.WithValue(ctx, callLogKey{}, l))
}

// collectCall is what the client passes each call to.
func collectCall(ctx context.Context, call store.Call) {
	log, ok := ctx.Value(callLogKey{}).(*CallLog)
	if !ok {
		return
	}
	row := log.table.callRow(log.line, call)

	log.mu.Lock()
	defer log.mu.Unlock()
	if log.closed {
		log.table.DB.KeepSpend(log.table.Conversation.Owner, []storage.Call{row})
		return
	}
	log.calls = append(log.calls, row)
	log.totals = log.totals.Add(call.Totals())
	log.latency += max(time.Since(call.StartedAt), 0)
}

// Close returns the calls so far. Any that ends later goes only to the ledger.
func (l *CallLog) Close() []storage.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.calls
}

// callRow leaves out the response, which the line has.
func (t *Table) callRow(line int, call store.Call) storage.Call {
	totals := storage.Totals(call.Totals())
	call.Run = t.RunID
	call.Team = t.team
	call.Response = nil
	body, _ := call.MarshalJSON() // what is left cannot fail
	row := storage.NewCall(body, nil, totals)
	row.Line = line
	return row
}

package batch

import (
	"context"
	"sync"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// callLog collects the calls to providers that one line makes, so that they are stored with its result. The client's
// middleware finds it in the context. Other middleware may make calls at once, or leave one running after it returns.
type callLog struct {
	table *table
	line  int

	mu     sync.Mutex
	calls  []storage.Call
	closed bool
}

type callLogKey struct{}

// logCalls returns a context for a line's request.
func (t *table) logCalls(ctx context.Context, line int) (context.Context, *callLog) {
	log := &callLog{table: t, line: line}
	return t.db.MarkRecorded(context.WithValue(ctx, callLogKey{}, log)), log
}

// collectCall is what the Runner's client passes each call to.
func collectCall(ctx context.Context, call store.Call) {
	log, ok := ctx.Value(callLogKey{}).(*callLog)
	if !ok {
		return
	}
	row := log.table.callRow(log.line, call)

	log.mu.Lock()
	defer log.mu.Unlock()
	if log.closed {
		log.table.db.KeepSpend(log.table.conversation.Owner, []storage.Call{row})
		return
	}
	log.calls = append(log.calls, row)
}

// close returns the calls so far. Any that ends later goes only to the ledger.
func (l *callLog) close() []storage.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.calls
}

// callRow leaves out the response, which the line has.
func (t *table) callRow(line int, call store.Call) storage.Call {
	totals := storage.Totals(call.Totals())
	call.Run = t.runID
	call.Team = TeamName
	call.Response = nil
	body, _ := call.MarshalJSON() // what is left cannot fail
	row := storage.NewCall(body, nil, totals)
	row.Line = line
	return row
}

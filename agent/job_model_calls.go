package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// callLog collects the calls to providers that one step makes, so that they are stored with its entry. The client's
// middleware finds it in the context. Other middleware may make calls at once, or leave one running after it returns.
type callLog struct {
	driver *driver
	step   step

	mu    sync.Mutex
	calls []store.Call
	// closed says that the step has been reported.
	closed bool
}

type callLogKey struct{}

func (d *driver) newCallLog(s step) *callLog { return &callLog{driver: d, step: s} }

func (l *callLog) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, callLogKey{}, l)
}

// collectCall is what the Runner's client passes each call to.
func collectCall(ctx context.Context, call store.Call) {
	l, ok := ctx.Value(callLogKey{}).(*callLog)
	if !ok {
		return
	}
	call.Run = l.driver.runID
	call.Agent = l.step.member.name
	call.Position = l.step.position

	inTime := l.add(call)
	if !inTime {
		late := stamped(&entry{Agent: call.Agent})
		late.addCall(call)
		_ = l.driver.saveLate(context.Background(), late) // nobody is left to tell
	}
}

func (l *callLog) add(call store.Call) (inTime bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.calls = append(l.calls, call)
	}
	return !l.closed
}

// closeInto adds the calls so far to the step's entry.
func (l *callLog) closeInto(e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, call := range l.calls {
		e.addCall(call)
	}
}

// ofAnswer returns the usage of the one call that gave a response, and whether that call has a price. The response's
// own figures also count the calls that failed before it, and so would overstate the size of the agent's history.
func (l *callLog) ofAnswer(res *agx.Response) (usage agx.Usage, priced bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, call := range slices.Backward(l.calls) {
		if call.Error == nil && messageID(call.Response) == messageID(res) {
			return call.Usage, call.Cost != nil
		}
	}
	return res.Usage, res.Cost != nil // middleware made it
}

func messageID(res *agx.Response) string {
	if res == nil || len(res.Messages) == 0 {
		return ""
	}
	return res.Messages[0].ID
}

func (e *entry) addCall(call store.Call) {
	e.calls = append(e.calls, call)
	e.Totals = e.Totals.Add(call.Totals())
	e.Attempts = append(e.Attempts, Attempt{
		Provider:  call.Provider,
		Model:     call.Model,
		StartedAt: call.StartedAt,
		LatencyMS: call.LatencyMS,
		Error:     call.Error,
	})
}

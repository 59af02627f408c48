package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// callLog collects the calls to providers that one step makes, so that they are stored with its entry. The client's
// middleware finds it in the context. Other middleware may make calls at once, or leave one running after it returns.
type callLog struct {
	driver *driver
	step   step

	mu    sync.Mutex
	calls []store.Call
	// originals holds the response of each call as the client got it. The call has a copy,
	// since middleware that did not wait for it may still be changing the original while it is saved.
	originals []*agx.Response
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
	call.Team = l.driver.team.name()
	call.Agent = l.step.member.name
	call.Position = l.step.position

	inTime := l.add(call)
	if !inTime {
		late := stamped(&entry{Type: entryModelFailed, Agent: call.Agent})
		late.addCall(call)
		_ = l.driver.saveLate(context.Background(), late) // nobody is left to tell
	}
}

func (l *callLog) add(call store.Call) (inTime bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false
	}
	l.originals = append(l.originals, call.Response)
	if call.Response != nil {
		call.Response = new(*call.Response)
	}
	l.calls = append(l.calls, call)
	return true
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

// noteAnswer finds the call that gave a response, and has it stored with that response, as middleware and hooks leave
// it. It returns that call's own usage, and whether it has a price. The response's figures also count the calls
// that failed before it, and so would overstate the size of the agent's history.
func (l *callLog) noteAnswer(res *agx.Response) (usage agx.Usage, priced bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, call := range slices.Backward(l.calls) {
		isAnswer := l.originals[i] == res || messageID(call.Response) == messageID(res)
		if call.Error == nil && isAnswer {
			l.calls[i].Response = res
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

// ProviderCalls implements durable.Entry.
func (e *entry) ProviderCalls() ([]storage.Call, error) {
	var rows []storage.Call
	for _, call := range e.calls {
		body, err := call.MarshalJSON()
		if err != nil {
			return nil, err
		}
		rows = append(rows, storage.Call{
			ID:        call.ID,
			StartedAt: call.StartedAt,
			Model:     call.Model,
			Key:       call.Key,
			Team:      call.Team,
			Metadata:  call.Metadata,
			Totals:    storage.Totals(call.Totals()),
			Body:      body,
		})
	}
	return rows, nil
}

package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/sent"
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
	// requests says how each call differs from the step's request.
	requests sent.Log
	// originals holds the response of each call as the client got it. The call has a copy,
	// since middleware that did not wait for it may still be changing the original while it is saved.
	originals []*agx.Response
	// closed says that the step has been reported.
	closed bool
}

// loggedCall is a call that is ready to be stored.
type loggedCall struct {
	store.Call
	// request is what is kept of its request, or nil.
	request jsonx.Value
	// onStored is nil unless later steps are to refer to it.
	onStored func()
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
	call.Agent = l.step.thread.agent
	call.Position = l.step.position

	l.driver.budgetOf(l.step.thread.parent).add(call.Totals())
	inTime := l.add(ctx, call)
	if !inTime {
		late := stamped(&entry{Type: entryModelFailed, Agent: call.Agent, Parent: l.step.thread.parent})
		late.addLogged(l.late(call))
		l.driver.saveLate([]*entry{late})
	}
}

func (l *callLog) add(ctx context.Context, call store.Call) (inTime bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests.Add(ctx, l.step.request, call.ID, call.Error)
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

// late is for a call that ends after its step. It may be stored before the step's other calls, so it refers to none.
func (l *callLog) late(call store.Call) loggedCall {
	l.mu.Lock()
	defer l.mu.Unlock()
	return loggedCall{Call: call, request: l.requests.Record(call.ID, l.outline())}
}

// closeInto adds the calls so far to the step's entry.
func (l *callLog) closeInto(e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if len(l.calls) == 0 {
		return
	}

	outline := l.outline()
	for _, call := range l.calls {
		logged := loggedCall{Call: call, request: l.requests.Record(call.ID, outline)}
		if base := l.requests.Base(call.ID, outline, call.Response); base != nil && !l.step.isSummary {
			logged.onStored = func() { l.driver.bases.Set(call.Agent, base) }
		}
		e.addLogged(logged)
		outline = l.requests.After(call.ID, outline)
	}
}

// outline refers the step's request to the agent's last call that is known to be stored, or else to the conversation.
func (l *callLog) outline() sent.Outline {
	d := l.driver
	agent := l.step.thread.agent
	bare := sent.NewOutline(l.step.request)
	base := d.bases.Get(agent)
	outline := bare.Against(base, d.history)

	const inFirstStep = 3 // the instructions, a summary and the task
	if base == nil && !l.step.standsAlone && outline.Literals() > inFirstStep {
		return bare.Against(d.storedBase(agent), d.history)
	}
	return outline
}

// storedBase returns the last call that an agent made in the conversation under an earlier driver, or nil. Without it,
// a thread that is not the conversation's own would be stored whole at each run, and after each wait.
func (d *driver) storedBase(agent string) (base *sent.Base) {
	_ = d.runner.db().Read(d.modelCtx, func(tx *storage.Tx) error { // a failure costs only space
		c, err := tx.Conversation(d.runner.scope(), d.conversation)
		if err != nil {
			return err
		}
		for call := range tx.NewestCalls(c) {
			if !call.Get("agent").Is(agent) || !isTurn(call.Get("request")) {
				continue
			}
			base, err = sent.LoadBase(tx, c, call.Get("id").Text())
			if err == nil && !call.Get("run").Is(d.runID) {
				base = base.HistoryOnly()
			}
			break
		}
		return err
	})
	return base
}

// isTurn takes what is kept of a call's request, which may be nothing. A summary's has no message that a turn will.
func isTurn(request jsonx.Value) bool {
	first := request.Get("messages").First().Get("message").Get("content").First()
	return request != nil && !first.Get("text").Is(summaryInstructions)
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

// addCall adds a call whose request is not known.
func (e *entry) addCall(call store.Call) { e.addLogged(loggedCall{Call: call}) }

func (e *entry) addLogged(call loggedCall) {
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
		row := storage.NewCall(body, call.request, storage.Totals(call.Totals()))
		row.OnStored = call.onStored
		rows = append(rows, row)
	}
	return rows, nil
}

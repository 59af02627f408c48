package agent

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

type callsKey struct{}

func collectCall(ctx context.Context, call store.Call) {
	if calls, ok := ctx.Value(callsKey{}).(*[]store.Call); ok {
		*calls = append(*calls, call)
	}
}

// modelJob prepares a thread's next model call: a summary if one is due, and otherwise its turn.
func (d *driver) modelJob(m *member, t *thread) func() outcome {
	position := len(d.history) + len(d.state.lead().messages)
	if audio := d.nextAudio(); audio != nil {
		return d.transcriptionJob(m, audio, position)
	}
	history := d.fullHistory(t)
	req := &agx.Request{Model: m.Model, Fallback: m.Fallback, RetryMidStream: true}
	if cut := t.nextCut(history, m.window); cut > 0 {
		req.Messages = t.summaryRequest(history, cut, m.window)
		return func() outcome {
			res, o := d.ask(m, req, position)
			switch {
			case res == nil:
			case textx.Blank(res.Text()) || res.Object.StopReason == agx.StopRefusal:
				// Having forgotten what it did, the agent would do it again.
				o.entry.Error = &agx.Error{Kind: agx.KindBadOutput, Message: "the model gave no summary of the earlier turns"}
				o.ending = &entry{Status: StatusFailed, Reason: ReasonModel, Error: o.entry.Error}
			default:
				o.entry.Type, o.entry.Summary, o.entry.Cut = entryCheckpoint, res.Text(), cut
			}
			return o
		}
	}
	req.Messages = slices.Concat(m.system, t.view(history))
	req.Tools, req.Schema, req.Cache = m.offered, m.Output, &agx.Cache{}
	req.MaxTokens, req.Temperature, req.Reasoning, req.StreamCallback = m.MaxTokens, m.Temperature, m.Reasoning, d.events.live(m)
	if len(m.Output) > 0 {
		req.Corrections = 2
	}
	shrinkable := t.cutAfterOverflow(history) > 0
	return func() outcome {
		res, o := d.ask(m, req, position)
		if res == nil && shrinkable && o.entry.Error != nil && o.entry.Error.Kind == agx.KindContextLength {
			o.ending = nil // the next step is a summary
		}
		if res != nil {
			o.entry.Type, o.entry.Message = entryModelReplied, &res.Messages[0]
			o.entry.StopReason, o.entry.Incomplete = res.Object.StopReason, res.Object.Status != agx.StatusCompleted
		}
		return o
	}
}

// ask makes a request between the hooks. With no response, the outcome says why.
func (d *driver) ask(m *member, req *agx.Request, position int) (*agx.Response, outcome) {
	e := &entry{Type: entryModelFailed, Agent: m.name}
	ctx, step := context.WithValue(d.models, callsKey{}, &e.calls), Step{d.row.ID, m.name, d.values}
	refuse := func(err error) (*agx.Response, outcome) {
		if e.Detail = err.Error(); d.models.Err() != nil { // the hook was interrupted, which is no verdict
			return nil, outcome{entry: e}
		}
		return nil, outcome{entry: e, ending: &entry{Status: StatusStopped, Reason: ReasonGuard, Detail: e.Detail}}
	}
	if d.hooks.BeforeModel != nil {
		if err := guarded(func() error { return d.hooks.BeforeModel(ctx, step, req) }); err != nil {
			return refuse(err)
		}
	}
	res, err := d.client.Do(d.db().MarkRecorded(ctx), req)
	for i := range e.calls {
		call := &e.calls[i]
		call.Run, call.Agent, call.Position = d.row.ID, m.name, position
		e.Totals = e.Totals.Add(call.Totals())
		e.Attempts = append(e.Attempts, Attempt{call.Provider, call.Model, call.StartedAt, call.LatencyMS, call.Error})
	}
	if e.Error = agx.AsError(err); err != nil {
		if d.models.Err() != nil { // the driver knows why
			return nil, outcome{entry: e}
		}
		return nil, outcome{entry: e, ending: &entry{Status: StatusFailed, Reason: ReasonModel, Error: e.Error}}
	}
	e.Usage, e.Warnings = &res.Usage, res.Warnings
	if n := len(e.calls); n > 1 { // the response's usage also counts corrective turns
		e.Usage = &e.calls[n-1].Usage
	}
	if d.hooks.AfterModel != nil {
		if err := guarded(func() error { return d.hooks.AfterModel(ctx, step, res) }); err != nil {
			return refuse(err)
		}
	}
	if len(res.Messages) == 0 {
		res.Messages = []agx.Message{{Role: agx.RoleAssistant}}
	}
	if res.Cost == nil && !d.limits.USD.IsZero() {
		return res, outcome{entry: e, ending: &entry{Status: StatusStopped, Reason: ReasonUnpriced, Detail: "a reply's cost is unknown, so the dollar limit cannot hold"}}
	}
	return res, outcome{entry: e}
}

package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Action is what a person does about a waiting call.
type Action string

// The actions.
const (
	// Approve lets a call run, once. Deny tells the model that it may not.
	Approve Action = "approve"
	Deny    Action = "deny"
	// Supply gives the result of an external tool, or of a call whose outcome was unknown. Fail gives an error.
	Supply Action = "supply"
	Fail   Action = "fail"
	// Retry runs a call whose outcome was unknown again.
	Retry Action = "retry"
)

var actionsFor = map[WaitReason][]Action{WaitApproval: {Approve, Deny}, WaitResult: {Supply, Fail}, WaitOutcome: {Supply, Fail, Retry}}

// Decision settles one waiting call.
type Decision struct {
	// Call may be left out when only one call waits.
	Call   string `json:"call,omitzero"`
	Action Action `json:"action"`
	// Arguments replaces the call's, with Approve.
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Text is the result with Supply, and the reason with Deny and Fail.
	Text string `json:"text,omitzero"`
	// By names who decided, for the record.
	By string `json:"by,omitzero"`
}

// Decide records a decision. It needs no team and no lease. A run from Start
// then goes on by itself; call Resume for one from Run. Deciding on a call that
// no longer waits fails with store.ErrConflict.
func (r *Runner) Decide(ctx context.Context, id string, d Decision) (*Run, error) {
	return r.change(ctx, id, func(j journal, s *state) (*Run, error) {
		c, err := d.find(s)
		if err != nil {
			return nil, err
		}
		e, err := d.entry(c)
		if err != nil {
			return nil, err
		}
		return j.interject(s, e)
	})
}

func (r *Runner) change(ctx context.Context, id string, do func(journal, *state) (*Run, error)) (run *Run, err error) {
	err = r.db().Write(ctx, func(tx *storage.Tx) error {
		j, err := openJournal(tx, r.scope(), id)
		if err != nil {
			return err
		}
		s, err := j.state()
		if err == nil {
			run, err = do(j, s)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return run, nil
}

// interject appends an entry from outside the lease, and wakes a run that waited.
func (j journal) interject(s *state, e *entry) (*Run, error) {
	if err := j.append(e); err != nil {
		return nil, err
	}
	if s.apply(e); j.row.Status == string(StatusWaiting) {
		j.release(StatusQueued)
	}
	j.save()
	j.tx.Notify(controlTopic(j.row.ID))
	return j.describe(s), nil
}

func (d *Decision) find(s *state) (*call, error) {
	if s.ended != nil && s.ended.Status == StatusCancelled {
		return nil, fmt.Errorf("the run was cancelled: %w", store.ErrConflict)
	}
	if d.Call != "" {
		c := s.calls[d.Call]
		switch {
		case c == nil:
			return nil, fmt.Errorf("call %q: %w", d.Call, store.ErrNotFound)
		case c.waiting == nil && (c.result != nil || !c.external || !c.begun): // a webhook may beat the entry that waits for it
			return nil, fmt.Errorf("call %q is not waiting: %w", d.Call, store.ErrConflict)
		}
		return c, nil
	}
	waiting := s.waitingCalls()
	if len(waiting) == 0 {
		return nil, fmt.Errorf("no call is waiting: %w", store.ErrConflict)
	}
	if len(waiting) == 1 {
		return waiting[0], nil
	}
	var names []string
	for _, c := range waiting {
		names = append(names, c.id+" ("+c.part.Name+")")
	}
	return nil, invalid("call", "several calls wait, so name one: %s", strings.Join(names, ", "))
}

func (d *Decision) entry(c *call) (*entry, error) {
	waiting := cmp.Or(c.waiting, &entry{WaitsFor: WaitResult})
	if allowed := actionsFor[waiting.WaitsFor]; !slices.Contains(allowed, d.Action) {
		return nil, fmt.Errorf("call %q waits for %s, which takes %s and not %q: %w", c.id, waiting.WaitsFor, allowed, d.Action, store.ErrConflict)
	}
	e := stamp(&entry{Type: entryDecided, Agent: c.thread.agent, Call: c.id, Tool: c.part.Name, Action: d.Action, By: d.By})
	switch d.Action {
	case Deny:
		e.Result = failure("A person denied this call: %s", cmp.Or(d.Text, "no reason was given"))
	case Fail:
		e.Result = failure("The call failed: %s", cmp.Or(d.Text, "no reason was given"))
	case Supply:
		e.Result = Result{Output: d.Text}.part()
	}
	if e.Result != nil {
		e.Result.CallID = c.part.CallID
	}
	if len(d.Arguments) == 0 || string(d.Arguments) == "null" {
		return e, nil
	}
	if d.Action != Approve {
		return nil, invalid("arguments", "they can be changed only with an approval")
	}
	if err := checkArguments(waiting.Parameters, d.Arguments); err != nil {
		return nil, invalid("arguments", "%v", err)
	}
	e.Arguments = json.RawMessage(jsonx.Compact(jsonx.Value(d.Arguments)))
	return e, nil
}

// maxArgumentDepth keeps the entries that hold arguments possible to write, and to import.
const maxArgumentDepth = 256

func checkArguments(parameters, arguments json.RawMessage) error {
	if !jsonx.Value(arguments).IsObject() {
		return errors.New("they are not a JSON object")
	}
	if depth, _ := jsonx.Value(arguments).Measure(); depth > maxArgumentDepth {
		return fmt.Errorf("they are nested more than %d deep", maxArgumentDepth)
	}
	// With a key given twice, a person might approve one value and the tool act on the other.
	if err := jsonx.UnmarshalStrict(arguments, new(jsonx.Value)); err != nil {
		return fmt.Errorf("%s: %s", jsonx.Explain(err).Path, jsonx.Explain(err).Problem)
	}
	if len(parameters) == 0 {
		return nil
	}
	compiled, err := schema.Compile(parameters)
	if err != nil {
		return err
	}
	return compiled.Validate(arguments)
}

// Cancel ends a run for good, wherever it is running. Cancelling it again changes nothing.
func (r *Runner) Cancel(ctx context.Context, id string) (*Run, error) {
	return r.change(ctx, id, func(j journal, s *state) (*Run, error) {
		switch Status(j.row.Status) {
		case StatusCancelled:
			return j.describe(s), nil
		case StatusCompleted:
			return nil, fmt.Errorf("the run has already completed: %w", store.ErrConflict)
		}
		return j.end(s, stamp(&entry{Type: entryEnded, Status: StatusCancelled}))
	})
}

// end ends a run from outside the lease, and fences out its holder.
func (j journal) end(s *state, e *entry) (*Run, error) {
	if j.successor() == "" {
		j.flush(s.lead().messages[s.flushed:], e.Status)
	}
	j.release(e.Status)
	j.row.Epoch++
	return j.interject(s, e)
}

package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Action is what a person does about a waiting call.
type Action string

// The actions. Which of them a call takes depends on its WaitReason.
const (
	// Approve lets a call that waits for approval run, once.
	Approve Action = "approve"
	// Deny tells the model that it may not, and the run goes on.
	Deny Action = "deny"
	// Supply gives the result of an external tool, or of a call whose outcome was unknown.
	Supply Action = "supply"
	// Fail gives either of those an error for its result.
	Fail Action = "fail"
	// Retry runs a call whose outcome was unknown again.
	Retry Action = "retry"
	// Answer gives a tool the user's answer to its question, and runs it again. Fail ends the call instead.
	Answer Action = "answer"
)

var actions = []Action{Approve, Deny, Supply, Fail, Retry, Answer}

var actionsFor = map[WaitReason][]Action{
	WaitApproval: {Approve, Deny},
	WaitResult:   {Supply, Fail},
	WaitOutcome:  {Supply, Fail, Retry},
	WaitAnswer:   {Answer, Fail},
}

// Decision settles one waiting call.
type Decision struct {
	// Call is Waiting.Call. It may be left out when only one call waits, but then a
	// decision that is sent twice could settle the next call too. So give it, or an IdempotencyKey.
	Call string `json:"call,omitzero"`
	// Action must be one that the call's WaitReason takes.
	Action Action `json:"action"`
	// Arguments replaces the call's, with Approve. They must fit the tool's schema, and the model is told of the change.
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Text is the result with Supply, and the reason with Deny and Fail. The model reads those unguarded.
	// With Answer it is the user's words, which pass the input guards and go to the tool.
	// For a workflow's step, Supply takes JSON that fits Waiting.Schema, or the text itself if that is for a string.
	Text string `json:"text,omitzero"`
	// By names who decided, for the record. It is not checked.
	By string `json:"by,omitzero"`
	// IdempotencyKey, of up to 256 bytes, makes a second decision on the run with the same key change nothing, and return
	// the run as it stands. If that is another decision than the first, it fails with store.ErrConflict.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Decide records a decision, and returns the run as that leaves it. It runs no tool, and needs no team and no lease.
// A run from Start then goes on by itself; call Resume for one from Run.
//
// Of two decisions on a call, the second fails with store.ErrConflict, and is told who decided what. So does one with
// an action that the call does not take, and a Retry while the first attempt is still running.
// A run that needs a newer version of AGX gives store.ErrTooNew.
func (r *Runner) Decide(ctx context.Context, id string, d Decision) (*Run, error) {
	if err := checkIdempotencyKey(d.IdempotencyKey); err != nil {
		return nil, err
	}
	return r.change(ctx, id, func(j journal, entries []*entry, s *state) error {
		if err := durable.CheckKnown(entries); err != nil {
			return err // such an entry may have settled the call already
		}
		if first := firstWithKey(entries, d.IdempotencyKey); first != nil {
			return d.checkSameAs(s, first)
		}
		decided, err := d.entryIn(j, s)
		if err != nil {
			return err
		}
		if err := s.calls[decided.Call].checkInTime(flow.ClockFrom(ctx).Now()); err != nil {
			return err
		}
		decided.Trace = runtrace.CallerFrom(ctx)
		s.apply(decided)
		return j.AppendExternal(decided)
	})
}

// entryIn returns the entry for the decision, or the reason why the run does not take it.
func (d *Decision) entryIn(j journal, s *state) (*entry, error) {
	if err := s.checkNotForked(); err != nil {
		return nil, err
	}
	c, err := d.findCall(s)
	if err != nil {
		return nil, err
	}
	if d.letsToolRun() {
		if err := j.checkMayRun(s, c); err != nil {
			return nil, err
		}
	}
	return d.entryFor(c)
}

func (d *Decision) letsToolRun() bool {
	return d.Action == Approve || d.Action == Retry || d.Action == Answer
}

// checkMayRun refuses leave to run a call while an attempt is under way, or when the run could never act on it.
func (j journal) checkMayRun(s *state, c *toolCall) error {
	if j.Tx.LiveAttempts(j.Row)[c.firstID] {
		return storage.Conflictf("call %q is still running, so it cannot be retried; its result may yet settle it", c.id)
	}
	if s.ended == nil {
		return nil
	}
	return j.checkNotLeftBehind(s)
}

func (d *Decision) checkSameAs(s *state, first *entry) error {
	sameCall := d.Call == "" || d.Call == first.Call || (first.Result != nil && s.calls[d.Call] == s.calls[first.Call])
	sameArguments := d.Action != Approve || sameJSON(d.Arguments, first.Arguments)
	sameText := first.Result == nil || first.Result.Output == asStored(d.result().Output)
	if d.Action == Answer {
		sameText = first.Text == asStored(d.Text)
	}
	if c := s.calls[first.Call]; c != nil && c.isStep() {
		sameArguments = true
		sameText = d.gaveSame(c, first)
	}
	if sameCall && d.Action == first.Action && sameArguments && sameText {
		return nil
	}
	return storage.Conflictf("the idempotency key was used for another decision: %s", first.describeDecision())
}

// asStored returns text as JSON gives it back, with U+FFFD for each byte that is not UTF-8.
func asStored(text string) string { return string([]rune(text)) }

// describeDecision says who decided what, and when.
func (e *entry) describeDecision() string {
	if e.Type == entrySignalled {
		return fmt.Sprintf("%s sent a signal for step %q at %s", cmp.Or(e.By, "someone"), e.Call, e.At.Format(time.RFC3339))
	}
	return fmt.Sprintf("%s chose %q for call %q (%s) at %s",
		cmp.Or(e.By, "someone"), e.Action, e.Call, e.Tool, e.At.Format(time.RFC3339))
}

// notWaiting refuses a late decision, and tells it of the one that came first, if any did.
func notWaiting(what string, first *entry) error {
	if first == nil {
		return storage.Conflictf("%s", what)
	}
	return storage.Conflictf("%s: %s", what, first.describeDecision())
}

func (d *Decision) findCall(s *state) (*toolCall, error) {
	if s.endedAs(StatusCancelled) {
		return nil, storage.Conflictf("the run was cancelled")
	}
	if d.Call == "" {
		return onlyWaitingCall(s)
	}
	c := s.calls[d.Call]
	if c == nil {
		return nil, fmt.Errorf("call %q: %w", d.Call, store.ErrNotFound)
	}
	if c.id != d.Call && !d.holdsForAnyAttempt(c) {
		return nil, notWaiting(fmt.Sprintf("call %q was asked about again, as %q", d.Call, c.id), c.decided)
	}
	// An external tool's result may come back before the entry that waits for it is written.
	aboutToWait := c.external && c.started && c.result == nil
	if c.isStep() && c.result != nil && c.closedBy.Reason == ReasonExpired {
		return nil, storage.Conflictf("step %q has reached its time limit", c.id)
	}
	if c.waiting == nil && !aboutToWait {
		return nil, notWaiting(fmt.Sprintf("call %q is not waiting", d.Call), c.decided)
	}
	return c, nil
}

// holdsForAnyAttempt reports whether a decision may name a call by an earlier id, which is the one that its tool knows.
// That one attempt failed says nothing of a later one, unless the word comes from the external work itself.
func (d *Decision) holdsForAnyAttempt(c *toolCall) bool {
	isInDoubtAgain := c.retried && c.waiting != nil && c.waiting.WaitsFor == WaitOutcome
	asksAgain := c.waiting != nil && c.waiting.WaitsFor == WaitAnswer
	return d.Action == Supply || (d.Action == Fail && !isInDoubtAgain && !asksAgain)
}

func onlyWaitingCall(s *state) (*toolCall, error) {
	waiting := s.waitingCalls()
	switch len(waiting) {
	case 0:
		return nil, notWaiting("no call is waiting", s.decided)
	case 1:
		return waiting[0], nil
	}
	var names []string
	for _, c := range waiting {
		names = append(names, c.describe())
	}
	return nil, errs.Invalid("call", "several calls wait, so name one: %s", strings.Join(names, ", "))
}

// entryFor returns the entry that records the decision. Unless the tool is to run, it holds the call's result.
func (d *Decision) entryFor(c *toolCall) (*entry, error) {
	waiting := cmp.Or(c.waiting, &entry{WaitsFor: WaitResult})
	if allowed := actionsFor[waiting.WaitsFor]; !slices.Contains(allowed, d.Action) {
		what := fmt.Sprintf("call %q waits for %s, which takes %s and not %q", c.id, waiting.WaitsFor, allowed, d.Action)
		return nil, notWaiting(what, c.decided)
	}
	arguments, err := d.editedArguments(waiting.Parameters)
	if err != nil {
		return nil, err
	}

	e := stamped(c.newEntry(entryDecided))
	e.Action = d.Action
	e.By = d.By
	e.Arguments = arguments
	e.IdempotencyKey = storage.Clean(d.IdempotencyKey)
	if d.Action == Answer {
		e.Question = waiting.Question
		e.Text = asStored(d.Text)
	}
	if c.isStep() {
		return e, d.settleStep(c, e)
	}
	if !d.letsToolRun() {
		e.Result = c.answerWith(d.result())
	}
	return e, nil
}

// result returns what the model is told of a decision that does not let the tool run.
func (d *Decision) result() Result {
	reason := cmp.Or(d.Text, "no reason was given")
	switch d.Action {
	case Deny:
		return errorResult("A person denied this call: %s", reason)
	case Fail:
		return errorResult("The call failed: %s", reason)
	}
	return Result{Output: d.Text}
}

// editedArguments returns the person's own arguments, or nil if there are none. It checks
// them against the schema that was stored when the call began to wait, since Decide has no team.
func (d *Decision) editedArguments(parameters json.RawMessage) (json.RawMessage, error) {
	// With an approval, null is more likely an edit that went wrong than leave to run the original.
	if len(d.Arguments) == 0 || (!jsonx.Value(d.Arguments).Present() && d.Action != Approve) {
		return nil, nil
	}
	if d.Action != Approve {
		return nil, errs.Invalid("arguments", "they can be changed only with an approval")
	}
	if err := checkArguments(parameters, d.Arguments); err != nil {
		return nil, errs.Invalid("arguments", "%v", err)
	}
	return json.RawMessage(jsonx.Compact(jsonx.Value(d.Arguments))), nil
}

package agent

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// A step's result goes to code, and not to a model. So a decision's is JSON, and is checked before it is stored.

// stepResult returns the one that a decision gives a step, or nil if that is to run again. Wanted is its schema.
func (d *Decision) stepResult(wanted json.RawMessage) (*Result, error) {
	switch d.Action {
	case Approve, Deny:
		return &Result{Output: strconv.FormatBool(d.Action == Approve)}, nil
	case Fail:
		return new(errorResult("%s", asStored(cmp.Or(d.Text, "a person gave it up")))), nil
	case Supply:
		text := asStored(d.Text)
		if isOfType(wanted, "string") {
			text = string(jsonx.Quote(text))
		}
		value, err := checkValue(wanted, text)
		if err != nil {
			return nil, errs.Invalid("text", "it does not fit the step's result: %v", err)
		}
		return &Result{Output: value}, nil
	}
	return nil, nil
}

// isOfType reports whether a schema has this one type, with or without null.
func isOfType(schema json.RawMessage, name string) bool {
	types := jsonx.Value(schema).Get("type")
	return types.Is(name) || (types.Kind() == '[' && types.First().Is(name))
}

// settleStep completes the entry of a decision on a step.
func (d *Decision) settleStep(c *toolCall, e *entry) error {
	if e.Arguments != nil {
		return errs.Invalid("arguments", "a workflow's step has none to change")
	}
	result, err := d.stepResult(c.waiting.Schema)
	if result != nil {
		e.Result = c.answerWith(*result)
	}
	if d.Action != Supply {
		e.Text = asStored(d.Text)
	}
	return err
}

// gaveSame reports whether a decision on a step has the same text as one that was stored.
func (d *Decision) gaveSame(c *toolCall, first *entry) bool {
	if d.Action != Supply {
		return first.Text == asStored(d.Text)
	}
	if c.lastWait == nil || first.Result == nil {
		return false
	}
	result, err := d.stepResult(c.lastWait.Schema)
	return err == nil && result.Output == first.Result.Output
}

// checkInTime refuses an answer that comes after its wait's limit, so that the outcome does not depend on how soon a
// worker has noticed. The call may be nil.
func (c *toolCall) checkInTime(now time.Time) error {
	if c == nil || c.kind != flow.KindWait || !c.isOpen() || c.lastWait == nil {
		return nil
	}
	if limit := c.lastWait.WakeAt; !limit.IsZero() && now.After(limit) {
		return storage.Conflictf("step %q reached its time limit at %s", c.id, limit.Format(time.RFC3339))
	}
	return nil
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
)

// lastWord is how long a tool gets to return once its context has ended.
const lastWord = 250 * time.Millisecond

type attempt struct {
	result *agx.Part
	// unknown says why there is no result.
	unknown error
}

func (d *driver) toolJob(tool *Tool, c call) func() outcome {
	call := Call{
		ID: c.id, Run: d.row.ID, Agent: c.thread.agent, Tool: tool.Name, Arguments: c.arguments,
		IdempotencyKey: d.row.ID + ":" + c.id, Values: d.values,
	}
	return func() outcome {
		a := d.attempt(tool, call, func(late *agx.Part) {
			_ = d.recordLate(context.Background(), stamp(c.finished(late))) // otherwise a person settles it
		})
		switch {
		case a.unknown == nil && tool.External && !a.result.IsError:
			return outcome{entry: c.waits(WaitResult, a.result.Output, nil)}
		case a.unknown == nil:
			return outcome{entry: c.finished(a.result)}
		case d.tools.Err() != nil: // the next holder finds it started and not finished
			return outcome{}
		case tool.Repeatable:
			return outcome{entry: c.finished(failure("The call may or may not have taken effect: %v", a.unknown))}
		}
		return outcome{entry: c.waits(WaitOutcome, a.unknown.Error(), nil)}
	}
}

// attempt runs a tool within its time limit. A result that comes after the limit goes to settle.
func (d *driver) attempt(tool *Tool, call Call, settle func(*agx.Part)) (a attempt) {
	limit := cmp.Or(tool.Timeout, 5*time.Minute)
	ctx, end := d.hooks.trace(d.tools, Span{Run: call.Run, Team: d.row.Team, Conversation: d.conversation, Call: &call})
	defer func() {
		if a.result != nil && a.result.IsError {
			end(errors.New("the tool returned an error"))
		} else {
			end(a.unknown)
		}
	}()
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, callKey{}, call), limit, fmt.Errorf("the tool did not finish within %s", limit))
	defer cancel()
	done, abandoned := make(chan attempt), make(chan struct{})
	go func() {
		a := d.invoke(ctx, tool, call)
		select {
		case done <- a:
		case <-abandoned:
			if a.unknown == nil && !tool.External {
				settle(a.result)
			}
		}
	}()
	select {
	case a = <-done:
		return a
	case <-ctx.Done():
	}
	select {
	case a = <-done:
		return a
	case <-time.After(lastWord):
		close(abandoned)
		return attempt{unknown: context.Cause(ctx)}
	}
}

func (d *driver) invoke(ctx context.Context, tool *Tool, call Call) attempt {
	if d.hooks.BeforeTool != nil {
		if err := guarded(func() error { return d.hooks.BeforeTool(ctx, call) }); err != nil {
			return attempt{result: failure("The call was refused: %v", err)}
		}
	}
	if ctx.Err() != nil { // a person may already have been asked, and have chosen to retry
		return attempt{result: failure("The call was not run: %v", context.Cause(ctx))}
	}
	var result Result
	switch err := guarded(func() (err error) {
		result, err = tool.Run(ctx, call)
		return err
	}); {
	case err != nil && ctx.Err() != nil:
		return attempt{unknown: context.Cause(ctx)}
	case errors.Is(err, ErrUnknownOutcome):
		return attempt{unknown: err}
	case err != nil:
		result = Result{Output: err.Error(), IsError: true}
	}
	if d.hooks.AfterTool != nil {
		if err := guarded(func() error { return d.hooks.AfterTool(ctx, call, &result) }); err != nil {
			return attempt{result: failure("The tool ran, but its result is withheld: %v", err)}
		}
	}
	return attempt{result: result.part()}
}

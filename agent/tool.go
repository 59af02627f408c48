package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// ErrUnknownOutcome is for a tool to return, wrapped or not, when it cannot
// tell whether its action took effect. A panic or a timeout counts as the same.
var ErrUnknownOutcome = errors.New("the outcome is unknown")

// Tool is something that an agent can do.
type Tool struct {
	Name, Description string
	// Parameters is the JSON Schema of the arguments, which are checked against it before Run.
	Parameters json.RawMessage
	// Run does the work. Its error goes back to the model as the result.
	Run func(context.Context, Call) (Result, error)

	// Approval makes each call wait for a person.
	Approval bool
	// Repeatable says that a call may run again when its outcome is unknown. Otherwise a person settles it.
	Repeatable bool
	// External says that the result comes from outside, through Runner.Decide. Run, if set, only starts the work.
	External bool
	// Timeout bounds one call. The default is five minutes.
	Timeout time.Duration

	fault error
}

// Toolset supplies tools for as long as a run is being worked on, as an MCP server does.
type Toolset func(context.Context) (tools []*Tool, release func(), err error)

// Call is one call of a tool.
type Call struct {
	// ID is unique in the run.
	ID               string
	Run, Agent, Tool string
	Arguments        json.RawMessage
	// IdempotencyKey is the same on every attempt of this call, and on no other call.
	IdempotencyKey string
	// Values are the run's own, from Input.Values. They must not be changed.
	Values map[string]string
}

// Result is what a tool gives the model.
type Result struct {
	Output string
	// Files adds images or documents.
	Files   []agx.File
	IsError bool
}

type callKey struct{}

// CallFrom returns the call that a tool's context belongs to.
func CallFrom(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}

// NewTool makes a tool of a function, with the schema of In, which is a struct.
// A string or a Result is given to the model as it is, and any other Out as JSON.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) *Tool {
	tool := &Tool{Name: name, Description: description}
	tool.Parameters, tool.fault = agx.SchemaFor[In]()
	tool.Run = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := json.Unmarshal(jsonx.PlainIntegers(jsonx.Value(call.Arguments)), &in); err != nil {
			return Result{}, fmt.Errorf("invalid arguments: %w", err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		switch out := any(out).(type) {
		case string:
			return Result{Output: out}, nil
		case Result:
			return out, nil
		}
		text, err := json.Marshal(out)
		if err != nil { // the action happened, so the model must not be told that it failed
			return Result{Output: "Done, but the result could not be encoded: " + err.Error()}, nil
		}
		return Result{Output: string(text)}, nil
	}
	return tool
}

func (r Result) part() *agx.Part {
	part := &agx.Part{Type: agx.PartToolResult, Output: r.Output, IsError: r.IsError}
	for _, f := range r.Files {
		if attachment, err := f.Part(); err != nil {
			part.Output += "\n[An attachment was left out: " + agx.AsError(err).Message + "]"
		} else {
			part.Content = append(part.Content, attachment)
		}
	}
	return part
}

func failure(format string, args ...any) *agx.Part {
	return Result{Output: fmt.Sprintf(format, args...), IsError: true}.part()
}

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

// ErrUnknownOutcome is for a tool to return, wrapped or not, when it cannot tell whether its action took effect, as
// when a payment's connection drops. A panic or a timeout counts as the same. Tool.Repeatable says what follows.
var ErrUnknownOutcome = errors.New("the outcome is unknown")

// ErrFatal is for a tool or a tool's hook to return, wrapped or not, to fail the run with ReasonTool. The error is the
// call's result, and no model is asked again unless the run is resumed. Tools that are running get to finish.
var ErrFatal = errors.New("the run cannot go on")

// Tool is something that an agent can do. [NewTool] makes one of a Go function.
type Tool struct {
	// Name is 1 to 64 letters, digits, '_' and '-'. Description tells the model what it does, and when to use it.
	Name, Description string
	// Parameters is the JSON Schema of the arguments, which are checked against it before Run.
	Parameters json.RawMessage
	// Run does the work, and may be called for several calls at once. Its error goes back to the model as the result,
	// and the run goes on. Its context ends at Timeout, and Options.Grace after a shutdown or a cancellation.
	Run func(context.Context, Call) (Result, error)

	// Team, in place of Run, has a whole team answer the call. It works within the same run, and so shares its owner,
	// values, totals, limits, waiting calls and end. It sees only its task, which is the arguments as JSON. With no
	// Parameters the tool takes one text, named task. Teams may be nested eight deep.
	Team *Team
	// Strict is as in agx.Tool.
	Strict bool
	// Approval makes each call wait for a person.
	Approval bool
	// ApprovalWhen, in place of Approval, is a JSON Schema. A call waits for a person if its arguments fit it.
	ApprovalWhen json.RawMessage
	// Repeatable says that a call may run again when its outcome is unknown, as a lookup may. After a crash it is then
	// run again, and after a timeout the model is told. Otherwise the call waits for a person to settle it.
	Repeatable bool
	// External says that the result comes from outside, through Runner.Decide. Run, if set, only starts the work.
	External bool
	// Timeout bounds one call. The default is five minutes.
	Timeout time.Duration
	// Version is any word that you change when Run comes to do something else, which AGX cannot see for itself.
	// A call that was approved under another is asked about again.
	Version string
	// Origin says where a Toolset's tool comes from, as in "wiki/search", and must not change during a run. If its Name
	// is taken, it is offered under one made of this, such as wiki_search. With no Origin, that is an error instead.
	Origin string

	// schemaErr is why NewTool could not infer Parameters. Team.Validate reports it.
	schemaErr error
}

// Toolset supplies tools for as long as a process works on a run, as an MCP server does. It is called each time that
// the run is taken up, and release, which may be nil, when the run ends or waits. An error fails the run,
// or delays one that is managed.
//
// If it takes tools from an MCP server, it should pass its context on. It is then also called again, between two turns,
// when that server's tools change. The earlier release is called once the new call has succeeded.
type Toolset func(context.Context) (tools []*Tool, release func(), err error)

// Call is one call of a tool.
type Call struct {
	// ID is unique in the run, and the same on every attempt.
	ID string
	// Run is the run's id. Agent and Tool are the names of who made the call, and of what it calls.
	Run, Agent, Tool string
	// Owner is the run's, as given to Runner.As, and Conversation is its conversation's id.
	Owner, Conversation string
	// BeforeApproval tells Hooks.BeforeTool that a person is about to be asked, and the tool is not about to run.
	BeforeApproval bool
	// Arguments is a JSON object that fits the tool's Parameters: the model's, or a person's if they were edited.
	Arguments json.RawMessage
	// IdempotencyKey is the same on every attempt of this call, and on no other call. Pass it on to a service that
	// takes one, and the tool can be Repeatable.
	IdempotencyKey string
	// Values are the run's own, from Input.Values. They must not be changed.
	Values map[string]string
}

// Result is what a tool gives the model. It is stored in the run's journal.
type Result struct {
	// Output is the text that the model reads.
	Output string
	// Files adds images or documents. One that cannot be read is replaced by a note.
	Files []agx.File
	// IsError tells the model that Output describes a failure.
	IsError bool
}

type callKey struct{}

// CallFrom returns the call that a tool's context belongs to, or the zero Call for any other context.
func CallFrom(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}

// NewTool makes a tool of a function. In is a struct, whose schema is as from agx.SchemaFor. If it has none,
// [NewRunner] says so. A string or a Result is given to the model as it is, and any other Out as JSON.
// Set the tool's other fields, such as Approval, before it is used.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) *Tool {
	tool := &Tool{Name: name, Description: description}
	tool.Parameters, tool.schemaErr = agx.SchemaFor[In]()
	tool.Run = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := json.Unmarshal(jsonx.PlainIntegers(jsonx.Value(call.Arguments)), &in); err != nil {
			return Result{}, fmt.Errorf("invalid arguments: %w", err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out), nil
	}
	return tool
}

func resultOf[Out any](out Out) Result {
	switch out := any(out).(type) {
	case string:
		return Result{Output: out}
	case Result:
		return out
	}
	text, err := json.Marshal(out)
	if err != nil { // the action happened, so the model must not be told that it failed
		return Result{Output: "Done, but the result could not be encoded: " + err.Error()}
	}
	return Result{Output: string(text)}
}

// parameters returns the schema that the model is shown, and that arguments are checked against.
func (t *Tool) parameters() json.RawMessage {
	switch {
	case t.takesTask():
		return json.RawMessage(taskParameters)
	case t.Team != nil && len(t.Parameters) == 0:
		return t.Team.program().Schema
	}
	return t.Parameters
}

// takesTask reports whether the tool is a team that takes one text.
func (t *Tool) takesTask() bool {
	return t.Team != nil && len(t.Parameters) == 0 && (!t.Team.isWorkflow() || t.Team.program().Schema == nil)
}

func errorResult(format string, args ...any) Result {
	return Result{Output: fmt.Sprintf(format, args...), IsError: true}
}

// part returns the result as a part, less its call's id.
func (r Result) part() *agx.Part {
	part := &agx.Part{Type: agx.PartToolResult, Output: r.Output, IsError: r.IsError}
	for _, f := range r.Files {
		var attachment agx.Part
		err := guarded(func() (err error) { // the file's Reader is the user's code
			attachment, err = f.Part()
			return err
		})
		if err != nil {
			part.Output += "\n[An attachment was left out: " + agx.AsError(err).Message + "]"
			continue
		}
		part.Content = append(part.Content, attachment)
	}
	return part
}

package flow

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agx-framework/agx"
)

// Program is a workflow without its types.
type Program struct {
	// Version is the user's word for this code.
	Version string
	// Schema is that of the input. It is nil if the input is text, and Fault says why there can be none.
	Schema json.RawMessage
	Fault  error
	// Check refuses an input that no run should be started with.
	Check func(input string) error
	// Run is the workflow's function. Its input and its result are each a part of text or of JSON.
	Run func(b *Branch, input agx.Part) (agx.Part, error)
}

// Handle is embedded in an agent.Team. It has no exported field or method, so a team can be a workflow with no public
// API for that.
type Handle struct{ program *Program }

// Team is an *agent.Team, which this package cannot import.
type Team interface{ handle() *Handle }

func (h *Handle) handle() *Handle { return h }

// Bind makes a team a workflow.
func Bind(team Team, program *Program) { team.handle().program = program }

// ProgramOf returns nil for a team of agents.
func ProgramOf(team Team) *Program { return team.handle().program }

// Kind says what a step does. The names are part of the stored format.
type Kind string

// The kinds of step.
const (
	KindFunction Kind = "function" // it runs the user's code
	KindRequest  Kind = "request"  // it asks a model, and keeps the response
	KindExtract  Kind = "extract"  // it asks a model, and keeps a value
	KindTeam     Kind = "team"     // it gives a team a task
	KindWorkflow Kind = "workflow" // it gives another workflow its input
	KindSleep    Kind = "sleep"    // it waits for a time
	KindWait     Kind = "wait"     // it waits for a person or a signal
)

// Kinds lists them.
var Kinds = []Kind{KindFunction, KindRequest, KindExtract, KindTeam, KindWorkflow, KindSleep, KindWait}

// AsksModel reports whether a step of this kind is one request to a model.
func (k Kind) AsksModel() bool { return k == KindRequest || k == KindExtract }

// Step is what a workflow asks for. Each kind uses only some of the fields.
type Step struct {
	// Path is its name, after those of the map's items that it is within, as in receipts[3]/read.
	Path string
	// Items holds a mark for each of those items, the outermost first and with '/' between.
	Items string
	Kind  Kind
	// Shown is a JSON object for people to see, or nil.
	Shown json.RawMessage
	// Schema returns that of a result which a person may have to give, or nil if any JSON will do.
	Schema func() json.RawMessage
	// Check fails for an output that the step could not return.
	Check func(output string) error

	// Function does the work, and returns the result as JSON.
	Function   func(context.Context) (string, error)
	Repeatable bool
	// Resumable is set by [Resumable].
	Resumable bool
	Timeout   time.Duration
	Retry     *Retry

	Request *agx.Request
	// Keep returns what is stored of the response.
	Keep func(*agx.Response) (string, error)

	Task *Task

	// A sleep or a wait ends at Until, or if that is zero after For. A wait with neither has no limit.
	For   time.Duration
	Until time.Time
}

// Retry is a step's policy, with its defaults filled in.
type Retry struct {
	Attempts      int
	Wait, MaxWait time.Duration
	If            func(error) bool
}

// WaitAfter returns how long to wait after so many failures. It doubles with each.
func (r *Retry) WaitAfter(failures int) time.Duration {
	wait := r.Wait
	for i := 1; i < failures && wait < r.MaxWait; i++ {
		wait += min(wait, r.MaxWait-wait)
	}
	return min(wait, r.MaxWait)
}

// Task is what a team or a child workflow is given.
type Task struct {
	Team   Team
	Prompt string
	Files  []agx.File
	Values map[string]string
	Limits Limits
}

// Limits converts to and from agent.Limits.
type Limits struct {
	Steps    int
	Tokens   int
	USD      agx.USD
	Time     time.Duration
	Repeats  int
	Parallel int
	Outage   time.Duration
}

// ErrExpired is workflow.ErrExpired.
var ErrExpired = errors.New("the time limit has passed")

// Outcome is how a step ended.
type Outcome struct {
	Kind Kind
	// Output is the result, or if the step Failed the reason.
	Output string
	Failed bool
	// Error is set if it failed with a model's error.
	Error *agx.Error
	// Expired says that it was a wait, and reached its limit.
	Expired bool
	// Assumed says that there is none, and the step is to return a zero value. It is for looking ahead in a test.
	Assumed bool
}

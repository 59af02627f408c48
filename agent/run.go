package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Status says where a run stands. docs/agents.md has a diagram of how it moves between them.
type Status string

// The statuses. A stopped or failed run can be resumed; a completed or cancelled one cannot.
const (
	StatusQueued      Status = "queued"      // it can go on, at once or from RetryAt or WakeAt, and no process has it
	StatusRunning     Status = "running"     // a process has it
	StatusInterrupted Status = "interrupted" // its process died or fell silent, so another may take it over
	StatusWaiting     Status = "waiting"     // it can do nothing more until a Decision comes
	StatusCompleted   Status = "completed"   // it has its answer
	StatusStopped     Status = "stopped"     // a limit or a guard ended it, or its answer was cut short
	StatusFailed      Status = "failed"      // an error ended it
	StatusCancelled   Status = "cancelled"   // Runner.Cancel ended it
)

// Ended reports whether the run will not go on by itself or by a decision.
func (s Status) Ended() bool {
	return s == StatusCompleted || s == StatusStopped || s == StatusFailed || s == StatusCancelled
}

func (s Status) known() bool {
	return s.Ended() || s == StatusQueued || s == StatusRunning || s == StatusInterrupted || s == StatusWaiting
}

// Reason says why a run stopped or failed, or is delayed. Later releases may add reasons.
type Reason string

// The reasons for which a run stops.
const (
	ReasonSteps      Reason = "step_limit"  // Limits.Steps
	ReasonTokens     Reason = "token_limit" // Limits.Tokens
	ReasonUSD        Reason = "usd_limit"   // Limits.USD
	ReasonTime       Reason = "time_limit"  // Limits.Time
	ReasonLoop       Reason = "loop"        // Limits.Repeats, or a provider paused too many turns in a row
	ReasonUnpriced   Reason = "unpriced"    // a reply's cost was unknown, under a dollar limit
	ReasonGuard      Reason = "guard"       // a guard refused a message, or a model hook returned an error
	ReasonIncomplete Reason = "incomplete"  // the final answer was cut short or refused, or an agent gave none
	ReasonStep       Reason = "step_fault"  // a workflow's code does not fit the run, or misuses a step; Detail names it
)

// The reasons for which a run fails.
const (
	ReasonModel Reason = "model_error" // a request failed, or its provider or middleware panicked; see Run.Error
	ReasonSetup Reason = "setup_error" // the team or a toolset could not be made ready
	ReasonPanic Reason = "panic"       // OnEvent, OnWait, Trace or a workflow's function panicked
	ReasonTool  Reason = "tool_error"  // a tool or a workflow's step returned ErrFatal

	ReasonWorkflow Reason = "workflow_error" // a workflow's function returned an error
)

// ReasonInterrupted is not a run's. It is on the event of a step or an agent that a user's message cut short.
const ReasonInterrupted Reason = "interrupted"

// ReasonExpired is not a run's either. It is on the result of a workflow's wait that reached its time limit,
// and of a child that failed for that.
const ReasonExpired Reason = "expired"

// Errors to test for with errors.Is.
var (
	// ErrUnfinished comes with a run that stopped, failed, was cancelled
	// or has just been delayed. It also wraps Run.Error, if there is one.
	ErrUnfinished = errors.New("the run did not finish")
	// ErrBusy says that another process is working on the run. It is a store.ErrConflict.
	ErrBusy = storage.Conflictf("another process is working on the run")
	// ErrChanged says that the run was imported, and so began under a
	// definition that nobody here has vouched for. It is a store.ErrConflict. See ResumeOptions.Force.
	ErrChanged = storage.Conflictf("the run was not started under this definition")
)

// Run is the state of a run at one moment. It does not change as the run goes on: ask [Runner.Get] again.
type Run struct {
	// ID is what the Runner's methods know it by.
	ID string `json:"id"`
	// Team is the team's name.
	Team string `json:"team"`
	// Workflow says that the team is one. The run's prompt is then its input, and Answer its result.
	Workflow bool `json:"workflow,omitzero"`
	// TeamVersion is a digest of the team's definition that it last went on under. It is empty for some older runs.
	TeamVersion string `json:"team_version,omitzero"`
	// Status says where it stands.
	Status Status `json:"status"`
	// Reason says why it stopped or failed, or is queued for later.
	Reason Reason `json:"reason,omitzero"`
	// Detail says that in words, or that no worker has its team, or why this version of AGX cannot go on with
	// it. For a cancelled run it names the calls that may or may not have taken effect.
	Detail string `json:"detail,omitzero"`
	// Error is set with ReasonModel.
	Error *agx.Error `json:"error,omitzero"`
	// RetryAt is set while it waits for a failure to pass, and is when it will be tried again.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// WakeAt is the first time at which a workflow's sleep ends, its wait reaches its limit or its step is tried again.
	// A managed run then goes on by itself. Any other that is not being worked on needs a Resume.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// Signals lists the steps that have a [Signal] which no wait has used, sorted.
	Signals []string `json:"signals,omitempty"`
	// Conversation is the id of the one that it writes to. Pass that in the next Input to follow up.
	Conversation string `json:"conversation"`
	// Position is how many messages that conversation had before it. A fork of that length takes its prompt back.
	Position int `json:"position,omitzero"`
	// Owner is as given to Runner.As, or empty.
	Owner string `json:"owner,omitzero"`
	// ForkOf is the id of the run that [Runner.Fork] made it from, if it did.
	ForkOf string `json:"fork_of,omitzero"`
	// Forks lists the runs that were made from it, oldest first. Unless it is completed, the last has taken its place.
	Forks []string `json:"forks,omitempty"`
	// Title is the opening of its prompt.
	Title string `json:"title"`
	// CreatedAt is when it was started.
	CreatedAt time.Time `json:"created_at"`
	// UpdatedAt is when its journal last changed.
	UpdatedAt time.Time `json:"updated_at"`
	// Agent names the agent that has the user.
	Agent string `json:"agent,omitzero"`
	// Unread counts the messages in its inbox. If it has ended, no guard had checked them, and the next run gets them.
	Unread int `json:"unread,omitzero"`
	// Answer is the final answer, once it is completed.
	Answer string `json:"answer,omitzero"`
	// Messages holds this run's turns of the agent that answers the user. Runner.List leaves it out.
	Messages []agx.Message `json:"messages,omitempty"`
	// Waiting lists the calls that need a Decision. There may be some while other agents are still running.
	Waiting []Waiting `json:"waiting,omitempty"`
	// Steps counts the turns and the summaries of all its agents, and a workflow's steps.
	Steps int `json:"steps"`
	// ElapsedMS is how long it has been worked on, in milliseconds and as of its last durable event. That is what
	// Limits.Time bounds, so it leaves out the time spent queued or waiting.
	ElapsedMS int64 `json:"elapsed_ms,omitzero"`
	// Totals adds up all its calls to providers, the failed ones too.
	Totals store.Totals `json:"totals"`
	// Values are those of its Input.
	Values map[string]string `json:"values,omitempty"`
	// Sequence is the number of its last durable event. Pass it to Runner.Events to follow the run from here.
	Sequence int `json:"sequence"`
	// Managed says that workers go on with it, as they do with a run from Runner.Start.
	Managed bool `json:"-"`
	// Imported says that it came from an export, and so goes on only with ResumeOptions.Force.
	Imported bool `json:"imported,omitzero"`
	// Source is set when its team came from a file.
	Source *Source `json:"-"`
}

// WaitReason says what a call waits for.
type WaitReason string

// The things to wait for.
const (
	// WaitApproval is a person's leave to run the tool. It takes Approve or Deny.
	WaitApproval WaitReason = "approval"
	// WaitResult is an external tool's result. It takes Supply or Fail.
	WaitResult WaitReason = "result"
	// WaitOutcome is a person's word on a call that may or may not have run. It takes Supply, Fail or Retry.
	WaitOutcome WaitReason = "unknown_outcome"
	// WaitAnswer is the user's answer to a tool's question. It takes Answer or Fail. See [Ask].
	WaitAnswer WaitReason = "answer"
)

// Waiting is a call that needs a Decision.
type Waiting struct {
	// Run is the run's id.
	Run string `json:"run"`
	// Call is the call's id, for Decision.Call.
	Call string `json:"call"`
	// Agent names the agent that made it. In a called team that is a path, as in billing/audit/checker.
	Agent string `json:"agent"`
	// Tool names the tool.
	Tool string `json:"tool"`
	// Arguments are what the tool will get, or got. Show them to whoever decides.
	Arguments json.RawMessage `json:"arguments"`
	// WaitsFor says which actions it takes.
	WaitsFor WaitReason `json:"waits_for"`
	// Question is what the tool asks, with WaitAnswer.
	Question string `json:"question,omitzero"`
	// Detail says why an outcome is unknown or approval is asked again, or holds what an external tool's Run returned.
	Detail string `json:"detail,omitzero"`
	// Running says that an attempt whose outcome is unknown is still under way. Its result may yet settle the call,
	// and until it ends the call takes no Retry.
	Running bool `json:"running,omitzero"`
	// Since is when it began to wait.
	Since time.Time `json:"since"`
	// StepKind is as in [EventInfo], if the call is a workflow's step. Call is then the step's id, and Tool its name.
	StepKind string `json:"step_kind,omitzero"`
	// Until is the time limit of a workflow's wait, if it has one.
	Until time.Time `json:"until,omitzero"`
	// Schema is that of a step's result, if its type has one.
	Schema json.RawMessage `json:"schema,omitzero"`
}

func (e *entry) waiting(runID string) Waiting {
	return Waiting{
		Run:       runID,
		Call:      e.Call,
		Agent:     e.Agent,
		Tool:      e.Tool,
		Arguments: e.Arguments,
		WaitsFor:  e.WaitsFor,
		Question:  e.Question,
		Detail:    e.Detail,
		Since:     e.At,
		StepKind:  string(e.Kind),
		Until:     e.WakeAt,
		Schema:    e.Schema,
	}
}

// Decode reads the final answer of an agent with an Output into the value that target points to,
// as json.Unmarshal does. It fails with ErrUnfinished unless the run is completed and has its Messages.
func (r *Run) Decode(target any) error {
	if r.Status != StatusCompleted || len(r.Messages) == 0 {
		return fmt.Errorf("%w: it is %s", ErrUnfinished, r.Status)
	}
	return (&agx.Response{Messages: r.Messages[len(r.Messages)-1:]}).Decode(target)
}

// unfinished returns the error that goes with the run's status, or nil.
func (r *Run) unfinished() error {
	switch {
	case !r.Status.Ended() || r.Status == StatusCompleted:
		return nil
	case r.Status == StatusCancelled:
		return fmt.Errorf("%w: it was cancelled", ErrUnfinished)
	}
	return r.cause()
}

// cause returns ErrUnfinished with the run's reason.
func (r *Run) cause() error {
	if r.Error != nil {
		return fmt.Errorf("%w (%s): %w", ErrUnfinished, r.Reason, r.Error)
	}
	return fmt.Errorf("%w (%s): %s", ErrUnfinished, r.Reason, r.Detail)
}

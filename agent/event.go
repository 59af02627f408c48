package agent

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// The durable events of a run, one for each entry of its journal. Later releases may add more, so skip the names that
// you don't know. Its live events are RouteMessageDelta, and a model's agx.StreamStarted, deltas and agx.StreamReset.
const (
	RunStarted      agx.EventName = "run.started"      // always the first
	RunResumed      agx.EventName = "run.resumed"      // what was streamed and never replied is withdrawn
	UserMessage     agx.EventName = "user.message"     // the prompt, or a transcript of its audio
	ModelReplied    agx.EventName = "model.replied"    // an agent's turn, which replaces its deltas
	ModelFailed     agx.EventName = "model.failed"     // a step that gave no turn
	RouteStarted    agx.EventName = "route.started"    // the supervisor gave agents a task
	ToolStarted     agx.EventName = "tool.started"     // a tool is about to run
	ToolWithdrawn   agx.EventName = "tool.withdrawn"   // it did not run after all, and may start again
	ToolFinished    agx.EventName = "tool.finished"    // a tool call has its result; this also ends a route
	RunWaiting      agx.EventName = "run.waiting"      // a tool call needs a Decision
	RunDecided      agx.EventName = "run.decided"      // it got one
	RunCheckpoint   agx.EventName = "run.checkpoint"   // an agent's old turns, or a piece of them, were summarised
	ResultShortened agx.EventName = "result.shortened" // an agent is shown only the start and end of a result
	RunDelayed      agx.EventName = "run.delayed"      // a managed run waits for a failure to pass
	RunEnded        agx.EventName = "run.ended"        // not always the last, since a run can be resumed

	MessageSent    agx.EventName = "message.sent"     // a user's message came into the inbox
	MessagePassed  agx.EventName = "message.passed"   // the input guards let it through
	MessageRefused agx.EventName = "message.refused"  // they did not, and no agent will see it
	MessageRead    agx.EventName = "message.read"     // the agent that has the user will see it in its next turn
	ResultRead     agx.EventName = "result.read"      // it will see the result of a call that had waited over a message
	AgentHandedOff agx.EventName = "agent.handed_off" // another agent has the user; this is also its call's result
	AgentHalted    agx.EventName = "agent.halted"     // an agent was stopped short of its answer, and the run goes on
	AgentPrepared  agx.EventName = "agent.prepared"   // Agent.ForRun has made its choice
	TeamStarted    agx.EventName = "team.started"     // a call gave a team its task; ToolFinished has the answer
	ModelUsed      agx.EventName = "model.used"       // a tool or a guard made a request through the run's client

	// A workflow's steps have the events of tool calls, with a Step, and these.

	TimerSet         agx.EventName = "timer.set"         // a step sleeps, or has failed and will be tried again
	RunSignalled     agx.EventName = "run.signalled"     // a wait has its value; this is its result if it had begun
	WorkflowReturned agx.EventName = "workflow.returned" // its function has a result, or a child's has an error
	RunForked        agx.EventName = "run.forked"        // Runner.Fork has made another run from it

	// RouteMessageDelta is a piece of the supervisor's message_to_human.
	RouteMessageDelta agx.EventName = "route.message.delta"
)

// runUnknown stands for an entry of a type that a newer version wrote, so that the sequence has no gap.
const runUnknown agx.EventName = "run.unknown"

// eventNames lists every type of entry that this version knows.
var eventNames = map[entryType]agx.EventName{
	entryStarted:       RunStarted,
	entryResumed:       RunResumed,
	entryUserMessage:   UserMessage,
	entryModelReplied:  ModelReplied,
	entryModelFailed:   ModelFailed,
	entryRouted:        RouteStarted,
	entryToolStarted:   ToolStarted,
	entryToolFinished:  ToolFinished,
	entryWaiting:       RunWaiting,
	entryDecided:       RunDecided,
	entryCheckpoint:    RunCheckpoint,
	entryToolWithdrawn: ToolWithdrawn,
	entryShortened:     ResultShortened,
	entryDelayed:       RunDelayed,
	entryEnded:         RunEnded,

	entryMessageSent:    MessageSent,
	entryMessagePassed:  MessagePassed,
	entryMessageRefused: MessageRefused,
	entryMessageRead:    MessageRead,
	entryResultRead:     ResultRead,
	entryHandedOff:      AgentHandedOff,
	entryHalted:         AgentHalted,
	entryChosen:         AgentPrepared,
	entryTeamStarted:    TeamStarted,
	entryModelUsed:      ModelUsed,

	entryTimerSet:  TimerSet,
	entrySignalled: RunSignalled,
	entryForked:    RunForked,
	entryReturned:  WorkflowReturned,
}

// Event is an event of a run. As JSON it is an agx.Event with more keys.
// Messages are in Response, and a delta or a tool's result in Part.
type Event struct {
	agx.Event
	EventInfo
}

// EventInfo is what a run adds to an event. Past Agent and At, a field is set only on the events that it is about.
type EventInfo struct {
	// Run is the run's id.
	Run string `json:"run"`
	// Sequence numbers the durable events from 1, with no gaps. A live event has the number of the last durable one.
	Sequence int `json:"sequence"`
	// Live marks an event that is only for display, and is not replayed.
	Live bool `json:"live,omitzero"`
	// Agent names the agent that it concerns, if there is one. In a called team that is a path.
	Agent string `json:"agent,omitzero"`
	// Parent is the id of the call whose team that agent is in, as it was first. It is empty for the run's own team.
	Parent string `json:"parent,omitzero"`
	// Inner marks a reply, a live event of one, or a task, that is for another agent and not for the user.
	Inner bool `json:"inner,omitzero"`
	// At is when a durable event happened.
	At time.Time `json:"at,omitzero"`

	// Call is the id of a tool call, which the events about it share until one Replaces it.
	Call string `json:"call,omitzero"`
	// Replaces is the call's earlier id, on a RunWaiting that asks about it again under a new one.
	Replaces string `json:"replaces,omitzero"`
	// Tool is the name of that call's tool.
	Tool string `json:"tool,omitzero"`
	// Arguments are the call's when it starts or waits, and a person's own when they were edited.
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Step is set if that call is a workflow's step, and is its name within that workflow, as in receipts[3]/read.
	Step string `json:"step,omitzero"`
	// StepKind is then function, request, extract, team, workflow, sleep or wait. Later releases may add kinds.
	StepKind string `json:"step_kind,omitzero"`
	// ItemDigest is set for a step within a map, and shows whether its item has moved since. Its form may change.
	ItemDigest string `json:"item_digest,omitzero"`
	// WakeAt is the time of a TimerSet, or on RunWaiting the wait's limit.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// Route is set on RouteStarted.
	Route *Route `json:"route,omitzero"`
	// To names the agent that gets the user on AgentHandedOff, and the task on TeamStarted. On RunForked it is the fork.
	To string `json:"to,omitzero"`
	// InboxID is the same on all the events about one message that was sent to the run.
	InboxID string `json:"inbox_id,omitzero"`
	// Tools names those that were chosen, on AgentPrepared.
	Tools []string `json:"tools,omitempty"`
	// Question is a tool's, on RunWaiting and on the RunDecided that answers it.
	Question string `json:"question,omitzero"`
	// WaitsFor is set on RunWaiting.
	WaitsFor WaitReason `json:"waits_for,omitzero"`
	// Action is what was decided, on RunDecided.
	Action Action `json:"action,omitzero"`
	// By is who decided, if the Decision said.
	By string `json:"by,omitzero"`
	// Attempts lists the calls behind a model's event, retries and fallbacks too.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Totals adds those calls up.
	Totals store.Totals `json:"totals,omitzero"`
	// Status says how the run ended, on RunEnded.
	Status Status `json:"status,omitzero"`
	// Reason says why, if it stopped or failed, on RunDelayed, and on the event of what was cut short.
	Reason Reason `json:"reason,omitzero"`
	// RetryAt is when the run is tried again, on RunDelayed.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Detail is an explanation for people, or on RunCheckpoint the summary, on AgentPrepared the instructions,
	// on a RunDecided with Answer the user's words, and on RunSignalled the value.
	Detail string `json:"detail,omitzero"`
}

// Attempt is one call to a provider.
type Attempt struct {
	// Provider is the name of the one that was called.
	Provider string `json:"provider"`
	// Model is the name that was sent to it.
	Model string `json:"model"`
	// StartedAt is when the call began, after any wait for a throttle.
	StartedAt time.Time `json:"started_at"`
	// LatencyMS is how long it took, to the end of its reply.
	LatencyMS int64 `json:"latency_ms"`
	// Error is nil if it succeeded.
	Error *agx.Error `json:"error,omitzero"`
}

// MarshalJSON writes the event as an agx.Event, with the keys of EventInfo after its own.
func (e Event) MarshalJSON() ([]byte, error) {
	info, err := jsonx.MarshalOpen(e.EventInfo, e.Extra)
	if err != nil {
		return nil, err
	}
	e.Extra = agx.Extra(info)
	return e.Event.MarshalJSON()
}

// UnmarshalJSON reads what MarshalJSON writes, and keeps any other key in Extra.
func (e *Event) UnmarshalJSON(data []byte) error {
	*e = Event{}
	if err := e.Event.UnmarshalJSON(data); err != nil || e.Extra == "" {
		return err
	}
	if err := jsonx.UnmarshalOpen([]byte(e.Extra), &e.EventInfo, &e.Extra); err != nil {
		return err
	}
	hasMessage := e.Name == UserMessage || e.Name == MessageSent || e.Name == ModelReplied || e.Status == StatusCompleted
	mayHaveMessage := e.Name == TeamStarted || e.Name == WorkflowReturned
	if !hasMessage && (!mayHaveMessage || !jsonx.Value(data).Get("response").Get("messages").Present()) {
		return nil
	}
	// An agx.Event has read a message of one part into Part, as if it were a delta.
	e.Role = ""
	e.Part = agx.Part{}
	e.Response = new(agx.Response)
	return e.Response.UnmarshalJSON(jsonx.Value(data).Get("response"))
}

// event returns an entry as the run's readers see it.
func (e *entry) event(runID string, sequence int) Event {
	var ev Event
	ev.Name = cmp.Or(eventNames[e.Type], runUnknown)
	ev.Error = e.Error
	ev.EventInfo = EventInfo{
		Run:        runID,
		Sequence:   sequence,
		Agent:      e.Agent,
		Parent:     e.Parent,
		Inner:      e.Inner,
		At:         e.At,
		To:         e.To,
		InboxID:    e.Of,
		Tools:      e.Tools,
		Question:   e.Question,
		Call:       e.Call,
		Replaces:   e.Replaces,
		Tool:       e.Tool,
		Arguments:  e.Arguments,
		Step:       e.Step,
		StepKind:   string(e.Kind),
		ItemDigest: e.Items,
		WakeAt:     e.WakeAt,
		Route:      e.Route,
		WaitsFor:   e.WaitsFor,
		Action:     e.Action,
		By:         e.By,
		Attempts:   e.Attempts,
		Totals:     e.Totals,
		Status:     e.Status,
		Reason:     e.Reason,
		RetryAt:    e.RetryAt,
		Detail:     cmp.Or(e.Detail, e.Unknown()),
	}
	switch e.Type {
	case entryCheckpoint:
		ev.Detail = e.Summary
	case entryChosen:
		ev.Detail = e.Instructions
	case entryDecided, entrySignalled:
		ev.Detail = e.Text
	case entryMessageSent:
		ev.InboxID = e.ID
	case entryToolFinished:
		if e.CopiedFrom != "" {
			ev.Detail = "it was kept by the fork"
		}
	}
	if e.Result != nil {
		ev.Role = agx.RoleTool
		ev.Part = *e.Result
	}
	if e.Message != nil {
		ev.MsgID = e.Message.ID
		ev.Response = &agx.Response{Messages: []agx.Message{*e.Message}, Warnings: e.Warnings}
	}
	if e.Message != nil && e.Usage != nil {
		ev.Response.Usage = *e.Usage
	}
	return ev
}

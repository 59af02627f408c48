package agent

import (
	"encoding/json"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// The durable events of a run. Its live ones are RouteMessageDelta, and a model's agx.StreamStarted, deltas and agx.StreamReset.
const (
	RunStarted    agx.EventName = "run.started"
	RunResumed    agx.EventName = "run.resumed" // what was streamed and never replied is withdrawn
	UserMessage   agx.EventName = "user.message"
	ModelReplied  agx.EventName = "model.replied"
	ModelFailed   agx.EventName = "model.failed"
	RouteStarted  agx.EventName = "route.started"
	ToolStarted   agx.EventName = "tool.started"
	ToolFinished  agx.EventName = "tool.finished" // also ends a route
	RunWaiting    agx.EventName = "run.waiting"
	RunDecided    agx.EventName = "run.decided"
	RunCheckpoint agx.EventName = "run.checkpoint"
	RunEnded      agx.EventName = "run.ended"

	// RouteMessageDelta is a piece of the supervisor's message_to_human.
	RouteMessageDelta agx.EventName = "route.message.delta"
)

var eventNames = map[entryType]agx.EventName{
	entryStarted: RunStarted, entryResumed: RunResumed, entryUserMessage: UserMessage, entryModelReplied: ModelReplied,
	entryModelFailed: ModelFailed, entryRouted: RouteStarted, entryToolStarted: ToolStarted, entryToolFinished: ToolFinished,
	entryWaiting: RunWaiting, entryDecided: RunDecided, entryCheckpoint: RunCheckpoint, entryEnded: RunEnded,
}

// Event is an event of a run. As JSON it is an agx.Event with more keys.
// Messages are in Response, and a delta or a tool's result in Part.
type Event struct {
	agx.Event
	EventInfo
}

// EventInfo is what a run adds to an event.
type EventInfo struct {
	Run string `json:"run"`
	// Sequence numbers the durable events from 1, with no gaps. A live event has the number of the last durable one.
	Sequence int `json:"sequence"`
	// Live marks an event that is only for display, and is not replayed.
	Live  bool      `json:"live,omitzero"`
	Agent string    `json:"agent,omitzero"`
	At    time.Time `json:"at,omitzero"`

	Call      string          `json:"call,omitzero"`
	Tool      string          `json:"tool,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Route     *Route          `json:"route,omitzero"`
	WaitsFor  WaitReason      `json:"waits_for,omitzero"`
	Action    Action          `json:"action,omitzero"`
	By        string          `json:"by,omitzero"`
	// Attempts lists the calls behind a model's event, retries and fallbacks too, and Totals adds them up.
	Attempts []Attempt    `json:"attempts,omitempty"`
	Totals   store.Totals `json:"totals,omitzero"`
	Status   Status       `json:"status,omitzero"`
	Reason   Reason       `json:"reason,omitzero"`
	Detail   string       `json:"detail,omitzero"`
}

// Attempt is one call to a provider.
type Attempt struct {
	Provider  string     `json:"provider"`
	Model     string     `json:"model"`
	StartedAt time.Time  `json:"started_at"`
	LatencyMS int64      `json:"latency_ms"`
	Error     *agx.Error `json:"error,omitzero"`
}

// MarshalJSON implements [json.Marshaler].
func (e Event) MarshalJSON() ([]byte, error) {
	info, err := jsonx.MarshalOpen(e.EventInfo, e.Extra)
	if err != nil {
		return nil, err
	}
	e.Extra = agx.Extra(info)
	return e.Event.MarshalJSON()
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Event) UnmarshalJSON(data []byte) error {
	*e = Event{}
	if err := e.Event.UnmarshalJSON(data); err != nil || e.Extra == "" {
		return err
	}
	if err := jsonx.UnmarshalOpen([]byte(e.Extra), &e.EventInfo, &e.Extra); err != nil {
		return err
	}
	if e.Name != UserMessage && e.Name != ModelReplied && e.Status != StatusCompleted {
		return nil
	}
	// An agx.Event reads a message of one part into Part, as if it were a delta.
	e.Role, e.Part, e.Response = "", agx.Part{}, new(agx.Response)
	return e.Response.UnmarshalJSON(jsonx.Value(data).Get("response"))
}

func (e *entry) event(run string, sequence int) Event {
	ev := Event{agx.Event{Name: eventNames[e.Type], Error: e.Error}, EventInfo{
		Run: run, Sequence: sequence, Agent: e.Agent, At: e.At, Call: e.Call, Tool: e.Tool, Arguments: e.Arguments, Route: e.Route,
		WaitsFor: e.WaitsFor, Action: e.Action, By: e.By, Attempts: e.Attempts, Totals: e.Totals,
		Status: e.Status, Reason: e.Reason, Detail: e.Detail + e.Summary,
	}}
	if e.Result != nil {
		ev.Role, ev.Part = agx.RoleTool, *e.Result
	}
	if e.Message != nil {
		ev.MsgID, ev.Response = e.Message.ID, &agx.Response{Messages: []agx.Message{*e.Message}, Warnings: e.Warnings}
		if e.Usage != nil {
			ev.Response.Usage = *e.Usage
		}
	}
	return ev
}

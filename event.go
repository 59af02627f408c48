package agx

import "strings"

// EventName says what an Event reports. Later releases may add names, so readers skip those that they don't know.
type EventName string

// The events of a stream: StreamStarted, then deltas and a done event for each
// part, then exactly one of StreamCompleted and StreamError.
const (
	// StreamStarted gives the reply's MsgID.
	StreamStarted EventName = "stream.started"
	// StreamUsage gives the running totals of the call in flight, in Event.Response.
	StreamUsage EventName = "stream.usage"
	// StreamReset withdraws all the parts that were delivered so far. It comes only with Request.RetryMidStream or
	// Request.Corrections, or when middleware answers with another reply than the one that it let through.
	StreamReset EventName = "stream.reset"
	// StreamCompleted gives the whole response.
	StreamCompleted EventName = "stream.completed"
	// StreamError gives the error, and whatever had arrived.
	StreamError EventName = "stream.error"

	// A delta's Part holds only the new piece. A done event's Part is whole, and replaces the deltas.
	TextDelta      EventName = "stream.text.delta"
	TextDone       EventName = "stream.text.done"
	JSONDelta      EventName = "stream.json.delta"
	JSONDone       EventName = "stream.json.done"
	ReasoningDelta EventName = "stream.reasoning.delta"
	ReasoningDone  EventName = "stream.reasoning.done"
	ToolCallDelta  EventName = "stream.tool_call.delta"
	ToolCallDone   EventName = "stream.tool_call.done"
	ImageDone      EventName = "stream.image.done"
	ProviderDone   EventName = "stream.provider.done"
)

// IsDelta reports whether the event carries a new piece of a part, in Part.Text or Part.Arguments.
func (n EventName) IsDelta() bool { return strings.HasSuffix(string(n), ".delta") }

// IsDone reports whether the event carries a whole part. No delta of that part follows it.
func (n EventName) IsDone() bool { return strings.HasSuffix(string(n), ".done") }

func (t PartType) deltaEvent() EventName { return "stream." + EventName(t) + ".delta" }
func (t PartType) doneEvent() EventName  { return "stream." + EventName(t) + ".done" }

// Event is one step of a stream. Its Name says which of the other fields are set.
// As JSON it is {"eventName","indexes","response"}, with its part inside a response of one message.
type Event struct {
	// Name says what has happened.
	Name EventName
	// OutputIndex is the message's place in the response, and ContentIndex the part's in the message.
	// The deltas of several parts may alternate.
	OutputIndex, ContentIndex int
	// MsgID is the id of the reply's message. It stays the same from the first event to the
	// stored message, through retries and fallbacks, unless middleware answers with another reply.
	MsgID string
	// Role is the message's role. Empty means the assistant.
	Role Role
	// Part is the new piece in a delta, and the whole part in a done event.
	Part Part
	// Response is set on StreamCompleted and StreamUsage, and on StreamError when anything had arrived.
	// Any other event that was read from JSON has one only if it holds more than the fields above can.
	Response *Response
	// Error is set on StreamError.
	Error *Error
	// Extra holds the unknown keys of an event that was read from JSON.
	Extra Extra
}

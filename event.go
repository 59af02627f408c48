package agx

import (
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// EventName says what an Event reports. Readers skip names that they don't know.
type EventName string

// The events of a stream: StreamStarted, then deltas and a done event for each
// part, then exactly one of StreamCompleted and StreamError.
const (
	StreamStarted EventName = "stream.started"
	// StreamUsage gives running totals in Event.Response.
	StreamUsage EventName = "stream.usage"
	// StreamReset withdraws all that was delivered so far.
	StreamReset     EventName = "stream.reset"
	StreamCompleted EventName = "stream.completed"
	StreamError     EventName = "stream.error"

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

// IsDelta reports whether the event carries a new piece of a part.
func (n EventName) IsDelta() bool { return strings.HasSuffix(string(n), ".delta") }

// IsDone reports whether the event carries a whole part.
func (n EventName) IsDone() bool { return strings.HasSuffix(string(n), ".done") }

func (n EventName) carriesResponse() bool {
	return n == StreamCompleted || n == StreamUsage || n == StreamError
}

// Event is one step of a stream. As JSON it is {"eventName","indexes","response"}.
type Event struct {
	Name EventName
	// OutputIndex is the message's place in the response, and ContentIndex the part's in the message.
	OutputIndex, ContentIndex int
	// MsgID stays the same from the first event to the stored message.
	MsgID string
	// Role is the message's role. Empty means the assistant.
	Role Role
	Part Part
	// Response is set on StreamCompleted and StreamUsage, and on StreamError when anything had arrived.
	// Any other event that was read from JSON has one only if it holds more than the fields above can.
	Response *Response
	Error    *Error
	Extra    Extra
}

// MarshalJSON implements [encoding/json.Marshaler].
func (e Event) MarshalJSON() ([]byte, error) {
	w := jsonx.Writer{Buf: make([]byte, 0, 320)}
	w.Open('{').Field("eventName", string(e.Name))
	w.Key("indexes").Open('{').Key("outputIndex").Int(e.OutputIndex).Key("contentIndex").Int(e.ContentIndex).Close('}')
	w.Key("response")
	if e.Response != nil {
		e.Response.write(&w, e.Response.Usage != Usage{} || e.Name.carriesResponse())
	} else {
		e.writeMessage(&w)
	}
	if e.Error != nil {
		e.Error.write(w.Key("error"))
	}
	return w.Members(jsonx.Value(e.Extra)).Close('}').Buf, nil
}

func (e *Event) writeMessage(w *jsonx.Writer) {
	w.Open('{').Key("messages").Open('[')
	if e.MsgID != "" || e.Part.Type != "" {
		m := Message{ID: e.MsgID, Role: e.Role}
		if m.Role == "" {
			m.Role = RoleAssistant
		}
		if e.Part.Type != "" {
			m.Content = []Part{e.Part}
		}
		m.write(w)
	}
	w.Close(']').Close('}')
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (e *Event) UnmarshalJSON(data []byte) error {
	var read struct {
		Name    EventName `json:"eventName"`
		Indexes struct {
			Output  int `json:"outputIndex"`
			Content int `json:"contentIndex"`
		} `json:"indexes"`
		Response *Response `json:"response"`
		Error    *Error    `json:"error"`
	}
	*e = Event{}
	if err := jsonx.UnmarshalOpen(data, &read, &e.Extra); err != nil {
		return err
	}
	e.Name, e.OutputIndex, e.ContentIndex, e.Error = read.Name, read.Indexes.Output, read.Indexes.Content, read.Error
	res := read.Response
	if res == nil {
		return nil
	}
	if len(res.Messages) > 0 {
		e.MsgID = res.Messages[0].ID
	}
	if len(res.Messages) == 1 && res.Usage == (Usage{}) {
		m := &res.Messages[0]
		if len(m.Content) == 1 {
			e.Part = m.Content[0]
		}
		if m.Role != RoleAssistant {
			e.Role = m.Role
		}
	}
	if !res.isOnePart() {
		e.Response = res
	}
	if e.Error != nil {
		e.Error.Partial = e.Response
	}
	return nil
}

// isOnePart reports whether an Event's flat fields can hold all of the response.
func (r *Response) isOnePart() bool {
	for _, m := range r.Messages {
		if len(m.Content) > 1 || m.Segments != nil || m.ReasoningReset || m.Extra != "" {
			return false
		}
	}
	return len(r.Messages) <= 1 && r.Usage == Usage{} && r.Object == ResponseObject{} && r.Embeddings == nil &&
		r.RequestParams == nil && r.Warnings == nil && r.Cost == nil && r.Conversation == "" && r.Extra == ""
}

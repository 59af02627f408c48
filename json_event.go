package agx

import (
	"cmp"

	"github.com/agx-framework/agx/internal/jsonx"
)

// usualEventBytes is room for a delta's JSON, so that writing one allocates once.
const usualEventBytes = 320

// MarshalJSON writes the event as the format has it, with a part inside a response of one message.
func (e Event) MarshalJSON() ([]byte, error) {
	w := jsonx.Writer{Buf: make([]byte, 0, usualEventBytes)}
	w.Open('{')
	w.Field("eventName", string(e.Name))

	w.Key("indexes").Open('{')
	w.Key("outputIndex").Int(e.OutputIndex)
	w.Key("contentIndex").Int(e.ContentIndex)
	w.Close('}')

	w.Key("response")
	if e.Response != nil {
		alwaysHasUsage := e.Name == StreamCompleted || e.Name == StreamUsage || e.Name == StreamError
		e.Response.write(&w, alwaysHasUsage || e.Response.Usage != Usage{})
	} else {
		e.writePartAsResponse(&w)
	}
	if e.Error != nil {
		e.Error.write(w.Key("error"))
	}
	w.Members(jsonx.Value(e.Extra))
	return w.Close('}').Buf, nil
}

func (e *Event) writePartAsResponse(w *jsonx.Writer) {
	w.Open('{').Key("messages").Open('[')
	if e.MsgID != "" || e.Part.Type != "" {
		m := Message{ID: e.MsgID, Role: cmp.Or(e.Role, RoleAssistant)}
		if e.Part.Type != "" {
			m.Content = []Part{e.Part}
		}
		m.write(w)
	}
	w.Close(']').Close('}')
}

// UnmarshalJSON reads what MarshalJSON writes. A response of one part is read into MsgID, Role and Part.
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
	e.Name = read.Name
	e.OutputIndex = read.Indexes.Output
	e.ContentIndex = read.Indexes.Content
	e.Error = read.Error
	if read.Response != nil {
		e.unpack(read.Response)
	}
	if e.Error != nil {
		e.Error.Partial = e.Response
	}
	return nil
}

// unpack fills the event's flat fields from its response, and keeps the response if they cannot hold all of it.
func (e *Event) unpack(res *Response) {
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
	if !res.isAtMostOnePart() {
		e.Response = res
	}
}

func (r *Response) isAtMostOnePart() bool {
	for _, m := range r.Messages {
		if len(m.Content) > 1 || m.Segments != nil || m.ReasoningReset || m.Agent != "" || m.Extra != "" {
			return false
		}
	}
	return len(r.Messages) <= 1 && r.Usage == Usage{} && r.Object == ResponseObject{} && r.Embeddings == nil &&
		r.RequestParams == nil && r.Warnings == nil && r.Cost == nil && r.Conversation == "" && r.Extra == ""
}

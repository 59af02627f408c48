package agx

import (
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A message's exact bytes are part of the stored format, since a store finds a history again by their hash.
// Never reorder these keys, and leave a new one out when it is empty.

// MarshalJSON writes the message, always with the same bytes, and with the keys of Extra last. It cannot fail.
func (m Message) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	m.write(&w)
	return w.Buf, nil
}

func (m *Message) write(w *jsonx.Writer) {
	w.Open('{')
	w.Optional("msg_id", m.ID)
	w.Field("role", string(m.Role))
	writeParts(w.Key("content"), m.Content)
	if len(m.Segments) > 0 {
		w.Key("segments").Open('[')
		for i := range m.Segments {
			m.Segments[i].write(w)
		}
		w.Close(']')
	}
	if m.ReasoningReset {
		w.Key("reasoning_reset").Bool(true)
	}
	w.Optional("team_agent", m.Agent)
	w.Members(jsonx.Value(m.Extra))
	w.Close('}')
}

// UnmarshalJSON reads a message. Its content may be a string or a single part, its role may be in any letter
// case, and its tool calls or its result may be written as in Chat Completions.
func (m *Message) UnmarshalJSON(data []byte) error {
	var read struct {
		ID             string          `json:"msg_id"`
		Role           Role            `json:"role"`
		Content        oneOrMany[Part] `json:"content"`
		Segments       []Segment       `json:"segments"`
		ReasoningReset bool            `json:"reasoning_reset"`
		Agent          string          `json:"team_agent"`
	}
	var extra Extra
	if err := jsonx.UnmarshalOpen(data, &read, &extra); err != nil {
		return err
	}
	*m = Message{
		ID:             read.ID,
		Role:           canonical(read.Role, roles),
		Content:        read.Content,
		Segments:       read.Segments,
		ReasoningReset: read.ReasoningReset,
		Agent:          read.Agent,
		Extra:          extra,
	}
	if strings.EqualFold(string(m.Role), chatSystemRole) {
		m.Role = RoleSystem
	}
	if extra != "" {
		m.adoptChatKeys()
	}
	return nil
}

// MarshalJSON writes the segment, with the keys of Extra last. It cannot fail.
func (s Segment) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	s.write(&w)
	return w.Buf, nil
}

func (s *Segment) write(w *jsonx.Writer) {
	w.Open('{')
	w.Key("start").Float(s.Start)
	w.Key("end").Float(s.End)
	w.Field("text", s.Text)
	w.Optional("speaker", s.Speaker)
	w.Members(jsonx.Value(s.Extra))
	w.Close('}')
}

// UnmarshalJSON reads a segment, and keeps its unknown keys in Extra.
func (s *Segment) UnmarshalJSON(data []byte) error {
	type fields Segment
	return jsonx.UnmarshalOpen(data, (*fields)(s), &s.Extra)
}

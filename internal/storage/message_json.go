package storage

import (
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
)

// maxMessageDepth bounds the nesting of a stored message. It is above a request's limit, so that whatever can be sent
// can be stored, and below an import's, so that whatever is stored can be exported and imported.
const maxMessageDepth = limit.Depth + 24

// Message is a message with the JSON that is stored for it.
type Message struct {
	*agx.Message
	Body jsonx.Value
	// Foreign says that Body was imported, and may be spelled otherwise than AGX would.
	Foreign bool
}

// Encode pairs messages with their JSON. The result points into the slice that it is given.
func Encode(messages []agx.Message) []Message {
	encoded := make([]Message, len(messages))
	for i := range messages {
		body, _ := messages[i].MarshalJSON() // it cannot fail
		encoded[i] = Message{Message: &messages[i], Body: body}
	}
	return encoded
}

// Decode reads stored messages. An error names the message and the place in it.
func Decode(bodies []jsonx.Value) ([]agx.Message, error) {
	messages := make([]agx.Message, len(bodies))
	for i, body := range bodies {
		if err := messages[i].UnmarshalJSON(body); err != nil {
			return nil, unreadableMessage(i, err)
		}
	}
	return messages, nil
}

func unreadableMessage(index int, err error) error {
	fault := jsonx.Explain(err)
	if fault.Path == "" {
		return fmt.Errorf("messages[%d]: %s", index, fault.Problem)
	}
	return fmt.Errorf("messages[%d].%s: %s", index, fault.Path, fault.Problem)
}

// Check returns an error for the first message that would make its conversation impossible to load or to import.
func Check(messages []Message) error {
	for i, m := range messages {
		if m.Role == "" {
			return fmt.Errorf("messages[%d]: it has no role", i)
		}
		if depth, _ := m.Body.Measure(); depth > maxMessageDepth {
			return fmt.Errorf("messages[%d]: nested more than %d deep", i, maxMessageDepth)
		}
		if m.alwaysLoads() {
			continue
		}
		var loaded agx.Message
		if err := loaded.UnmarshalJSON(m.Body); err != nil {
			return unreadableMessage(i, err)
		}
	}
	return nil
}

// alwaysLoads reports whether the message holds only plain fields, whose JSON needs no trial reading. Raw JSON, numbers
// and nested parts are the caller's, and may be anything.
func (m Message) alwaysLoads() bool {
	mayNotLoad := func(p agx.Part) bool {
		return p.Extra != "" || p.Origin != nil || p.Citations != nil || p.Content != nil
	}
	return m.Extra == "" && m.Segments == nil && !slices.ContainsFunc(m.Content, mayNotLoad)
}

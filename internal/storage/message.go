package storage

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Message is a message with the JSON that is stored for it.
type Message struct {
	*agx.Message
	Body jsonx.Value
	// Foreign says that Body was imported, and may be spelled otherwise than AGX would.
	Foreign bool
}

// Encode pairs messages with their JSON.
func Encode(messages []agx.Message) []Message {
	encoded := make([]Message, len(messages))
	for i := range messages {
		encoded[i].Message = &messages[i]
		encoded[i].Body, _ = messages[i].MarshalJSON() // it cannot fail
	}
	return encoded
}

// Decode reads stored messages.
func Decode(bodies []jsonx.Value) ([]agx.Message, error) {
	messages := make([]agx.Message, len(bodies))
	for i, body := range bodies {
		if err := messages[i].UnmarshalJSON(body); err != nil {
			fault := jsonx.Explain(err)
			return nil, fmt.Errorf("%s: %s", strings.TrimSuffix(fmt.Sprintf("messages[%d].%s", i, fault.Path), "."), fault.Problem)
		}
	}
	return messages, nil
}

// MaxDepth bounds the nesting of a message. It is above a request's limit, and below an import's.
const MaxDepth = 280

// Check finds a message that would make its conversation impossible to load or to import.
func Check(messages []Message) error {
	bodies := make([]jsonx.Value, len(messages))
	for i, m := range messages {
		if m.Role == "" {
			return fmt.Errorf("messages[%d]: it has no role", i)
		}
		if depth, _ := m.Body.Measure(); depth > MaxDepth {
			return fmt.Errorf("messages[%d]: nested more than %d deep", i, MaxDepth)
		}
		if bodies[i] = m.Body; m.Extra == "" && m.Segments == nil && !slices.ContainsFunc(m.Content, holdsRawJSON) {
			bodies[i] = jsonx.Value("{}") // AGX wrote all of it, so it loads
		}
	}
	_, err := Decode(bodies)
	return err
}

func holdsRawJSON(p agx.Part) bool {
	return p.Extra != "" || p.Origin != nil || p.Citations != nil || p.Content != nil
}

func seed(owner string) []byte { return link(nil, []byte(owner)) }

func link(chain, body []byte) []byte {
	hash := sha256.New()
	hash.Write(chain)
	hash.Write(body)
	return hash.Sum(nil)[:16]
}

// extend hashes a message onto a history. It leaves out msg_id, which callers often drop.
func (m Message) extend(chain []byte) []byte {
	if m.Foreign {
		m.Body, _ = m.MarshalJSON() // it cannot fail
	}
	s := jsonx.Scan(m.Body)
	if s.Literal(`{"msg_id":`) {
		return link(chain, m.Body[len(`{"msg_id":,`)+len(s.Skip()):])
	}
	return link(chain, m.Body[1:])
}

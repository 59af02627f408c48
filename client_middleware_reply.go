package agx

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx/internal/ids"
)

// isUnfinished reports whether middleware has built a response itself. Every one from next has a status.
func (r *Response) isUnfinished() bool { return r.Object.Status == "" }

// finishOwnReply does for a response that request middleware has built what a call does for a provider's: it fills in
// what was left out, on a copy, and holds it to the request. No model was asked, so nothing is priced or restored.
func finishOwnReply(req *Request, res Response, relay *relay) (*Response, *Error) {
	res.Type = req.Type
	res.Object.Model = cmp.Or(res.Object.Model, req.Model)
	if res.Type != TypeEmbedding {
		res.Messages = ownMessages(res.Messages, res.Type, relay)
	}
	res.completeObject(StatusCompleted)

	asked := &outgoing{request: *req}
	if len(req.Schema) > 0 && req.Type == TypeJSON {
		compiled, err := asked.compile("schema", req.Schema)
		if err != nil {
			return nil, err
		}
		asked.output = compiled.AsWritten()
	}
	if err := asked.checkReply(&res); err != nil {
		res.Object.Status = StatusFailed
		err.Partial = &res
		return nil, err
	}
	return &res, nil
}

// ownMessages returns a copy of the messages whose first has a role and an id, and parts that may be changed.
func ownMessages(messages []Message, kind RequestType, relay *relay) []Message {
	messages = slices.Clone(messages)
	if len(messages) == 0 {
		messages = []Message{{}}
	}
	m := &messages[0]
	m.Content = slices.Clone(m.Content)
	if kind == TypeTranscription { // the user's words, and not a model's turn
		m.Role = cmp.Or(m.Role, RoleUser)
		return messages
	}

	m.Role = cmp.Or(m.Role, RoleAssistant)
	if id, shown := relay.ownEventsID(); shown {
		m.ID = cmp.Or(m.ID, id)
	} else {
		m.ID = cmp.Or(m.ID, ids.UUID())
	}
	return messages
}

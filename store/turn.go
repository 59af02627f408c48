package store

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// turn is a request with its calls, ready to be written into a conversation.
type turn struct {
	scope   storage.Scope
	owner   string
	request *agx.Request
	// marked is nil unless the request is the gateway's.
	marked *recall.Marked
	// outline has the request's settings, and is set by encode. Encoded is what messages returns, or nil until then.
	outline sent.Outline
	encoded []storage.Message
	// history is that of the conversation which the request names, as it was when the request began.
	history []agx.Message
	// calls are in the order in which they ended.
	calls []Call
	log   sent.Log
}

// encode does what need not wait for the transaction, for which other writers may have to wait.
func (t *turn) encode() {
	t.outline = sent.NewOutline(t.request)
	if t.marked == nil { // otherwise most of the messages are likely to be stored already
		t.messages()
	}
}

// messages returns the request's messages with their JSON, which it makes only once.
func (t *turn) messages() []storage.Message {
	if t.encoded == nil {
		t.encoded = storage.Encode(t.request.Messages)
	}
	return t.encoded
}

// messagesFrom returns those from an index on, and encodes no others.
func (t *turn) messagesFrom(index int) []storage.Message {
	return storage.Encode(t.request.Messages[index:])
}

// savedTurn is the outcome of saving a turn.
type savedTurn struct {
	place place
	// response is a copy of the request's that names the conversation, or nil if the request failed.
	response *agx.Response
	// updated is the time that the conversation was given.
	updated int64
	// outline is that of the request, for any further call.
	outline sent.Outline
}

// save writes the turn. The response is nil if the request failed, and there must then be a call. A new conversation,
// if one is needed, gets newID. A transaction may run more than once, so save changes neither the calls nor res.
func (t *turn) save(tx *storage.Tx, newID string, res *agx.Response) (savedTurn, error) {
	to, err := t.findTarget(tx, newID, res != nil)
	if err != nil {
		return savedTurn{}, err
	}
	if err := storage.Check(to.asked); err != nil {
		return savedTurn{}, err
	}
	if res == nil {
		return t.saveFailure(tx, to)
	}
	return t.saveReply(tx, to, res)
}

// isSaved reports whether an earlier attempt to save the turn went through, and only its answer was lost.
func (t *turn) isSaved(tx *storage.Tx, attempt savedTurn) bool {
	if attempt.place.conversation == "" {
		return false
	}
	if len(t.calls) == 0 {
		c, err := tx.Conversation(t.scope, attempt.place.conversation)
		return err == nil && c.Updated == attempt.updated
	}
	return t.calls[0].isStored(tx)
}

// saveReply adds the request's messages and the reply to the conversation. The call that produced the reply is stored
// with the response as the caller gets it. Its Usage and Cost stay its own.
func (t *turn) saveReply(tx *storage.Tx, to target, res *agx.Response) (savedTurn, error) {
	c := to.conversation
	reply := *res
	reply.Conversation = c.ID
	if reply.Type == agx.TypeEmbedding {
		reply.Messages = nil // vectors are no turn of a conversation
	}

	calls := slices.Clone(t.calls)
	deciding := &Call{Model: reply.Object.Model, Status: reply.Object.Status} // if middleware answered by itself
	if len(calls) > 0 {
		deciding = &calls[len(calls)-1]
	}
	if producer := producerOf(&reply, calls); producer != nil {
		dropVectors(calls) // the response has those of all the batches
		producer.Response = &reply
		deciding = producer
	}

	position := c.Length + len(to.asked)
	outline := to.outline.WithConversation(c.Length, position)
	t.describe(c, deciding)
	answer := storage.Encode(reply.Messages)
	tx.SaveConversation(c, slices.Concat(to.asked, answer))
	if t.marked != nil {
		to.start.Save(tx, c)
		t.marked.SaveHandles(tx, c, answer)
	}
	saved, err := t.insertCalls(tx, c, calls, position, outline)
	saved.response = &reply
	return saved, err
}

// saveFailure adds no messages to the conversation. They are kept with the last call instead.
func (t *turn) saveFailure(tx *storage.Tx, to target) (savedTurn, error) {
	c := to.conversation
	calls := slices.Clone(t.calls)
	last := &calls[len(calls)-1]
	for _, m := range to.asked {
		last.Input = append(last.Input, *m.Message)
	}

	c.TitleFrom(to.asked)
	t.describe(c, last)
	tx.SaveConversation(c, nil)
	return t.insertCalls(tx, c, calls, c.Length, to.outline.WithMessages(to.asked))
}

// describe updates what a list shows of the conversation, from the request and the call that decided its outcome.
func (t *turn) describe(c *storage.Conversation, call *Call) {
	c.Model = call.Model
	c.Status = string(call.Status)
	c.Updated = storage.Now()

	if c.Title == "" && len(t.request.Input) > 0 { // an embedding has texts, and no messages
		c.Title = storage.Title(t.request.Input[0])
	}
	if len(t.request.Metadata) > 0 {
		earlier := jsonx.Value(c.Details).Get("metadata")
		added, _ := jsonx.Marshal(t.request.Metadata) // strings always encode
		c.SetDetail("metadata", jsonx.Merge(earlier, added))
	}
}

func (t *turn) insertCalls(
	tx *storage.Tx, c *storage.Conversation, calls []Call, position int, outline sent.Outline,
) (savedTurn, error) {
	for _, call := range calls {
		call.Position = position
		if err := call.insert(tx, c, t.log.Record(call.ID, outline)); err != nil {
			return savedTurn{}, err
		}
		outline = t.log.After(call.ID, outline)
	}
	return savedTurn{place: place{conversation: c.ID, position: position}, updated: c.Updated, outline: outline}, nil
}

// dropVectors gives each call of an embedding a copy of its response with no vectors.
func dropVectors(calls []Call) {
	for i, call := range calls {
		if call.Response == nil || call.Response.Embeddings == nil {
			continue
		}
		bare := *call.Response
		bare.Embeddings = nil
		bare.Messages = nil
		calls[i].Response = &bare
	}
}

// producerOf returns the call that a response came from, or nil if no call succeeded and middleware made it up.
//
// Usually one call succeeded, or one for each batch of an embedding, and the last is meant. Under middleware that calls
// next more than once there may be several to choose from. Then it is the latest of those that are most like the
// response, which that middleware may have edited.
func producerOf(res *agx.Response, calls []Call) *Call {
	var best *Call
	for i := range calls {
		call := &calls[i]
		if call.Error != nil || call.Response == nil {
			continue
		}
		if best == nil || likeness(call.Response, res) >= likeness(best.Response, res) {
			best = call
		}
	}
	return best
}

// likeness rates the signs that two responses are the same reply. Each sign outweighs all the weaker ones together.
func likeness(a, b *agx.Response) (score int) {
	const (
		sameMessageID  = 4 // each next of request middleware has its own, but those of call middleware share one
		sameResponseID = 2 // the provider's, which not all give
		sameText       = 1
	)
	if messageID(a) == messageID(b) {
		score += sameMessageID
	}
	if a.Object.ID == b.Object.ID {
		score += sameResponseID
	}
	if a.Text() == b.Text() {
		score += sameText
	}
	return score
}

func messageID(res *agx.Response) string {
	if len(res.Messages) == 0 {
		return ""
	}
	return res.Messages[0].ID
}

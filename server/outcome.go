package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// maxKeptBody bounds a reply that is stored with its key.
const maxKeptBody = 1 << 20

// outcome is what is stored of a request with an idempotency key, to answer its repeats.
//
// It only points at a run or at a model's reply. So they are not stored twice, and nothing of them is left once their
// conversation is deleted. Any other reply is stored as it is, and must hold no content of a conversation.
type outcome struct {
	Status int `json:"status,omitzero"`
	// Body is a reply of JSON.
	Body string `json:"body,omitzero"`
	// Run is the id of the run that was the reply.
	Run string `json:"run,omitzero"`
	// Conversation is the id of the one that holds a model's reply, and Reply that reply's digest.
	Conversation string `json:"conversation,omitzero"`
	Reply        []byte `json:"reply,omitzero"`
	// Lost says that the work was done, and its reply is nowhere.
	Lost bool `json:"lost,omitzero"`
}

// rememberBody stores a success whose route has not said what its outcome is.
func (h *httpRequest) rememberBody(status int, body []byte) {
	switch {
	case !h.claim.isOpen():
	case len(body) > maxKeptBody:
		h.claim.finish(outcome{Lost: true})
	default:
		h.claim.finish(outcome{Status: status, Body: string(body)})
	}
}

// rememberResponse stores where a model's reply is.
func (h *httpRequest) rememberResponse(res *agx.Response) {
	switch {
	case !h.claim.isOpen():
	case res.Warned(agx.WarnNotStored):
		h.claim.finish(outcome{Lost: true})
	case res.Conversation == "": // middleware answered by itself, and nothing has changed
		h.claim.release()
	default:
		h.claim.finish(outcome{Conversation: res.Conversation, Reply: digestOfReply(res)})
	}
}

// rememberFailure uses the key up for a failure that must not be tried again. The error's own words are left out,
// since they may quote a model.
func (h *httpRequest) rememberFailure(e *agx.Error) {
	if !h.claim.isOpen() {
		return
	}
	kept := &agx.Error{
		Kind:     e.Kind,
		Code:     e.Code,
		Provider: e.Provider,
		Model:    e.Model,
		Message:  "the first request with this idempotency key failed; to try again, send a new key",
	}
	body, _ := jsonx.Marshal(errorBody{Error: kept}) // strings always encode
	h.claim.finish(outcome{Status: statusOf(e), Body: string(body)})
}

// repeat answers a request from the outcome of an earlier one.
func (h *httpRequest) repeat(stored jsonx.Value) error {
	var earlier outcome
	if err := jsonx.Unmarshal(stored, &earlier); err != nil {
		return err
	}
	h.w.Header().Set(replayedHeader, "true")

	var err error
	switch {
	case earlier.Lost:
		err = store.ErrNotFound
	case earlier.Run != "":
		err = h.repeatRun(earlier)
	case earlier.Conversation != "":
		err = h.repeatResponse(earlier)
	case earlier.Body != "":
		h.replyEncoded(earlier.Status, []byte(earlier.Body))
	default:
		h.replyEmpty(earlier.Status)
	}

	if errors.Is(err, store.ErrNotFound) {
		return keyConflict(codeOutcomeGone, "the request with this idempotency key was carried out, "+
			"but its result has been deleted or was not stored; to do it again, send a new key")
	}
	return err
}

func (h *httpRequest) repeatRun(earlier outcome) error {
	if err := h.holdJournal(earlier.Run); err != nil {
		return err
	}
	run, err := h.runner().Get(h.ctx, earlier.Run)
	if err != nil {
		return h.fromStore(err)
	}
	return h.replyRun(earlier.Status, run)
}

// repeatResponse has middleware answer in the model's place, so that the client makes a stream's events of the reply.
func (h *httpRequest) repeatResponse(earlier outcome) error {
	req, err := h.readRequest()
	if err != nil {
		return err
	}
	if err := h.holdConversation(earlier.Conversation, (*storage.Tx).ConversationSize); err != nil {
		return err
	}
	conversation, err := h.store().Conversation(h.ctx, earlier.Conversation)
	if err != nil {
		return h.fromStore(err)
	}
	res := findReply(conversation, earlier.Reply)
	if res == nil {
		return store.ErrNotFound
	}

	answer := func(context.Context, *agx.Request, agx.Emit, agx.Handler) (*agx.Response, error) { return res, nil }
	return h.respond(h.server.client.With(agx.Middleware{Request: h.shield}, agx.Middleware{Request: answer}), req)
}

// findReply returns the newest of a conversation's replies that has a digest, or nil.
func findReply(conversation *store.Conversation, wanted []byte) *agx.Response {
	for _, call := range slices.Backward(conversation.Calls) {
		if call.Response != nil && call.Error == nil && bytes.Equal(digestOfReply(call.Response), wanted) {
			return call.Response
		}
	}

	// One that middleware made has no call.
	for _, message := range slices.Backward(conversation.Messages) {
		res := &agx.Response{Messages: []agx.Message{message}, Conversation: conversation.ID}
		if bytes.Equal(digestOfReply(res), wanted) {
			return res
		}
	}
	return nil
}

// digestOfReply goes by the content, since a transcript and an embedding have no id.
func digestOfReply(res *agx.Response) []byte {
	var sum []byte
	for _, message := range storage.Encode(res.Messages) {
		sum = digest(sum, message.Body)
	}
	for _, vector := range res.Embeddings {
		numbers, _ := binary.Append(nil, binary.LittleEndian, vector) // floats always encode
		sum = digest(sum, numbers)
	}
	return sum
}

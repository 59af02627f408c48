package httpapi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/http"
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
	// ReplyID is that of the [Exchange].
	ReplyID string `json:"reply_id,omitzero"`
	// Lost says that the work was done, and its reply is nowhere.
	Lost bool `json:"lost,omitzero"`
}

// Earlier is the outcome of the request that an [Exchange] repeats. It has either a Response or a Run.
//
// If the route then fails with store.ErrNotFound, the client is told that the outcome is gone.
type Earlier struct {
	// Response is the model's reply, whose conversation has been charged to the memory budget. A client with
	// [Exchange.Shield] answers with it, so a route that only asks a model need not look here.
	Response *agx.Response
	// Run and Status are what was given to [Exchange.RememberRun].
	Run    string
	Status int
}

// RememberRun stores that the request's outcome is a run, and the status of its reply. It is called before the reply is
// sent. Like the other methods that remember, it does nothing without an idempotency key, or once the key is used up.
func (x *Exchange) RememberRun(id string, status int) {
	x.claim.finish(outcome{Status: status, Run: id, ReplyID: x.ReplyID})
}

// RememberLost uses the key up for a success whose reply must not be stored. A repeat is told that it is gone.
func (x *Exchange) RememberLost() { x.claim.finish(outcome{Lost: true}) }

// rememberBody stores a success whose route has not said what its outcome is.
func (x *Exchange) rememberBody(status int, body []byte) {
	switch {
	case !x.claim.isOpen() || status >= http.StatusBadRequest:
	case x.route.ReplyError != nil || len(body) > maxKeptBody:
		x.RememberLost()
	default:
		x.claim.finish(outcome{Status: status, Body: string(body)})
	}
}

// rememberResponse stores where a model's reply is.
func (x *Exchange) rememberResponse(res *agx.Response) {
	switch {
	case !x.claim.isOpen():
	case x.storesNothing || res.Warned(agx.WarnNotStored):
		x.RememberLost()
	case res.Conversation == "": // middleware answered by itself, and nothing has changed
		x.claim.release()
	default:
		x.claim.finish(outcome{Conversation: res.Conversation, Reply: digestOfReply(res), ReplyID: x.ReplyID})
	}
}

// RememberFailure uses the key up for a failure that must not be tried again. The error's own words are left out,
// since they may quote a model.
func (x *Exchange) RememberFailure(e *agx.Error) {
	if !x.claim.isOpen() {
		return
	}
	kept := &agx.Error{
		Kind:     e.Kind,
		Code:     e.Code,
		Provider: e.Provider,
		Model:    e.Model,
		Message:  "the first request with this idempotency key failed; to try again, send a new key",
	}
	body, _ := jsonx.Marshal(ErrorBody{Error: kept}) // strings always encode
	x.claim.finish(outcome{Status: StatusOf(e), Body: string(body)})
}

// repeat answers a request from the outcome of an earlier one. Only the route, as serve, knows how to send a run or a
// model's reply.
func (x *Exchange) repeat(stored jsonx.Value, serve func() error) error {
	var earlier outcome
	if err := jsonx.Unmarshal(stored, &earlier); err != nil {
		return err
	}
	x.W.Header().Set(ReplayedHeader, "true")
	x.ReplyID = earlier.ReplyID

	var err error
	switch {
	case earlier.Lost:
		err = store.ErrNotFound
	case earlier.Run != "":
		x.Earlier = &Earlier{Run: earlier.Run, Status: earlier.Status}
		err = serve()
	case earlier.Conversation != "":
		err = x.repeatResponse(earlier, serve)
	case earlier.Status >= http.StatusBadRequest && x.route.ReplyError != nil:
		err = x.repeatFailure(earlier)
	case earlier.Body != "":
		x.replyEncoded(earlier.Status, []byte(earlier.Body))
	default:
		x.ReplyEmpty(earlier.Status)
	}

	if errors.Is(err, store.ErrNotFound) {
		return keyConflict(CodeOutcomeGone, "the request with this idempotency key was carried out, "+
			"but its result has been deleted or was not stored; to do it again, send a new key")
	}
	return err
}

// repeatFailure has the route send a stored failure in its own shape.
func (x *Exchange) repeatFailure(earlier outcome) error {
	var body ErrorBody
	if err := jsonx.Unmarshal([]byte(earlier.Body), &body); err != nil {
		return err
	}
	x.route.ReplyError(x, body.Error)
	return nil
}

func (x *Exchange) repeatResponse(earlier outcome, serve func() error) error {
	if err := x.HoldConversation(earlier.Conversation, (*storage.Tx).ConversationSize); err != nil {
		return err
	}
	conversation, err := x.Store().Conversation(x.Ctx, earlier.Conversation)
	if err != nil {
		return x.FromStore(err)
	}
	res := findReply(conversation, earlier.Reply)
	if res == nil {
		return store.ErrNotFound
	}

	x.Earlier = &Earlier{Response: res}
	return serve()
}

// findReply returns the newest of a conversation's replies that has a digest, or nil.
func findReply(conversation *store.Conversation, wanted []byte) *agx.Response {
	for _, call := range slices.Backward(conversation.Calls) {
		if call.Response != nil && call.Error == nil && bytes.Equal(digestOfReply(call.Response), wanted) {
			return call.Response
		}
	}

	// The gateway takes some failures for replies, and only their calls say why the model stopped.
	for _, call := range slices.Backward(conversation.Calls) {
		hasEnded := call.Response != nil && call.Response.Object.StopReason != ""
		if hasEnded && bytes.Equal(digestOfReply(call.Response), wanted) {
			res := *call.Response
			res.Conversation = conversation.ID
			return &res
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
		sum = Digest(sum, message.Body)
	}
	for _, vector := range res.Embeddings {
		numbers, _ := binary.Append(nil, binary.LittleEndian, vector) // floats always encode
		sum = Digest(sum, numbers)
	}
	return sum
}

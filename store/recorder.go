package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// saveTimeout bounds the wait for the database once a reply has been paid for.
const saveTimeout = 45 * time.Second

// Recorder returns middleware that stores every call, and continues the
// conversation that a request names. A request that names none, but repeats a
// stored history, continues or forks that conversation, so history is stored once.
//
// When the store fails after a reply has come, the reply is still returned, with the warning "not_stored".
func (s *Store) Recorder() agx.Middleware {
	key := &recorder{s}
	m := Observe(func(ctx context.Context, call Call) {
		if r, ok := ctx.Value(key).(*recording); ok {
			r.calls = append(r.calls, call)
		}
	})
	m.Request = key.record
	return m
}

// recorder is also its own key in a context, so that two never share a recording.
type recorder struct{ *Store }

// recording is one request on its way to the store.
type recording struct {
	scope   storage.Scope
	request *agx.Request
	history []agx.Message // of the conversation that it names, as it was loaded
	calls   []Call
}

func (s *recorder) record(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
	if s.db().IsRecorded(ctx) && req.Conversation == "" { // by an outer recorder, or by a run
		return next(ctx, req, emit)
	}
	r, sent := &recording{scope: s.scope(), request: req}, req
	if req.Conversation != "" {
		var err error
		if r.history, err = s.Messages(ctx, req.Conversation); errors.Is(err, ErrNotFound) {
			return nil, &agx.Error{Kind: agx.KindInvalidInput, Path: "conversation", Message: err.Error(), Err: err}
		} else if err != nil {
			return nil, &agx.Error{Kind: agx.KindStore, Message: err.Error(), Err: err}
		}
		sent = new(*req)
		sent.Conversation, sent.Messages = "", slices.Concat(r.history, req.Messages)
	}
	res, err := next(context.WithValue(s.db().MarkRecorded(ctx), s, r), sent, emit)
	if len(r.calls) == 0 {
		return res, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	var stored *agx.Response
	id := ids.Ordered()
	saveErr := s.db().Write(ctx, func(tx *storage.Tx) (err error) {
		stored, err = r.save(tx, id, res)
		return err
	})
	switch {
	case err != nil && saveErr != nil:
		failure := agx.AsError(err)
		failure.Message += " (the call was not stored either)"
		failure.Err = errors.Join(failure.Err, &agx.Error{Kind: agx.KindStore, Message: saveErr.Error(), Err: saveErr})
		return nil, failure
	case err != nil:
		return nil, err
	case saveErr != nil:
		stored = new(*res)
		stored.Warnings = append(slices.Clip(res.Warnings), agx.Warning{Code: agx.WarnNotStored, Message: "the reply was not stored: " + saveErr.Error()})
	}
	return stored, nil
}

// save writes the calls, and the messages if there is a reply. It returns the reply with its conversation's id.
func (r *recording) save(tx *storage.Tx, newID string, res *agx.Response) (*agx.Response, error) {
	c, added := r.place(tx, newID, res != nil)
	if res != nil && res.Type == agx.TypeEmbedding {
		res = new(*res)
		res.Messages = nil // vectors are no turn of a conversation
	}
	if err := storage.Check(added); err != nil {
		return nil, err
	}
	calls := slices.Clone(r.calls)
	last := &calls[len(calls)-1]
	position := c.Length
	if res != nil {
		res = new(*res)
		res.Conversation, last.Response, position = c.ID, res, c.Length+len(added)
		added = append(added, storage.Encode(res.Messages)...)
	} else {
		c.TitleFrom(added)
		for _, m := range added {
			last.Input = append(last.Input, *m.Message)
		}
		added = nil
	}
	if c.Title == "" && len(r.request.Input) > 0 {
		c.Title = storage.Title(r.request.Input[0])
	}
	if len(r.request.Metadata) > 0 {
		metadata, _ := jsonx.Marshal(r.request.Metadata) // strings always encode
		c.SetDetail("metadata", jsonx.Merge(jsonx.Value(c.Details).Get("metadata"), metadata))
	}
	c.Model, c.Status, c.Updated = last.Model, string(last.Status), storage.Now()
	tx.SaveConversation(c, added)
	for i := range calls {
		call := &calls[i]
		if call.Position = position; res != nil && call != last && call.Response != nil && call.Response.Embeddings != nil {
			call.Response = new(*call.Response)
			call.Response.Embeddings, call.Response.Messages = nil, nil // the last call has them all
		}
		body, err := call.MarshalJSON()
		if err != nil {
			return nil, err
		}
		tx.InsertCall(c, call.row(body))
	}
	return res, nil
}

// place returns the conversation that the request belongs to, and those of its messages that are new to it.
func (r *recording) place(tx *storage.Tx, newID string, answered bool) (*storage.Conversation, []storage.Message) {
	added := storage.Encode(r.request.Messages)
	if r.request.Conversation == "" {
		source, shared := tx.Recognize(r.scope.Owner, added)
		switch {
		case source == nil:
			return storage.NewConversation(newID, r.scope.Owner), added
		case source.Length == shared:
			return source, added[shared:]
		}
		return tx.Fork(newID, source, added[:shared]), added[shared:]
	}
	c, err := tx.Conversation(r.scope, r.request.Conversation)
	switch {
	case err != nil: // deleted meanwhile; its history must not come back
		return storage.NewConversation(newID, r.scope.Owner), added
	case answered && c.Length != len(r.history): // another writer was first, and this reply knows nothing of that turn
		return tx.Fork(newID, c, storage.Encode(r.history)), added
	}
	return c, added
}

package store

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

// Recorder returns middleware that stores every call, and continues the conversation that a request names. A request
// that names none, but repeats a stored history, continues or forks that conversation if it can be nobody else's: its
// last stored reply has the msg_id that it was given, or only one conversation matches and has the same metadata.
// Take the next turn's id from Response.Conversation, since it is not always the one that was sent.
//
// A request that names a conversation and no model goes to the provider, the model and the address of
// [Store.LastAnswer]. If the client no longer has that provider at that address, the request fails and nothing is sent.
//
// A request's messages and calls are written together, and are durable before the response is returned, even if the
// caller's context has ended. If middleware inside the recorder answers by itself, the messages are stored with no
// call. A preview, and a request that fails before any call, are not stored.
//
// An unknown conversation gives an error of kind invalid_input that wraps ErrNotFound, and one with a run that has not
// ended the same with ErrConflict. One that cannot be loaded gives an error of kind store. Nothing is sent in any case.
//
// When the store is down or full after a reply has come, the recorder waits until that has lasted 45 seconds, or 10
// on SQLite. The reply is then still returned, with the warning "not_stored", and its cost is added to the ledger once
// the store is back.
//
// The middleware is safe for concurrent use, and calls of one request may overlap. One that ends after its request has
// returned is added to the conversation then, and a failure to store it is not reported. If a client has several
// recorders of one store, only the outermost records.
func (s *Store) Recorder() agx.Middleware {
	r := &recorder{store: s}
	return agx.Middleware{Request: r.record, Call: Observe(r.collect).Call}
}

// recorder has two halves. record wraps a request, and puts a recording in its context, and collect adds each of the
// request's calls to that. The context's key is the recorder itself, so two recorders never share a recording.
type recorder struct{ store *Store }

func (r *recorder) record(
	ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler,
) (*agx.Response, error) {
	db := r.store.db()
	if db.IsRecorded(ctx) && req.Conversation == "" { // by an outer recorder, or by a run
		return next(r.nested(r.store.claim(ctx), req), req, emit)
	}

	whole, earlier, err := r.withHistory(ctx, req)
	if err != nil {
		return nil, err
	}

	last, err := r.lastAnswerFor(ctx, req)
	if err != nil {
		return nil, err
	}

	recording := newRecording(ctx, r.store, req, earlier)
	defer recording.finishAfterPanic(ctx)
	inner := context.WithValue(db.MarkRecorded(ctx), r, destination{recording: recording, request: req})
	inner = replycache.ClaimFor(inner, earlier.owner)
	if last != nil {
		place := pin.Of(last.Provider, last.Model, last.Address, pin.SameType(last.Type, req.Type))
		whole.Model = place.Name()
		inner = place.Mark(inner)
	}
	res, err := next(inner, whole, emit)

	stored, saveErr := recording.finish(ctx, res)
	switch {
	case err != nil && saveErr != nil:
		return nil, withSaveError(err, saveErr)
	case err != nil:
		return nil, err
	case saveErr != nil:
		return withSaveWarning(res, saveErr), nil
	}
	return stored, nil
}

// destination is what a context holds: where its calls are gathered, and which request they are made for.
type destination struct {
	recording *recording
	request   *agx.Request
}

// nested returns the context for a request that middleware makes in the course of another. Its calls are stored with
// the other's, but each with its own request.
func (r *recorder) nested(ctx context.Context, req *agx.Request) context.Context {
	outer, ok := ctx.Value(r).(destination)
	if !ok {
		return ctx
	}
	return context.WithValue(ctx, r, destination{recording: outer.recording, request: req})
}

func (r *recorder) collect(ctx context.Context, call Call) {
	if to, ok := ctx.Value(r).(destination); ok {
		to.recording.add(ctx, to.request, call)
	}
}

// history is the conversation that a request continues, as it was when the request began.
type history struct {
	// owner is the conversation's, or for a new one the store's. The calls count for it, whatever is deleted meanwhile.
	owner    string
	messages []agx.Message
}

// withHistory loads the conversation that a request names, and returns a copy of the request that has those messages
// in place of the name. A request that names none is returned as it is.
func (r *recorder) withHistory(ctx context.Context, req *agx.Request) (*agx.Request, history, error) {
	if req.Conversation == "" {
		return req, history{owner: r.store.scope().Owner}, nil
	}

	earlier, err := r.loadHistory(ctx, req.Conversation)
	if err != nil {
		return nil, history{}, asRequestError(err)
	}

	whole := *req
	whole.Conversation = ""
	whole.Messages = slices.Concat(earlier.messages, req.Messages)
	return &whole, earlier, nil
}

// loadHistory returns the messages of a conversation that may be continued now.
func (r *recorder) loadHistory(ctx context.Context, id string) (loaded history, err error) {
	var bodies []jsonx.Value
	err = r.store.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(r.store.scope(), id)
		if err != nil {
			return err
		}
		if err := tx.CheckNotBusy(c); err != nil {
			return err
		}
		loaded.owner = c.Owner
		bodies = tx.Messages(c, 0, c.Length)
		return nil
	})
	if err != nil {
		return history{}, err
	}
	loaded.messages, err = storage.Decode(bodies)
	return loaded, err
}

// lastAnswerFor returns the call whose model is to answer a request, or nil if that is not for the store to say.
func (r *recorder) lastAnswerFor(ctx context.Context, req *agx.Request) (*Call, error) {
	if req.Conversation == "" || !textx.Blank(req.Model) {
		return nil, nil
	}
	last, err := r.store.LastAnswer(ctx, req.Conversation, req.Type)
	if err != nil {
		return nil, asRequestError(err)
	}
	return last, nil
}

// asRequestError says whose fault it is that a conversation could not be read.
func asRequestError(err error) error {
	switch {
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrConflict):
		return &agx.Error{Kind: agx.KindInvalidInput, Path: "conversation", Message: err.Error(), Err: err}
	case errors.Is(err, agx.KindInvalidInput):
		return err
	}
	return errs.Store(err)
}

// withSaveError adds the store's failure to a request's, which keeps its kind.
func withSaveError(err, saveErr error) error {
	failure := agx.AsError(err)
	failure.Message += " (the call was not stored either)"
	failure.Err = errors.Join(failure.Err, errs.Store(saveErr))
	return failure
}

// withSaveWarning returns a copy of a response that says why it was not stored.
func withSaveWarning(res *agx.Response, saveErr error) *agx.Response {
	warning := agx.Warning{Code: agx.WarnNotStored, Message: "the reply was not stored: " + saveErr.Error()}
	warned := *res
	warned.Warnings = append(slices.Clip(res.Warnings), warning)
	return &warned
}

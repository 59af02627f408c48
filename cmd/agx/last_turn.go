package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// A request that names no model goes to whoever had its conversation last. This file finds out who that was.

// lastTurn is what the store says of a conversation, for one type of request. It is zero if nobody has been asked.
type lastTurn struct {
	// answer is what Store.LastAnswer returns, and unanswered what unansweredModel does.
	answer     *store.Call
	unanswered *pin.Pin
}

func (a *app) lastTurnIn(ctx context.Context, conversation string, kind agx.RequestType) (last lastTurn, err error) {
	st, err := a.openStore(ctx)
	if err != nil {
		return last, err
	}
	last.answer, err = st.LastAnswer(ctx, conversation, kind)
	if err != nil {
		return last, unknownIDAsUsage(err)
	}
	if pin.SameType(kind, agx.TypeText) {
		last.unanswered, err = unansweredModel(ctx, st, conversation, last.answer)
	}
	return last, err
}

// next returns who is to answer a request of that type, or nil for the default model.
func (t lastTurn) next(kind agx.RequestType) *pin.Pin {
	if t.unanswered != nil || t.answer == nil {
		return t.unanswered
	}
	return new(pin.Of(t.answer.Provider, t.answer.Model, t.answer.Address, pin.SameType(t.answer.Type, kind)))
}

// lastAnswerFor returns who is to answer a request, or nil if a model is named or the conversation has had none.
func (a *app) lastAnswerFor(ctx context.Context, req *agx.Request, f *clientFlags) (*pin.Pin, error) {
	if req.Conversation == "" || !textx.Blank(cmp.Or(f.model, req.Model)) {
		return nil, nil
	}
	last, err := a.lastTurnIn(ctx, req.Conversation, req.Type)
	return last.next(req.Type), err
}

// endsOnImage takes a conversation's last turns for text and for an image, and reports whether the newest is an image.
// Where there is only one of the two, the store gives that for both.
func endsOnImage(text, image lastTurn) bool {
	if image.answer == nil || image.answer.Status == agx.StatusFailed || text.unanswered != nil {
		return false
	}
	return text.answer == nil || !image.answer.StartedAt.Before(text.answer.StartedAt)
}

// unansweredModel returns the model of a conversation's newest run, if ask started that and nobody has answered since.
// Otherwise it returns nil. Last is the conversation's last answer, or nil.
//
// A run's prompt joins the conversation before any call is made, so the next turn would take it to the wrong provider.
func unansweredModel(ctx context.Context, st *store.Store, conversation string, last *store.Call) (*pin.Pin, error) {
	c, err := st.Outline(ctx, conversation)
	if err != nil {
		return nil, err
	}
	run, err := newestRunWithin(ctx, st, c, c.Length)
	if run == nil {
		return nil, err
	}

	entry := storedAskEntry(run)
	switch {
	case entry == nil && last == nil && !run.Imported:
		return nil, usageError("no model has answered this conversation yet; name one with --model to say where it may go")
	case entry == nil:
		return nil, nil
	case last != nil && (isSince(last, run) || wasSimulated(run)):
		return nil, nil
	case isPoolName(entry.Get("model").Text()):
		return nil, usageError("the pool %s has not answered this conversation yet; name it again with --model",
			entry.Get("model").Text())
	}

	provider, model, _ := strings.Cut(entry.Get("model").Text(), ":")
	chosen := &pin.Pin{Provider: provider, Model: model}
	if last != nil && last.Provider == provider {
		chosen.Address = last.Address
	}
	return chosen, nil
}

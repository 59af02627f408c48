package agx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/replycache"
)

// maxEventsAfterLeaving bounds what is read from a provider after the reader has
// left, while waiting for it to notice and hand over its partial response.
const maxEventsAfterLeaving = 256

// call makes one call to the provider, beneath all the call middleware, and completes and checks its response.
// That middleware may make several at once, or leave one running, so call uses only what in d never changes.
func (d *dispatch) call(ctx context.Context, a attempt) (*Response, *Error) {
	if d.relay == nil {
		return d.getReply(ctx, a, nil)
	}

	ctx, hangUp := withHangUp(ctx)
	defer hangUp()
	source := d.relay.begin(a.round, hangUp)
	res, err := d.getReply(ctx, a, func(ev Event) bool {
		listening := source.emit(ev)
		if !listening {
			hangUp()
		}
		return listening
	})
	if err == nil {
		source.complete(d.msgID, res)
	}
	source.end(res, err)
	return res, err
}

// getReply is call without the relay. Emit is nil if the request is not streamed.
func (d *dispatch) getReply(ctx context.Context, a attempt, emit Emit) (*Response, *Error) {
	slot := a.out.cacheSlot(ctx)
	if slot != nil && a.retries == 0 { // middleware may have asked for the retry because of the cached reply
		if res := slot.find(ctx, d.msgID); res != nil {
			a.place.releaseIfUnused() // before the reader is called, who may want it
			a.out.callContext(ctx)    // a gateway learns by this who is answering
			return res, nil
		}
	}

	replycache.NoteMiss(ctx)
	given, err := d.receiveThrottled(ctx, a, emit)
	if err != nil {
		if err.Partial != nil {
			err.Partial = a.out.completeResponse(*err.Partial, StatusFailed, d.msgID)
		}
		a.out.annotate(err)
		return nil, err
	}
	res, err := a.out.finishReply(given, d.msgID)
	if err == nil && slot != nil {
		slot.keep(ctx, *given, res)
	}
	return res, err
}

// finishReply completes and checks the response of a provider, or of call middleware that stands in for one.
func (out *outgoing) finishReply(res *Response, msgID string) (*Response, *Error) {
	res = out.completeResponse(*res, cmp.Or(res.Object.Status, StatusCompleted), msgID)
	if err := out.checkReply(res); err != nil {
		if res.Object.Status == StatusCompleted {
			res.Object.Status = StatusFailed
		}
		err.Partial = res
		out.annotate(err)
		return nil, err
	}
	out.checkArguments(res)
	return res, nil
}

// receive calls the provider and reads its events to their end. Those before the last go to emit, if there is one.
func (out *outgoing) receive(ctx context.Context, msgID string, emit Emit) (*Response, *Error) {
	sinceLeaving := 0
	for ev, err := range out.backend.provider.Send(out.callContext(ctx), &out.request) {
		switch {
		case err != nil:
			return nil, AsError(err)
		case ev.Name == StreamError && ev.Error != nil:
			return nil, AsError(ev.Error)
		case ev.Name == StreamCompleted && ev.Response != nil && ev.Response.Object.Status == StatusFailed:
			return nil, &Error{Kind: KindServer, Message: "the response's status is failed", Partial: ev.Response}
		case ev.Name == StreamCompleted && ev.Response != nil:
			return ev.Response, nil
		case emit == nil || out.holdsBack(&ev):
			continue
		}

		ev.MsgID = msgID
		out.restoreEvent(&ev)
		listening := emit(ev)
		if listening {
			continue
		}
		// The context has now ended. Leaving this loop would lose the usage, which the provider reports with its error.
		sinceLeaving++
		if sinceLeaving > maxEventsAfterLeaving {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, AsError(err)
	}
	return nil, &Error{Kind: KindCutStream, Retryable: true, Message: "the provider ended without a response"}
}

// holdsBack reports whether an event must wait for checkReply. JSON is not done until it has been validated,
// and the pieces of a call's arguments cannot be shown while they have other names than the caller's.
func (out *outgoing) holdsBack(ev *Event) bool {
	if out.isRenamedCall(&ev.Part) || out.isProvisional(ev) {
		return true
	}
	return out.request.Type == TypeJSON && ev.Name.IsDone() && ev.Part.isText()
}

// restoreEvent turns a provider's event into one for the request as the caller made it.
func (out *outgoing) restoreEvent(ev *Event) {
	out.nameAccount(&ev.Part)
	switch {
	case ev.Name == TextDelta && out.request.Type == TypeJSON:
		ev.Name = JSONDelta
		ev.Part.Type = PartJSON
	case ev.Name == ToolCallDone:
		out.restoreArguments(&ev.Part)
	}
}

// nameAccount gives a part a copy of its origin that names the provider, where that is needed.
func (out *outgoing) nameAccount(p *Part) {
	if out.namesAccount && p.Origin != nil {
		p.Origin = new(*p.Origin)
		p.Origin.Account = out.backend.name
	}
}

// completeResponse fills in what a provider may leave out, on a copy of its response.
func (out *outgoing) completeResponse(res Response, status Status, msgID string) *Response {
	res.Type = out.request.Type
	res.Usage.ServiceTier = cmp.Or(res.Usage.ServiceTier, standardTier)
	if res.Type == TypeEmbedding {
		res.Messages = nil
	} else {
		res.Messages = []Message{out.oneMessage(res.Messages, msgID)}
	}

	res.Object.Provider = out.backend.name
	res.Object.Model = cmp.Or(res.Object.Model, out.request.Model)
	res.completeObject(status)

	res.Warnings = slices.Concat(out.earlierWarnings, out.warnings, res.Warnings)
	out.price(&res)
	return &res
}

// completeObject sets the status, and gives the time and the stop reason their defaults.
func (r *Response) completeObject(status Status) {
	object := &r.Object
	object.Object = "response"
	object.Status = status
	if object.CreatedAt == 0 {
		object.CreatedAt = time.Now().Unix()
	}
	if object.StopReason == "" && status == StatusCompleted && r.Type != TypeEmbedding {
		object.StopReason = StopEnd
		if r.ToolCalls() != nil {
			object.StopReason = StopToolCalls
		}
	}
}

// oneMessage makes the reply's message from the provider's, of which there may be none or several.
func (out *outgoing) oneMessage(messages []Message, msgID string) Message {
	var m Message
	if len(messages) > 0 {
		m = messages[0]
	}
	m.ReasoningReset = out.withoutReasoning
	m.ID = msgID
	if out.request.Type == TypeTranscription { // the user's words, and not a model's turn
		m.ID = ""
		m.Role = cmp.Or(m.Role, RoleUser)
	}
	m.Role = cmp.Or(m.Role, RoleAssistant)

	// The parts are the provider's, so they are copied if they are to be joined or changed.
	if len(messages) > 1 || out.request.Type == TypeJSON || out.tools != nil || out.namesAccount {
		m.Content = nil
		for _, other := range messages {
			m.Content = append(m.Content, other.Content...)
		}
		for i := range m.Content {
			out.restoreArguments(&m.Content[i])
			out.nameAccount(&m.Content[i])
		}
	}
	return m
}

// checkReply says why a reply that arrived whole is not what was asked for.
func (out *outgoing) checkReply(res *Response) *Error {
	switch out.request.Type {
	case TypeJSON:
		return out.checkJSON(res)
	case TypeEmbedding:
		if got, want := len(res.Embeddings), len(out.request.Input); got != want {
			return &Error{Kind: KindBadReply, Message: fmt.Sprintf("%d vectors came back for %d inputs", got, want)}
		}
	}
	return nil
}

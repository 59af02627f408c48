package agx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// maxEventsAfterLeaving bounds what is read from a provider after the reader has
// left, while waiting for it to notice and hand over its partial response.
const maxEventsAfterLeaving = 256

// call makes one call to the provider, beneath all the call middleware, and completes and checks its response.
// It changes nothing in d, since that middleware may make several at once.
func (d *dispatch) call(ctx context.Context, out *outgoing) (*Response, *Error) {
	source := strconv.Itoa(d.relay.beginCall())
	defer d.relay.endCall()

	res, err := d.receive(ctx, out, source)
	if err != nil {
		if err.Partial != nil {
			err.Partial = d.completeResponse(out, *err.Partial, StatusFailed)
		}
		out.annotate(err)
		return nil, err
	}

	res = d.completeResponse(out, *res, cmp.Or(res.Object.Status, StatusCompleted))
	if err := out.checkReply(res); err != nil {
		if res.Object.Status == StatusCompleted {
			res.Object.Status = StatusFailed
		}
		err.Partial = res
		out.annotate(err)
		return nil, err
	}
	d.relay.complete(source, d.msgID, res)
	return res, nil
}

// receive reads a provider's events to their end, and passes those before the last to the reader.
func (d *dispatch) receive(ctx context.Context, out *outgoing, source string) (*Response, *Error) {
	hangUp := func() {}
	if d.relay != nil {
		ctx, hangUp = context.WithCancel(ctx)
		defer hangUp()
	}
	sinceLeaving := 0
	for ev, err := range out.backend.provider.Send(ctx, &out.request) {
		switch {
		case err != nil:
			return nil, AsError(err)
		case ev.Name == StreamError && ev.Error != nil:
			return nil, AsError(ev.Error)
		case ev.Name == StreamCompleted && ev.Response != nil && ev.Response.Object.Status == StatusFailed:
			return nil, &Error{Kind: KindServer, Message: "the response's status is failed", Partial: ev.Response}
		case ev.Name == StreamCompleted && ev.Response != nil:
			return ev.Response, nil
		case d.relay == nil || out.holdsBack(&ev):
			continue
		}

		ev.MsgID = d.msgID
		out.restoreEvent(&ev)
		listening := d.relay.send(source, &ev)
		if listening {
			continue
		}
		// Leaving this loop would lose the usage so far, which the provider reports with its error.
		hangUp()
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

// holdsBack reports whether an event must wait for checkReply. JSON is not done until it has been validated.
func (out *outgoing) holdsBack(ev *Event) bool {
	return out.request.Type == TypeJSON && ev.Name.IsDone() && ev.Part.isText()
}

// restoreEvent turns a provider's event into one for the request as the caller made it.
func (out *outgoing) restoreEvent(ev *Event) {
	switch {
	case ev.Name == TextDelta && out.request.Type == TypeJSON:
		ev.Name = JSONDelta
		ev.Part.Type = PartJSON
	case ev.Name == ToolCallDone:
		out.restoreArguments(&ev.Part)
	}
}

// completeResponse fills in what a provider may leave out, on a copy of its response.
func (d *dispatch) completeResponse(out *outgoing, res Response, status Status) *Response {
	res.Type = out.request.Type
	res.Usage.ServiceTier = cmp.Or(res.Usage.ServiceTier, standardTier)
	if res.Type == TypeEmbedding {
		res.Messages = nil
	} else {
		res.Messages = []Message{d.oneMessage(out, res.Messages)}
	}

	object := &res.Object
	object.Object = "response"
	object.Status = status
	object.Provider = out.backend.name
	object.Model = cmp.Or(object.Model, out.request.Model)
	if object.CreatedAt == 0 {
		object.CreatedAt = time.Now().Unix()
	}
	if object.StopReason == "" && status == StatusCompleted && res.Type != TypeEmbedding {
		object.StopReason = StopEnd
		if res.ToolCalls() != nil {
			object.StopReason = StopToolCalls
		}
	}

	all := slices.Concat(d.warnings, out.warnings, res.Warnings)
	if !res.hasUsage() {
		all.add(WarnUsageMissing, "", "the provider reported no usage, so the cost is unknown")
	} else if res.Cost == nil {
		res.Cost = out.costOf(&res)
	}
	res.Warnings = all
	return &res
}

// oneMessage makes the reply's message from the provider's, of which there may be none or several.
func (d *dispatch) oneMessage(out *outgoing, messages []Message) Message {
	var m Message
	if len(messages) > 0 {
		m = messages[0]
	}
	m.Role = cmp.Or(m.Role, RoleAssistant)
	m.ReasoningReset = out.withoutReasoning
	m.ID = d.msgID
	if out.request.Type == TypeTranscription { // the user's words, and not a model's turn
		m.ID = ""
	}

	// The parts are the provider's, so they are copied if they are to be joined or changed.
	if len(messages) > 1 || out.request.Type == TypeJSON || out.strictTools != nil {
		m.Content = nil
		for _, other := range messages {
			m.Content = append(m.Content, other.Content...)
		}
		for i := range m.Content {
			out.restoreArguments(&m.Content[i])
		}
	}
	return m
}

// costOf prices a response, or returns nil. A name with no price, such as that
// of an Azure deployment, is priced as the model that answered.
func (out *outgoing) costOf(res *Response) *Cost {
	price := out.model.Price
	if price == nil && res.Object.Model != out.request.Model {
		price = out.backend.provider.Model(res.Object.Model).Price
	}
	usd, known := price.Cost(res.Usage, res.Billing)
	if !known {
		return nil
	}
	return &Cost{USD: usd}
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

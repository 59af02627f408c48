package agx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// drainEvents bounds what is read from a provider after the reader has left,
// while waiting for it to notice and hand over its partial response.
const drainEvents = 256

// call makes one call to the provider, and completes and checks its response.
func (x *exchange) call(ctx context.Context, p *plan) (*Response, *Error) {
	res, err := x.receive(ctx, p)
	if err != nil {
		if err.Partial != nil {
			err.Partial = x.complete(p, *err.Partial, StatusFailed)
		}
		return nil, p.blame(err)
	}
	res = x.complete(p, *res, cmp.Or(res.Object.Status, StatusCompleted))
	if p.request.Type == TypeJSON {
		err = p.checkOutput(res)
	} else if want := len(p.request.Input); p.request.Type == TypeEmbedding && len(res.Embeddings) != want {
		err = &Error{Kind: KindBadReply, Message: fmt.Sprintf("%d vectors came back for %d inputs", len(res.Embeddings), want)}
	}
	if err != nil {
		if err.Partial = res; res.Object.Status == StatusCompleted {
			res.Object.Status = StatusFailed
		}
		return nil, p.blame(err)
	}
	x.deliverRest(p, res)
	return res, nil
}

func (x *exchange) receive(ctx context.Context, p *plan) (*Response, *Error) {
	stop := func() {}
	if x.emit != nil {
		ctx, stop = context.WithCancel(ctx)
		defer stop()
		x.restart()
	}
	drained := 0
	for ev, err := range p.route.provider.Send(ctx, &p.request) {
		switch {
		case err != nil:
			return nil, AsError(err)
		case ev.Name == StreamError && ev.Error != nil:
			return nil, AsError(ev.Error)
		case ev.Name == StreamCompleted && ev.Response != nil && ev.Response.Object.Status == StatusFailed:
			return nil, &Error{Kind: KindServer, Message: "the response's status is failed", Partial: ev.Response}
		case ev.Name == StreamCompleted && ev.Response != nil:
			return ev.Response, nil
		case x.emit == nil:
			continue
		}
		if x.forward(p, &ev); x.left {
			stop()
			if drained++; drained > drainEvents {
				break
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, AsError(err)
	}
	return nil, &Error{Kind: KindCutStream, Retryable: true, Message: "the provider ended without a response"}
}

// complete fills in what a provider may leave out, on a copy of its response.
func (x *exchange) complete(p *plan, res Response, status Status) *Response {
	res.Type, res.Usage.ServiceTier = p.request.Type, cmp.Or(res.Usage.ServiceTier, standardTier)
	if res.Type == TypeEmbedding {
		res.Messages = nil
	} else {
		res.Messages = []Message{x.turn(p, res.Messages)}
	}
	o := &res.Object
	o.Object, o.Status, o.Provider, o.Model = "response", status, p.route.name, cmp.Or(o.Model, p.request.Model)
	if o.CreatedAt == 0 {
		o.CreatedAt = time.Now().Unix()
	}
	if o.StopReason == "" && status == StatusCompleted && res.Type != TypeEmbedding {
		if o.StopReason = StopEnd; res.ToolCalls() != nil {
			o.StopReason = StopToolCalls
		}
	}
	notes := slices.Concat(x.notes, p.notes, res.Warnings)
	if res.Usage.PromptTokens()+res.Usage.OutputTokens == 0 && res.Billing.AudioSeconds == 0 {
		notes.add(WarnUsageMissing, "", "the provider reported no usage, so the cost is unknown")
	} else if usd, known := p.price(o.Model).Cost(res.Usage, res.Billing); known && res.Cost == nil {
		res.Cost = &Cost{USD: usd}
	}
	res.Warnings = notes
	return &res
}

// price falls back to the model that answered, for a name such as an Azure deployment's.
func (p *plan) price(answered string) *Price {
	if p.model.Price == nil && answered != p.request.Model {
		return p.route.provider.Model(answered).Price
	}
	return p.model.Price
}

// turn makes one message of the provider's, with a list of parts that the Client may change.
func (x *exchange) turn(p *plan, messages []Message) Message {
	m := Message{Role: RoleAssistant}
	if len(messages) > 0 {
		m = messages[0]
	}
	m.ID, m.Role, m.ReasoningReset = x.msgID, cmp.Or(m.Role, RoleAssistant), p.reasoningReset
	if len(messages) > 1 || p.request.Type == TypeJSON || p.strictTools != nil {
		m.Content = nil
		for _, other := range messages {
			m.Content = append(m.Content, other.Content...)
		}
		for i := range m.Content {
			p.restoreCall(&m.Content[i])
		}
	}
	return m
}

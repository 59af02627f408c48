package agx

import (
	"context"
	"slices"

	"github.com/agx-framework/agx/internal/ids"
)

// exchange is the state of one request, over all its calls.
type exchange struct {
	client   *Client
	request  Request
	attached []attached
	notes    warnings
	preview  *WireRequest
	relay
}

func (x *exchange) run(ctx context.Context, req *Request, emit Emit) (*Response, *Error) {
	if req == nil {
		return nil, invalid("", "the request is nil")
	}
	x.request = *req
	x.request.Stream = req.Stream || req.StreamCallback != nil || emit != nil
	if err := x.normalize(); err != nil {
		return nil, err
	}
	return typedError(x.throughRequestMiddleware(ctx, 0, &x.request, emit))
}

// serve tries the request's model and then its fallbacks.
func (x *exchange) serve(ctx context.Context, req *Request, emit Emit) (*Response, *Error) {
	if req.Conversation != "" {
		return nil, invalid("conversation", "continuing a stored conversation needs a store")
	}
	if x.preview != nil {
		return &Response{Type: req.Type}, x.show(ctx, req)
	}
	if x.emit = emit; req.Type != TypeTranscription && req.Type != TypeEmbedding && x.msgID == "" {
		x.msgID = ids.UUID()
	}
	res, err := x.ask(ctx, req, req.Model)
	for _, next := range req.Fallback {
		if err == nil || !x.mayFallBack(ctx, req, err) {
			break
		}
		x.notes.add(WarnFallback, "fallback", "%s failed (%v); %s was tried next", err.Model, err, next)
		earlier := err
		if res, err = x.ask(ctx, req, next); err != nil {
			if err.BeforeSending() && !earlier.BeforeSending() {
				err, earlier = earlier, err
			}
			err.Message += "; " + earlier.Model + " failed too: " + earlier.Error()
		}
	}
	return res, err
}

func (x *exchange) mayFallBack(ctx context.Context, req *Request, err *Error) bool {
	switch err.Kind {
	case KindInvalidInput, KindCancelled, KindRefused, KindTruncated, KindStore:
		return false
	}
	return ctx.Err() == nil && x.mayRestart(req)
}

func (x *exchange) show(ctx context.Context, req *Request) *Error {
	p, err := x.plan(ctx, req, req.Model, false)
	if err != nil {
		return err
	}
	previewer, ok := p.route.provider.(Previewer)
	if !ok {
		return &Error{Kind: KindUnsupported, Provider: p.route.name, Message: "this provider cannot show its wire request"}
	}
	if req.Type == TypeEmbedding {
		p.request.Input = p.batches()[0]
	}
	wire, failure := previewer.Preview(ctx, &p.request)
	if failure != nil {
		return AsError(failure)
	}
	*x.preview = *wire
	x.preview.Warnings = append(append(append([]Warning{}, x.notes...), p.notes...), wire.Warnings...)
	return nil
}

// ask gets an answer from one model, with the corrective turns that the request allows.
func (x *exchange) ask(ctx context.Context, req *Request, model string) (*Response, *Error) {
	var earlier []*Response // replies that were paid for and did not fit
	resetReasoning := false
	for {
		p, err := x.plan(ctx, req, model, resetReasoning)
		if err != nil {
			return nil, err
		}
		if req.Type == TypeEmbedding {
			return x.embed(ctx, p)
		}
		res, err := x.retry(ctx, p)
		switch {
		case err == nil:
			return total(earlier, res), nil
		case err.Kind == KindStaleReasoning && !resetReasoning && !req.Strict && !x.client.strict && x.mayRestart(req):
			resetReasoning = true
			x.notes.add(WarnReasoningRejected, "messages", "the provider refused earlier reasoning (%s); it is left out from now on", err.Message)
		case err.Code == codeSchemaMismatch && len(earlier) < req.Corrections && !x.left:
			x.notes.add(WarnCorrected, "schema", "%s; the model was asked again", err.Message)
			earlier, req = append(earlier, err.Partial), corrective(req, err)
		default:
			if err.Partial != nil {
				err.Partial = total(earlier, err.Partial)
			} else if n := len(earlier); n > 0 {
				err.Partial = total(earlier[:n-1], earlier[n-1])
			}
			return nil, err
		}
	}
}

func corrective(req *Request, err *Error) *Request {
	again := *req
	again.Messages = slices.Clip(req.Messages)
	if len(err.Partial.Messages[0].Content) > 0 {
		again.Messages = append(again.Messages, err.Partial.Messages...)
	}
	again.Messages = append(again.Messages, User("That was not accepted: "+err.Message+". Answer again, with the corrected JSON only."))
	return &again
}

// total returns last with the usage and the cost of the earlier replies added.
func total(earlier []*Response, last *Response) *Response {
	if len(earlier) == 0 {
		return last
	}
	sum := *last
	for _, res := range earlier {
		if sum.Usage = res.Usage.Add(sum.Usage); sum.Cost != nil && res.Cost != nil {
			sum.Cost = &Cost{USD: sum.Cost.USD.Add(res.Cost.USD)}
		} else {
			sum.Cost = nil
		}
	}
	return &sum
}

// embed sends every batch to one model, since vectors of two models cannot be mixed.
func (x *exchange) embed(ctx context.Context, p *plan) (*Response, *Error) {
	var done []*Response
	var vectors [][]float32
	for _, batch := range p.batches() {
		part := *p
		part.request.Input = batch
		res, err := x.retry(ctx, &part)
		if err != nil && len(done) > 0 {
			err.Partial = new(*total(done[:len(done)-1], done[len(done)-1]))
			err.Partial.Embeddings, err.Partial.Object.Status = vectors, StatusFailed
		}
		if err != nil {
			return nil, err
		}
		done, vectors = append(done, res), append(vectors, res.Embeddings...)
	}
	res := total(done[:len(done)-1], done[len(done)-1])
	res.Embeddings = vectors
	return res, nil
}

package agx

import (
	"context"
	"slices"
	"sync/atomic"
)

// preview takes the place of Client.dispatch beneath the request middleware, and keeps what would be sent.
type preview struct {
	client *Client
	// first is atomic because middleware may call next from several goroutines.
	first atomic.Pointer[WireRequest]
}

func (p *preview) dispatch(ctx context.Context, n normalized, _ Emit) (*Response, *Error) {
	if err := n.checkConversationLoaded(); err != nil {
		return nil, err
	}
	places, err := p.client.likelyDestinations(ctx, &n.request)
	if err != nil {
		return nil, err
	}
	out, err := p.client.fit(ctx, &n, places[0], false)
	if err != nil {
		return nil, err
	}
	previewer, ok := out.backend.provider.(Previewer)
	if !ok {
		return nil, &Error{
			Kind:     KindUnsupported,
			Provider: out.backend.name,
			Message:  "this provider cannot show its wire request",
		}
	}
	if out.request.Type == TypeEmbedding {
		out.request.Input = out.batches()[0]
	}
	wire, previewErr := previewer.Preview(ctx, &out.request)
	if previewErr != nil {
		return nil, AsError(previewErr)
	}

	shown := *wire
	shown.Warnings = slices.Concat(n.warnings, out.warnings, wire.Warnings)
	for _, fallback := range n.request.Fallback { // a real request would learn of this only in an outage
		if _, _, err := p.client.route(fallback); err != nil {
			shown.Warnings = append(shown.Warnings, Warning{Code: WarnFallback, Path: "fallback", Message: err.Message})
		}
	}
	if shown.Warnings == nil {
		shown.Warnings = []Warning{} // so that its JSON has a list
	}
	p.first.CompareAndSwap(nil, &shown)
	return &Response{Type: n.request.Type}, nil
}

func (p *preview) result() (*WireRequest, error) {
	wire := p.first.Load()
	if wire == nil {
		return nil, errAnsweredByMiddleware()
	}
	return wire, nil
}

func errAnsweredByMiddleware() *Error {
	return &Error{Kind: KindUnsupported, Message: "middleware answered the request, so nothing would be sent"}
}

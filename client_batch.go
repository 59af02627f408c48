package agx

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/agx-framework/agx/internal/batchsteps"
	"github.com/agx-framework/agx/internal/dryrun"
)

// A request in a provider's batch is fitted now, and its reply is read hours later, perhaps by another process. Fitting
// follows from the request and the model alone, so it is simply done twice. This file has the first half, and
// client_batch_reply.go the second. Package internal/providerbatch uses both, and states their contracts.

func init() { batchsteps.Provide(batchSteps{}) }

type batchSteps struct{}

// batchTier is the service tier of a reply that came in a batch.
const batchTier = "batch"

// Provider returns the provider with a name, or nil.
func (batchSteps) Provider(c *Client, name string) Provider {
	if b := c.backends[name]; b != nil {
		return b.provider
	}
	return nil
}

// Fit returns the call that a request would be in a batch, and its warnings so far.
func (batchSteps) Fit(
	ctx context.Context, c *Client, req *Request, hasBatches func(Provider) bool,
) (Call, []Warning, error) {
	n, err := c.normalize(withoutStreaming(req), false)
	if err != nil {
		return Call{}, nil, err
	}
	f := &batchFitting{client: c, hasBatches: hasBatches}
	_, err = c.throughRequestMiddleware(dryrun.Mark(ctx), n, nil, f.dispatch)
	out := f.fitted.Load()
	switch {
	case f.requests.Load() > 1:
		return Call{}, nil, &Error{Kind: KindUnsupported, Message: "middleware made several requests of this one"}
	case err != nil:
		return Call{}, nil, err
	case out == nil:
		return Call{}, nil, errAnsweredByMiddleware()
	}
	return Call{Target: out.target(), Request: &out.request}, slices.Concat(out.earlierWarnings, out.warnings), nil
}

// PromptTokens estimates the size of a fitted request's prompt, or of its texts to embed.
func (batchSteps) PromptTokens(req *Request) int {
	total := estimateTokens(req)
	for _, text := range req.Input {
		total += textTokens(text)
	}
	return total
}

func withoutStreaming(req *Request) *Request {
	if req == nil {
		return nil
	}
	whole := *req
	whole.Stream = false
	whole.StreamCallback = nil
	return &whole
}

// batchFitting takes the place of Client.dispatch beneath the request middleware, and keeps the fitted request.
// Its state is atomic because middleware may call next from several goroutines.
type batchFitting struct {
	client     *Client
	hasBatches func(Provider) bool
	// requests counts those that were fitted.
	requests atomic.Int32
	fitted   atomic.Pointer[outgoing]
}

func (f *batchFitting) dispatch(ctx context.Context, n normalized, _ Emit) (*Response, *Error) {
	if kind := n.request.Type; !kind.conversational() && kind != TypeEmbedding {
		return nil, &Error{Kind: KindUnsupported, Message: "a request of type " + string(kind) + " cannot go in a batch"}
	}
	to, err := f.route(ctx, n.request.Model)
	if err != nil {
		return nil, err
	}
	out, err := f.client.fitForBatch(ctx, n, to)
	if err != nil {
		return nil, err
	}
	if len(out.batches()) > 1 {
		const message = "there is more to embed than one call takes; to send it in a batch, split it over several requests"
		err := &Error{Kind: KindUnsupported, Path: "input", Message: message}
		out.annotate(err)
		return nil, err
	}
	f.requests.Add(1)
	f.fitted.Store(out)
	return &Response{Type: n.request.Type}, nil
}

// route sends all of a pool's requests to one member, so that they can share a batch.
func (f *batchFitting) route(ctx context.Context, model string) (destination, *Error) {
	to, pool, err := f.client.routeRequest(ctx, model)
	if err != nil {
		return destination{}, err
	}
	places := []destination{to}
	if pool != nil {
		places = pool.byShare()
	}
	places, err = allowedToCaller(ctx, places)
	if err != nil {
		return destination{}, err
	}
	for _, to := range places {
		if f.hasBatches(to.backend.provider) {
			return to, nil
		}
	}

	const hint = "AGX knows OpenAI's and Anthropic's"
	if pool != nil {
		message := "no member of the pool " + pool.name + " has a batch API; " + hint
		return destination{}, &Error{Kind: KindUnsupported, Path: "model", Message: message}
	}
	return destination{}, &Error{
		Kind:     KindUnsupported,
		Provider: to.backend.name,
		Model:    to.name,
		Message:  "this provider has no batch API that can be used; " + hint,
	}
}

// byShare returns the members, the one with the largest share first.
func (p *pool) byShare() []destination {
	var places []destination
	largestFirst := func(a, b *member) int { return cmp.Compare(b.share, a.share) }
	for _, m := range slices.SortedStableFunc(slices.Values(p.members), largestFirst) {
		places = append(places, p.destinationOf(m))
	}
	return places
}

// fitForBatch is fit without the settings that only a live call can honour.
func (c *Client) fitForBatch(ctx context.Context, n normalized, to destination) (*outgoing, *Error) {
	if err := n.checkConversationLoaded(); err != nil {
		return nil, err
	}
	r := &n.request
	n.warnings = slices.Clip(n.warnings)
	if len(r.Fallback) > 0 {
		n.warnings.add(WarnSettingDropped, "fallback", "a batch asks one model; the fallbacks are not tried")
	}
	if r.Corrections > 0 {
		n.warnings.add(WarnSettingDropped, "corrections", "a batch asks once; a reply that does not fit is not corrected")
	}
	if r.ServiceTier != "" && r.ServiceTier != batchTier {
		n.warnings.add(WarnSettingDropped, "serviceTier", "a batch is a service tier of its own; the setting is not sent")
	}
	r.Stream = false
	r.ServiceTier = ""

	out, err := c.fit(ctx, &n, to, false)
	if err != nil {
		return nil, err
	}
	out.earlierWarnings = n.warnings
	return out, nil
}

package agx

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/agx-framework/agx/internal/caller"
	"github.com/agx-framework/agx/internal/dryrun"
)

// TokenCount is the size of a request's prompt.
type TokenCount struct {
	// InputTokens counts the messages, the tools and the schema, whether or not they are cached.
	InputTokens int `json:"input_tokens"`
	// Estimated says that the provider could not count, so that InputTokens is the Client's own rough figure.
	Estimated bool `json:"estimated"`
	// Provider is the one that the request was fitted to, by its name in Options.Providers.
	Provider string `json:"provider"`
	// Model is the name that was sent, with no prefix.
	Model string `json:"model"`
	// Warnings lists what was changed to fit.
	Warnings []Warning `json:"warnings,omitempty"`
}

// CountTokens returns the size of the prompt that [Client.Do] would send. It fits the request to its model, and asks
// the provider, which gets the whole prompt and charges nothing. If that is no [TokenCounter], or its server has no
// route for counting, the count is an estimate. A request that is not a turn of a conversation is KindUnsupported.
//
// Request middleware runs as for [Client.Preview], so a stored conversation is loaded and nothing is stored. Call
// middleware and throttles do not apply. Transient failures are retried, but Request.Fallback is not tried, since
// another model would count differently. In a pool, a count moves no conversation and cools no member.
//
// The error is always an [*Error].
func (c *Client) CountTokens(ctx context.Context, req *Request) (TokenCount, error) {
	n, err := c.normalize(req, false)
	if err != nil {
		return TokenCount{}, err
	}
	ctx, n.source = gatewaySourceOf(ctx, req)
	counter := &counting{client: c}
	if n.source != nil {
		counter.client = c.forGateway()
	}
	if _, err := c.throughRequestMiddleware(dryrun.Mark(ctx), n, nil, counter.dispatch); err != nil {
		return TokenCount{}, err
	}
	count := counter.first.Load()
	if count == nil {
		return TokenCount{}, errAnsweredByMiddleware()
	}
	return *count, nil
}

// counting takes the place of Client.dispatch beneath the request middleware, and keeps the count.
type counting struct {
	client *Client
	// first is atomic because middleware may call next from several goroutines.
	first atomic.Pointer[TokenCount]
}

func (c *counting) dispatch(ctx context.Context, n normalized, _ Emit) (*Response, *Error) {
	if err := n.checkConversationLoaded(); err != nil {
		return nil, err
	}
	if kind := n.request.Type; !kind.conversational() {
		return nil, &Error{Kind: KindUnsupported, Message: "a request of type " + string(kind) + " has no count of tokens"}
	}
	places, err := c.client.likelyDestinations(ctx, &n.request)
	if err != nil {
		return nil, err
	}
	places, err = allowedToCaller(ctx, places)
	if err != nil {
		return nil, err
	}

	var failed failures
	for i, to := range places {
		retries := 0
		if i == len(places)-1 { // until then, the next member is asked at once
			retries = c.client.retries
		}
		count, err := c.client.countAt(ctx, &n, to, retries)
		if err == nil {
			c.first.CompareAndSwap(nil, &count)
			return &Response{Type: n.request.Type}, nil
		}
		failed = append(failed, err)
		if !isMembersFault(err) || ctx.Err() != nil {
			break
		}
	}
	return nil, failed.joined(ctx)
}

// allowedToCaller leaves out the places that a server's caller may not use. It is an error if that is all of them.
func allowedToCaller(ctx context.Context, places []destination) ([]destination, *Error) {
	allows := caller.From(ctx).Allows
	if allows == nil {
		return places, nil
	}
	isRefused := func(to destination) bool { return !allows(to.pool, to.backend.name, to.name) }
	allowed := slices.DeleteFunc(slices.Clone(places), isRefused)
	if len(allowed) == 0 {
		message := caller.NotAllowed(places[0].pool, places[0].name)
		return nil, &Error{Kind: KindPermission, Code: caller.LimitCode, Message: message}
	}
	return allowed, nil
}

func (c *Client) countAt(ctx context.Context, n *normalized, to destination, retries int) (TokenCount, *Error) {
	out, err := c.fit(ctx, n, to, false)
	if err != nil {
		return TokenCount{}, err
	}
	count, err := c.countWithRetries(ctx, out, retries)
	if err != nil {
		return TokenCount{}, err
	}
	count.Provider = to.backend.name
	count.Model = to.name
	count.Warnings = slices.Concat(n.warnings, out.warnings, count.Warnings)
	return count, nil
}

func (c *Client) countWithRetries(ctx context.Context, out *outgoing, maxRetries int) (TokenCount, *Error) {
	for retries := 0; ; retries++ {
		count, err := out.count(ctx)
		if err == nil {
			return count, nil
		}
		wait := c.waitAfter(err, retries)
		if !c.isWorthWaiting(err) || retries >= maxRetries || endsWithin(ctx, wait) {
			return TokenCount{}, err
		}
		if cause := sleep(ctx, wait); cause != nil {
			return TokenCount{}, stoppedWaiting(cause, err)
		}
	}
}

// count asks the provider once, or estimates if it cannot count.
func (out *outgoing) count(ctx context.Context) (TokenCount, *Error) {
	if counter, canCount := out.backend.provider.(TokenCounter); canCount {
		count, err := counter.CountTokens(out.callContext(ctx), &out.request)
		if err == nil {
			return count, nil
		}
		if failure := AsError(err); failure.Kind != KindUnsupported {
			out.annotate(failure)
			return TokenCount{}, failure
		}
	}
	return TokenCount{InputTokens: estimateTokens(&out.request), Estimated: true}, nil
}

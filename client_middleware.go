package agx

import (
	"cmp"
	"context"
	"slices"

	"github.com/agx-framework/agx/internal/dryrun"
	"github.com/agx-framework/agx/internal/ids"
)

// dispatcher is what lies beneath all the request middleware: Client.dispatch, or a preview's.
type dispatcher func(context.Context, normalized, Emit) (*Response, *Error)

// throughRequestMiddleware answers a request by way of every Middleware.Request, and then the dispatcher.
func (c *Client) throughRequestMiddleware(
	ctx context.Context, n normalized, emit Emit, dispatch dispatcher,
) (*Response, *Error) {
	return requestChain{client: c, rest: c.middleware, dispatch: dispatch}.run(ctx, n, emit)
}

// requestChain is the middleware that a request has yet to pass. It is a value, and holds
// nothing that changes, so every call of next goes its own way through the rest.
type requestChain struct {
	client   *Client
	rest     []Middleware
	dispatch dispatcher
}

func (chain requestChain) run(ctx context.Context, n normalized, emit Emit) (*Response, *Error) {
	for i, m := range chain.rest {
		if m.Request != nil {
			inner := chain
			inner.rest = chain.rest[i+1:]
			return inner.runWithin(ctx, m, n, emit)
		}
	}
	return chain.dispatch(ctx, n, emit)
}

// runWithin calls one middleware, with the chain as its next.
//
// Whatever that middleware does, those outside it see one well-formed stream that spells the response
// which it returns. A relay between the two sees to that.
func (chain requestChain) runWithin(ctx context.Context, m Middleware, n normalized, emit Emit) (*Response, *Error) {
	relay := newRelay(emit)
	defer relay.close()

	next := func(ctx context.Context, req *Request, emit Emit) (*Response, error) {
		changed, err := chain.client.normalizeAgain(req, &n)
		if err != nil {
			return nil, err
		}
		if emit == nil || relay == nil {
			return withPlainError(chain.run(ctx, changed, emit))
		}
		return withPlainError(chain.runAsSource(ctx, changed, emit, relay))
	}
	res, err := withTypedError(m.Request(ctx, &n.request, relay.asEmit(), next))
	if err == nil && res.isUnfinished() && !dryrun.Is(ctx) {
		res, err = finishOwnReply(&n.request, *res, relay)
	}
	if err != nil {
		return nil, err
	}
	relay.settle(res)
	return res, nil
}

// hangUpKey holds a context that ends when the streamed calls beneath should. It is apart
// from the request's own, which middleware may still need once the reader has left.
type hangUpKey struct{}

// withHangUp returns a context that also ends when request middleware's relay hangs up.
func withHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	hungUp, ok := ctx.Value(hangUpKey{}).(context.Context)
	ctx, cancel := context.WithCancel(ctx)
	if !ok {
		return ctx, cancel
	}
	stop := context.AfterFunc(hungUp, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// runAsSource is run for a call of next whose events may reach the relay, by way of the middleware's emit.
func (chain requestChain) runAsSource(ctx context.Context, n normalized, emit Emit, relay *relay) (*Response, *Error) {
	outer, ok := ctx.Value(hangUpKey{}).(context.Context)
	if !ok {
		outer = context.Background()
	}
	hungUp, hangUp := context.WithCancel(outer)
	source := relay.begin(0, hangUp)

	var innerID, ownID string
	res, err := chain.run(context.WithValue(ctx, hangUpKey{}, hungUp), n, func(ev Event) bool {
		if ev.Name.IsDelta() {
			source.mayBeFiltered = true // it is read only once the source has ended
		}
		if ev.MsgID != innerID || ownID == "" {
			innerID = ev.MsgID
			ownID = source.claim(innerID)
		}
		ev.MsgID = ownID
		return emit(ev)
	})
	if err == nil && innerID != "" && ownID != innerID && res.messageID() == innerID {
		res = res.withMessageID(ownID)
	}
	source.end(res, err)
	return res, err
}

func (r *Response) withMessageID(id string) *Response {
	renamed := *r
	renamed.Messages = slices.Clone(r.Messages)
	renamed.Messages[0].ID = id
	return &renamed
}

// throughCallMiddleware makes a call by way of each Middleware.Call in rest.
func (d *dispatch) throughCallMiddleware(ctx context.Context, rest []Middleware, a attempt) (*Response, *Error) {
	for i, m := range rest {
		if m.Call != nil {
			return d.callWithin(ctx, m, rest[i+1:], a)
		}
	}
	return d.call(ctx, a)
}

// callWithin calls one middleware, with the rest as its next.
func (d *dispatch) callWithin(ctx context.Context, m Middleware, rest []Middleware, a attempt) (*Response, *Error) {
	var paid innerCalls
	next := func(ctx context.Context) (*Response, error) {
		res, err := d.throughCallMiddleware(ctx, rest, a)
		paid.add(res, err)
		return withPlainError(res, err)
	}
	call := Call{Target: a.out.target(), Request: &a.out.request}
	res, err := withTypedError(m.Call(ctx, call, next))
	res, err = paid.chargeTo(res, err)
	if err == nil && res.isUnfinished() {
		return a.out.finishReply(res, cmp.Or(res.messageID(), ids.UUID()))
	}
	return res, err
}

// withPlainError is for returning to a user's code. It keeps a nil *Error from becoming an error that is not nil.
func withPlainError(res *Response, err *Error) (*Response, error) {
	if err != nil {
		return nil, err
	}
	return res, nil
}

// withTypedError is for what middleware returns. Exactly one of its results is nil.
func withTypedError(res *Response, err error) (*Response, *Error) {
	if err != nil {
		return nil, AsError(err)
	}
	if res == nil {
		return nil, &Error{Kind: KindInternal, Message: "middleware returned neither a response nor an error"}
	}
	return res, nil
}

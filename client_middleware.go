package agx

import "context"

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
		if emit != nil {
			relay.beginCall()
			defer relay.endCall()
		}
		return withPlainError(chain.run(ctx, changed, emit))
	}
	res, err := withTypedError(m.Request(ctx, &n.request, relay.asEmit(), next))
	if err != nil {
		return nil, err
	}
	relay.settle(res)
	return res, nil
}

// throughCallMiddleware makes a call by way of each Middleware.Call in rest.
func (d *dispatch) throughCallMiddleware(ctx context.Context, rest []Middleware, out *outgoing) (*Response, *Error) {
	for i, m := range rest {
		if m.Call == nil {
			continue
		}
		var repeats repeatedCall
		next := func(ctx context.Context) (*Response, error) {
			res, err := d.throughCallMiddleware(ctx, rest[i+1:], out)
			repeats.add(res, err)
			return withPlainError(res, err)
		}
		res, err := withTypedError(m.Call(ctx, Call{Target: out.target(), Request: &out.request}, next))
		return repeats.chargeTo(res, err)
	}
	return d.call(ctx, out)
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

package agx

import "context"

// Emit delivers an event to a stream's reader, and reports whether it is still reading.
type Emit func(Event) bool

// Handler answers a request. It passes the events before the last one to emit,
// which is nil when nobody reads them.
type Handler func(ctx context.Context, req *Request, emit Emit) (*Response, error)

// Call is one call to a provider: a first try, a retry, a fallback, a corrective turn or a batch.
type Call struct {
	Target
	// Request is what the provider gets, after repairs. It must not be changed.
	Request *Request
}

// Middleware wraps a Client's work. Either function may be nil.
type Middleware struct {
	// Request runs once for each request, after its files have become parts.
	// To change the request, pass a copy to next.
	Request func(ctx context.Context, req *Request, emit Emit, next Handler) (*Response, error)
	// Call runs for each call to a provider, and can refuse it by not calling next.
	// After a failure, what had arrived is in the *Error's Partial.
	Call func(ctx context.Context, call Call, next func(context.Context) (*Response, error)) (*Response, error)
}

func (x *exchange) throughRequestMiddleware(ctx context.Context, from int, req *Request, emit Emit) (*Response, error) {
	for i, m := range x.client.middleware[from:] {
		if m.Request != nil {
			return m.Request(ctx, req, emit, func(ctx context.Context, req *Request, emit Emit) (*Response, error) {
				return x.throughRequestMiddleware(ctx, from+i+1, req, emit)
			})
		}
	}
	return plainError(x.serve(ctx, req, emit))
}

func (x *exchange) throughCallMiddleware(ctx context.Context, from int, p *plan) (*Response, error) {
	for i, m := range x.client.middleware[from:] {
		if m.Call != nil {
			call := Call{Target{p.route.name, p.request.Model, p.model}, &p.request}
			return m.Call(ctx, call, func(ctx context.Context) (*Response, error) {
				return x.throughCallMiddleware(ctx, from+i+1, p)
			})
		}
	}
	return plainError(x.call(ctx, p))
}

// plainError keeps a nil *Error from becoming an error that is not nil.
func plainError(res *Response, err *Error) (*Response, error) {
	if err != nil {
		return nil, err
	}
	return res, nil
}

func typedError(res *Response, err error) (*Response, *Error) {
	if err != nil {
		return nil, AsError(err)
	}
	if res == nil {
		return nil, &Error{Kind: KindInternal, Message: "middleware returned neither a response nor an error"}
	}
	return res, nil
}

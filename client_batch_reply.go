package agx

import (
	"context"
	"iter"
	"sync"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/replycache"
)

// Finish answers a request with a reply that has already come. That is what decode makes for the fitted request.
// The provider must be one of the client's.
func (batchSteps) Finish(
	ctx context.Context, c *Client, req *Request, from Target, decode func(*Request) (*Response, *Error),
) (*Response, error) {
	if req == nil {
		return nil, errNilRequest()
	}
	r := &batchReply{client: c, decode: decode}
	r.from = destination{backend: c.backends[from.Provider], name: from.Model}

	req = withoutStreaming(req)
	n, err := c.normalize(req, false)
	if err != nil { // as when one of its files has gone
		n = normalized{request: *req}
		n.request.canonicalize()
		n.request.Type = n.request.resolvedType()
		return r.chargeTo(ctx, n, nil, err)
	}
	res, err := c.throughRequestMiddleware(ctx, n, nil, r.dispatch)
	return r.chargeTo(ctx, n, res, err)
}

// batchReply takes the place of Client.dispatch beneath the request middleware. Its reply has been paid for, so it
// sees to it that the cost is counted once, however often middleware calls next.
type batchReply struct {
	client *Client
	from   destination
	decode func(*Request) (*Response, *Error)

	once sync.Once
	res  *Response
	err  *Error
}

func (r *batchReply) dispatch(ctx context.Context, n normalized, _ Emit) (*Response, *Error) {
	out, err := r.fit(ctx, n)
	if err != nil {
		return nil, err
	}
	r.once.Do(func() { r.res, r.err = r.call(ctx, out) })
	if r.err != nil {
		return nil, AsError(r.err)
	}
	return new(*r.res), nil
}

func (r *batchReply) fit(ctx context.Context, n normalized) (*outgoing, *Error) {
	to := r.from
	if _, pool, _ := r.client.routeRequest(ctx, n.request.Model); pool != nil {
		to.pool = pool.name
	}
	return r.client.fitForBatch(ctx, n, to)
}

// chargeTo returns the request's outcome, with what was paid. If that was reached without the reply, the reply is read
// now, and becomes an error's Partial. One that middleware has seen and refused leaves only its figures there.
func (r *batchReply) chargeTo(ctx context.Context, n normalized, res *Response, err *Error) (*Response, error) {
	wasSeen := true
	r.once.Do(func() {
		wasSeen = false
		r.res, r.err = r.salvage(ctx, n)
	})
	paid := r.res
	if r.err != nil {
		paid = r.err.Partial
	}

	switch {
	case paid == nil:
	case err == nil && (!wasSeen || !res.hasFigures()):
		res = withFiguresOf(paid, *res)
	case err != nil && !wasSeen:
		err.Partial = paid
	case err != nil && err.Partial == nil:
		err.Partial = withFiguresOf(paid, *withoutContent(paid))
	}
	return withPlainError(res, err)
}

func withFiguresOf(paid *Response, res Response) *Response {
	res.Usage = paid.Usage
	res.Billing = paid.Billing
	res.Cost = paid.Cost
	return &res
}

// salvage reads the reply for a request that no middleware has changed, even if that cannot be fitted.
func (r *batchReply) salvage(ctx context.Context, n normalized) (*Response, *Error) {
	out, err := r.fit(ctx, n)
	if err != nil {
		out = &outgoing{backend: r.from.backend, model: r.from.target().Info, request: n.request}
		out.aimAt(r.from.name)
		if out.request.Type == TypeJSON { // there is no fitted schema to hold it to
			out.request.Type = TypeText
		}
	}
	return r.call(ctx, out)
}

// call makes a call like any other, to a stand-in for the provider that has no throttle and a health of its own.
func (r *batchReply) call(ctx context.Context, out *outgoing) (*Response, *Error) {
	out.backend = &backend{
		name:     out.backend.name,
		provider: batchProvider{Provider: out.backend.provider, decode: r.decode},
		health:   newHealth(0),
	}
	d := &dispatch{client: r.client}
	if out.request.Type != TypeEmbedding {
		d.msgID = ids.UUID()
	}

	var middleware []Middleware
	for _, m := range r.client.middleware {
		if m.Call != nil {
			middleware = append(middleware, callingNextOnce(m))
		}
	}
	ctx = replycache.Bypass(ctx) // a hit would hide what the reply has cost
	res, err := d.throughCallMiddleware(ctx, middleware, attempt{out: out})
	if err != nil {
		out.annotate(err)
	}
	return res, err
}

// callingNextOnce passes over call middleware that does not call next, and gives any later call the first's outcome.
func callingNextOnce(m Middleware) Middleware {
	call := func(ctx context.Context, call Call, next func(context.Context) (*Response, error)) (*Response, error) {
		var once sync.Once
		var reply *Response
		var failure error
		res, err := m.Call(ctx, call, func(ctx context.Context) (*Response, error) {
			once.Do(func() { reply, failure = next(ctx) })
			return reply, failure
		})
		once.Do(func() { res, err = next(ctx) })
		return res, err
	}
	return Middleware{Call: call}
}

// batchProvider describes models as its Provider does, and answers with a batch's reply.
type batchProvider struct {
	Provider
	decode func(*Request) (*Response, *Error)
}

func (p batchProvider) Send(_ context.Context, req *Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		res, err := p.decode(req)
		if err != nil {
			setBatchTier(err.Partial)
			yield(Event{}, err)
			return
		}
		setBatchTier(res)
		yield(Event{Name: StreamCompleted, Response: res}, nil)
	}
}

// setBatchTier does not go by what the reply says, which may be the standard tier. The response may be nil.
func setBatchTier(res *Response) {
	if res == nil {
		return
	}
	res.Usage.ServiceTier = batchTier
	if charges := res.Billing.Charges; charges != nil {
		for i := range charges.Steps {
			charges.Steps[i].Usage.ServiceTier = batchTier
		}
	}
}

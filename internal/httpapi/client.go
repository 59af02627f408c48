package httpapi

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
)

// ClientFor returns a client that holds a request to the limits of the caller's key, and stores it. What is stored, for
// an idempotency key too, is the outcome as the route's own middleware leaves it.
func (x *Exchange) ClientFor(req *agx.Request, own ...agx.Middleware) *agx.Client {
	// An admin may continue any owner's conversation, which stays that owner's. But a new one is always the caller's.
	st := x.Store()
	if req.Conversation == "" {
		st = st.As(x.Key.Owner)
	}
	return x.Front.Client.With(append([]agx.Middleware{x.Shield(), x.Front.Guard, st.Recorder()}, own...)...)
}

// UnrecordedClient is [Exchange.ClientFor] for a request that must not be stored. A success uses an idempotency key up,
// and a repeat is told that the reply is gone.
func (x *Exchange) UnrecordedClient(own ...agx.Middleware) *agx.Client {
	x.storesNothing = true
	return x.Front.Client.With(append([]agx.Middleware{x.Shield(), x.Front.Guard}, own...)...)
}

// Shield returns the middleware that must be outermost in a route's client. It sees the outcome of a request even if
// the reader of its stream has left.
//
// It recovers a panic of a provider or of other middleware, so that the Client ends a stream as for any other error. It
// stores the outcome for an idempotency key. And it moves the causes of the server's own errors to the log.
//
// On a repeat it answers with the stored reply, from which the Client makes a stream's events. Nothing within it is
// then called.
func (x *Exchange) Shield() agx.Middleware { return agx.Middleware{Request: x.shield} }

func (x *Exchange) shield(
	ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler,
) (res *agx.Response, err error) {
	defer RecoverInto(&err)

	if x.Earlier != nil && x.Earlier.Response != nil {
		return HideInResponse(x.Earlier.Response), nil
	}

	res, err = next(ctx, req, emit)
	if err != nil {
		e := agx.AsError(err)
		x.logUnstoredCall(e)
		if wouldPayInVain(e) {
			x.RememberFailure(e)
		}
		return nil, err
	}
	x.logUnstoredReply(res)
	x.rememberResponse(res)
	return HideInResponse(res), nil
}

// wouldPayInVain reports whether a failure was paid for, and is not one that may pass.
func wouldPayInVain(e *agx.Error) bool {
	mayPass := e.Retryable || e.Kind == agx.KindCancelled || e.Kind == agx.KindTimeout || e.Kind == agx.KindStore
	return e.Partial != nil && !mayPass
}

// logUnstoredCall logs the store's error, if the recorder has joined one to that of a failed call.
func (x *Exchange) logUnstoredCall(e *agx.Error) {
	if e.Kind != agx.KindStore && errors.Is(e.Err, agx.KindStore) {
		x.LogError("storing a failed call", e.Err)
	}
}

// logUnstoredReply logs the cause of the warning not_stored.
func (x *Exchange) logUnstoredReply(res *agx.Response) {
	for _, warning := range res.Warnings {
		if warning.Code == agx.WarnNotStored {
			x.LogError("storing a reply", errors.New(warning.Message))
		}
	}
}

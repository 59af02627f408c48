package providerbatch

import (
	"cmp"
	"context"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Complete returns what agx.Client.Do would for a request, given its result. The request is the one that was given to
// [Prepare], and g is its group. The reply is decoded, checked and warned about like any other, and has the service
// tier "batch" and its price. It contacts nobody, waits for no throttle, and says nothing of a provider's health.
//
// An errored line gives the error that a live call would have. An expired one gives KindTimeout with the code
// "batch_expired", and a cancelled one KindCancelled with "batch_cancelled". The error for a reply that was paid for,
// such as JSON that does not fit its schema, has the reply and its cost in Partial.
//
// Request middleware runs again, this time with the reply, and must change the request as it did before. Call
// middleware sees one call. Neither can lose a reply by not calling next, as a spending cap does. Call middleware that
// does so is passed over. The error of such request middleware has the reply in its Partial, as has that of a request
// which can no longer be fitted, and an answer of its own gets the reply's usage and cost.
func Complete(
	ctx context.Context, client *agx.Client, g Group, req *agx.Request, result Result,
) (*agx.Response, error) {
	from, err := accountOf(client, g)
	if err != nil {
		return nil, err
	}
	decode := func(fitted *agx.Request) (*agx.Response, *agx.Error) {
		res, err := from.decode(fitted, result)
		if err != nil {
			err.RequestID = cmp.Or(err.RequestID, result.RequestID)
		}
		return res, err
	}
	return inClient.Finish(ctx, client, req, agx.Target{Provider: g.Provider, Model: g.Model}, decode)
}

func (a *account) decode(fitted *agx.Request, result Result) (*agx.Response, *agx.Error) {
	body := jsonx.Value(result.Body)
	switch result.Outcome {
	case Succeeded:
		return a.adapter.Decode(fitted, body)
	case Errored:
		return nil, a.adapter.Errors().FromStatus(result.Status, http.StatusText(result.Status), body)
	case Expired:
		const message = "the batch's time ran out before this request was answered"
		return nil, &agx.Error{Kind: agx.KindTimeout, Code: codeExpired, Retryable: true, Message: message}
	case Cancelled:
		const message = "the batch was cancelled before this request was answered"
		return nil, &agx.Error{Kind: agx.KindCancelled, Code: codeCancelled, Message: message}
	}
	return nil, invalid("%q is not the outcome of a batch's line", result.Outcome)
}

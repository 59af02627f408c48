package providerbatch

import (
	"cmp"
	"context"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

func complete(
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

package agx

import (
	"context"
	"slices"

	"github.com/agx-framework/agx/internal/ids"
)

// dispatch is the work of getting one reply, beneath all the request middleware. Each call of the innermost
// next has its own, so they share nothing.
//
// It is three loops, one inside the other: over the request's models (client_fallback.go), over the times that one
// model is asked, as for a correction, and over the retries of each of those (client_retry.go).
type dispatch struct {
	client *Client
	// msgID is the reply's id, whichever call gives it.
	msgID string
	// warnings holds those of normalising, and then the reason for each further model or question.
	warnings warnings
	spent    spending
	// relay is nil when nobody reads the events.
	relay *relay
}

// dispatch gets a reply from the providers. Its usage and cost cover every call that was made for it.
func (c *Client) dispatch(ctx context.Context, n normalized, emit Emit) (*Response, *Error) {
	if err := n.checkConversationLoaded(); err != nil {
		return nil, err
	}
	if n.source != nil {
		c = c.forGateway()
	}
	d := &dispatch{client: c, warnings: slices.Clip(n.warnings), relay: newRelay(emit)}
	defer d.relay.close()
	if n.request.Type != TypeEmbedding {
		d.msgID = ids.UUID()
	}

	res, err := d.askEachModel(ctx, &n)
	if err != nil {
		err.Partial = d.spent.totalOf(err.Partial)
		return nil, err
	}
	return d.spent.totalOf(res), nil
}

// ask gets an answer from one model. It asks again when the provider
// refuses the history's reasoning, or when a reply does not fit the schema.
func (d *dispatch) ask(ctx context.Context, n *normalized, to destination, retries int) (*Response, *Error) {
	corrections := 0
	withoutReasoning := false
	for {
		out, err := d.client.fit(ctx, n, to, withoutReasoning)
		if err != nil {
			return nil, err
		}
		out.earlierWarnings = d.warnings
		out.maxRetries = retries
		if n.request.Type == TypeEmbedding {
			return d.embed(ctx, out)
		}
		res, err := d.callWithRetries(ctx, out)
		switch {
		case err == nil:
			return res, nil
		case err.Kind == KindStaleReasoning && !withoutReasoning && d.mayDropReasoning(&n.request):
			withoutReasoning = true
			d.warnings.add(WarnReasoningRejected, "messages",
				"the provider refused earlier reasoning (%s); it is left out from now on", err.Message)
		case isCorrectable(err) && corrections < n.request.Corrections && !d.relay.readerGone():
			corrections++
			d.warnings.add(WarnCorrected, "schema", "%s; the model was asked again", err.Message)
			n = n.withCorrection(err)
		default:
			return nil, err
		}
	}
}

func (d *dispatch) mayDropReasoning(req *Request) bool {
	return !d.client.isStrict(req) && d.relay.mayRestart(req)
}

// isCorrectable reports whether an error holds a reply that does not fit the schema.
func isCorrectable(err *Error) bool {
	return err.Code == codeSchemaMismatch && err.Partial != nil && len(err.Partial.Messages) > 0
}

// withCorrection returns the request with two more turns: the reply that did not fit, and what was wrong with it.
func (n *normalized) withCorrection(err *Error) *normalized {
	messages := slices.Clip(n.request.Messages)
	if len(err.Partial.Messages[0].Content) > 0 {
		messages = append(messages, err.Partial.Messages...)
	}
	complaint := User("That was not accepted: " + err.Message + ". Answer again, with the corrected JSON only.")

	corrected := *n
	corrected.request.Messages = append(messages, complaint)
	return &corrected
}

package providerbatch

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/agx-framework/agx"
)

const (
	// clockMargin is how far the provider's clock may be behind.
	clockMargin = time.Hour
	// pageSize is the most that OpenAI lists at once.
	pageSize = "100"
)

// Poll asks how far a batch is. The error is of KindNotFound if the provider does not know the id.
func Poll(ctx context.Context, client *agx.Client, g Group, id string) (Batch, error) {
	from, err := accountOf(client, g)
	if err != nil {
		return Batch{}, err
	}
	doc, failure := from.fetchBatch(ctx, http.MethodGet, id, "")
	if failure != nil {
		return Batch{}, from.annotate(failure)
	}
	return from.vendor.readBatch(from, doc), nil
}

// Cancel tells a batch to stop, and returns it as it then is. Go on polling until it is final, and read its results,
// since the lines that were answered are paid for. To cancel a batch again, or one that is final, is no error.
func Cancel(ctx context.Context, client *agx.Client, g Group, id string) (Batch, error) {
	from, err := accountOf(client, g)
	if err != nil {
		return Batch{}, err
	}
	doc, failure := from.fetchBatch(ctx, http.MethodPost, id, "/cancel")
	if failure == nil {
		return from.vendor.readBatch(from, doc), nil
	}
	if failure.Kind != agx.KindInvalidRequest {
		return Batch{}, from.annotate(failure)
	}

	// A batch that has stopped already is refused, with no code that says so.
	batch, err := Poll(ctx, client, g, id)
	if err == nil && batch.Status == StatusRunning {
		return Batch{}, from.annotate(failure)
	}
	return batch, err
}

// Find returns the newest batch that was submitted with a tag, or nil if the provider lists none. Since is when the
// submission began, and bounds the search as for [List]. A provider that is still at work on a call which was cut may
// list its batch a moment later.
//
// The error is of KindUnsupported at Anthropic, which keeps no tags. There, show a person the [List].
func Find(ctx context.Context, client *agx.Client, g Group, tag string, since time.Time) (*Batch, error) {
	from, err := accountOf(client, g)
	switch {
	case err != nil:
		return nil, err
	case !from.vendor.keepsTags():
		const message = "this provider keeps no tags, so a batch cannot be found by one"
		return nil, from.annotate(&agx.Error{Kind: agx.KindUnsupported, Message: message})
	case tag == "":
		return nil, from.annotate(invalid("a batch cannot be found by an empty tag"))
	}
	for batch, err := range List(ctx, client, g, since) {
		if err != nil {
			return nil, err
		}
		if batch.Tag == tag {
			return &batch, nil
		}
	}
	return nil, nil
}

// List yields all the batches of the group's account that were made since a time, newest first, whoever made them.
// It goes back an hour further, since two clocks may differ. An error is the last thing that it yields.
func List(ctx context.Context, client *agx.Client, g Group, since time.Time) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		from, err := accountOf(client, g)
		if err == nil {
			err = from.annotate(from.visitBatches(ctx, func(batch Batch) bool {
				isOlder := !batch.CreatedAt.IsZero() && batch.CreatedAt.Before(since.Add(-clockMargin))
				return !isOlder && yield(batch, nil)
			}))
		}
		if err != nil {
			yield(Batch{}, err)
		}
	}
}

// visitBatches goes through the list, page by page, until visit returns false.
func (a *account) visitBatches(ctx context.Context, visit func(Batch) bool) *agx.Error {
	query := url.Values{"limit": {pageSize}}
	for {
		req := get(a.vendor.batchesPath())
		req.Query = query.Encode()
		page, err := a.fetch(ctx, req, "data")
		if err != nil {
			return a.explainMissingRoute(err)
		}

		after := query.Get(a.vendor.cursorKey())
		last := after
		for _, item := range page.Get("data").Items() {
			batch := a.vendor.readBatch(a, document{Value: item, mask: page.mask})
			if !visit(batch) {
				return nil
			}
			last = batch.ID
		}
		switch {
		case string(page.Get("has_more")) != "true":
			return nil
		case last == after: // to stop quietly would say that a batch does not exist
			return &agx.Error{Kind: agx.KindBadReply, Message: "the list of batches does not go on to its next page"}
		}
		query.Set(a.vendor.cursorKey(), last)
	}
}

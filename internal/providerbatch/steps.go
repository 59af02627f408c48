package providerbatch

import (
	"context"
	"iter"
	"time"

	"github.com/agx-framework/agx"
)

// Prepare makes a line of a request of any type but transcription and image. It sends nothing, and needs no key.
// The id names the line within its batch, and is 1 to 64 ASCII letters, digits, hyphens and underscores.
//
// The request is normalised, passed through request middleware as for a preview, routed and fitted, and is not changed.
// A pool leads to its member with the largest share among those with a batch API. Streaming is dropped. Fallbacks,
// corrections and a service tier are ignored with a warning, which strict mode makes an error.
//
// The error is of KindUnsupported if the provider has no batch API, if the request cannot go in a batch, or if
// middleware answers it by itself or makes several requests of it.
func Prepare(ctx context.Context, client *agx.Client, id string, req *agx.Request) (*Prepared, error) {
	return prepare(ctx, client, id, req)
}

// Limits returns the most that one batch of the group may hold. That is nothing if its API is unknown.
func (g Group) Limits() Limits {
	v, known := vendors[g.API]
	if !known {
		return Limits{}
	}
	return v.limits()
}

// Submit makes one batch of lines that [Prepare] gave for the group, each with an id of its own. It reads them once,
// into a temporary file, before it sends anything, and keeps no line after it has asked for the next. An error among
// them ends it, as does having none or passing the group's limits.
//
// The tag is for [Find], and is at most 512 bytes. It should name this one submission, and be stored beforehand.
//
// If the error wraps [ErrMaybeSubmitted], the batch may exist, and the error is not Retryable. Otherwise none does.
func Submit(
	ctx context.Context, client *agx.Client, g Group, tag string, lines iter.Seq2[[]byte, error],
) (Batch, error) {
	return submit(ctx, client, g, tag, lines)
}

// Find returns the newest batch that was submitted with a tag, or nil if the provider lists none. Since is when the
// submission began, and bounds the search as for [List]. A provider that is still at work on a call which was cut may
// list its batch a moment later.
//
// The error is of KindUnsupported at Anthropic, which keeps no tags. There, show a person the [List].
func Find(ctx context.Context, client *agx.Client, g Group, tag string, since time.Time) (*Batch, error) {
	return find(ctx, client, g, tag, since)
}

// List yields all the batches of the group's account that were made since a time, newest first, whoever made them.
// It goes back an hour further, since two clocks may differ. An error is the last thing that it yields.
func List(ctx context.Context, client *agx.Client, g Group, since time.Time) iter.Seq2[Batch, error] {
	return list(ctx, client, g, since)
}

// Poll asks how far a batch is. The error is of KindNotFound if the provider does not know the id.
func Poll(ctx context.Context, client *agx.Client, g Group, id string) (Batch, error) {
	return poll(ctx, client, g, id)
}

// Cancel tells a batch to stop, and returns it as it then is. Go on polling until it is final, and read its results,
// since the lines that were answered are paid for. To cancel a batch again, or one that is final, is no error.
func Cancel(ctx context.Context, client *agx.Client, g Group, id string) (Batch, error) {
	return cancel(ctx, client, g, id)
}

// Results yields what came of a final batch's lines, in any order, with one in memory at a time. The caller may keep
// each. Every loop downloads them anew, so one that failed can be made again. A batch that is not final is an error.
//
// An error is the last thing that it yields, and a download that was cut always ends in one. A damaged result is
// passed over, and gives KindBadReply after all the others.
//
// Without an error, a line that was not yielded has no result: the batch failed as a whole, or was stopped before the
// line began, or the provider has lost it. The caller must account for those lines, and should ignore an id that it
// does not expect.
func Results(ctx context.Context, client *agx.Client, g Group, id string) iter.Seq2[Result, error] {
	return results(ctx, client, g, id)
}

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
	return complete(ctx, client, g, req, result)
}

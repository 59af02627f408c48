package access

import (
	"cmp"
	"context"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// The rules of thumb by which a cost is estimated.
const (
	// usualReplyTokens stands in for a request's limit on tokens, and maxReplyTokens bounds that limit.
	usualReplyTokens = 4096
	maxReplyTokens   = 1 << 20

	textBytesPerToken = 4
	// audioBytesPerSecond is that of well-compressed speech, so other audio is taken to be longer than it is.
	audioBytesPerSecond  = 4000
	audioTokensPerSecond = 10
)

// chargeTimeout bounds the wait for the database once a call has been paid for.
const chargeTimeout = 30 * time.Second

// forecast returns what a call will cost if its reply takes all its tokens. It is 0 for a model with no price.
func forecast(call agx.Call) agx.USD {
	var usage agx.Usage
	if price := call.Info.Price; price != nil && price.Output != nil {
		usage.OutputTokens = min(cmp.Or(call.Request.MaxTokens, usualReplyTokens), maxReplyTokens)
	}
	return estimate(call, usage, agx.Billing{})
}

// spend returns what to charge for a call that has ended, whose model must have a price. Where the provider reported
// no cost, as when the client hung up, it is estimated. Otherwise leaving early would be a way round the cap.
func spend(call agx.Call, res *agx.Response, err error) agx.USD {
	if err != nil {
		res = billedDespite(err)
	}
	if res == nil || res.Warned(agx.WarnSimulated) {
		return agx.USD{}
	}
	if err == nil && res.Cost != nil {
		return res.Cost.USD
	}

	usage := res.Usage
	if call.Info.Price.Output != nil {
		usage.OutputTokens = max(usage.OutputTokens, estimateTokens(res.Messages, nil))
	}
	return estimate(call, usage, res.Billing)
}

// billedDespite returns what a provider will bill of a call that failed, or nil if it will bill nothing.
func billedDespite(err error) *agx.Response {
	failure := agx.AsError(err)
	if failure.Partial == nil && failure.Kind == agx.KindCancelled {
		return &agx.Response{} // nothing came back, but the prompt may have been read
	}
	return failure.Partial
}

// estimate prices a call from what is known of its usage, and from its request for the rest.
func estimate(call agx.Call, usage agx.Usage, billing agx.Billing) agx.USD {
	req := call.Request
	if req.File != nil && billing.AudioSeconds == 0 {
		billing.AudioSeconds = float64(len(req.File.Data))/audioBytesPerSecond + 1
	}
	if usage.PromptTokens() == 0 {
		audioTokens := int(billing.AudioSeconds * audioTokensPerSecond)
		usage.InputTokens = estimateTokens(req.Messages, req.Input) + audioTokens
	}
	if usd, known := call.Info.Price.Cost(usage, billing); known {
		return usd
	}

	// One missing rate, of a tier or of the cache, must not make the whole call free.
	plainUsage := agx.Usage{InputTokens: usage.PromptTokens(), OutputTokens: usage.OutputTokens}
	plainBilling := agx.Billing{AudioSeconds: billing.AudioSeconds}
	usd, _ := call.Info.Price.Cost(plainUsage, plainBilling) // 0 when even that is unknown
	return usd
}

// estimateTokens counts the tokens of messages and of an embedding's texts by their length, rounding up.
func estimateTokens(messages []agx.Message, texts []string) int {
	size := 0
	for _, m := range messages {
		for _, p := range m.Content {
			size += len(p.Text) + len(p.Arguments) + len(p.Output)
		}
	}
	for _, text := range texts {
		size += len(text)
	}
	return (size + textBytesPerToken - 1) / textBytesPerToken
}

// charge adds to a key's spend, even if the caller has left.
func charge(ctx context.Context, db *storage.DB, id string, usd agx.USD) {
	if usd.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chargeTimeout)
	defer cancel()

	// The error is dropped because the reply is paid for, and must be returned. While the store is down, the key's
	// next call is refused.
	_ = db.Write(ctx, func(tx *storage.Tx) error {
		tx.ChargeKey(id, usd)
		return nil
	})
}

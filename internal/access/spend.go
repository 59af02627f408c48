package access

import (
	"cmp"
	"errors"
	"maps"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/playback"
)

// The rules of thumb by which a cost is estimated.
const (
	// usualReplyTokens stands in for a request's limit on tokens, and maxReplyTokens bounds that limit.
	usualReplyTokens = 4096
	maxReplyTokens   = 1 << 20
	// madeImageTokens is about what a large image of high quality takes.
	madeImageTokens = 8192

	textBytesPerToken = 4
	// attachmentTokens is about what a photograph or a page takes.
	attachmentTokens = 1500
	// audioBytesPerSecond is that of well-compressed speech, so other audio is taken to be longer than it is.
	audioBytesPerSecond  = 4000
	audioTokensPerSecond = 10
)

// These stand in for a price that is not known, so that nothing is free for want of one. They are a large model's rates
// and the fee for a small container.
var (
	standInPrice = &agx.Price{Rates: agx.Rates{Input: new(agx.Dollars(5)), Output: new(agx.Dollars(25))}}
	standInFee   = agx.Dollars(0.03)
)

// Forecast returns what a call will cost if its reply takes all its tokens.
func Forecast(call agx.Call) agx.USD {
	var usage agx.Usage
	var billing agx.Billing
	if hasPricedOutput(call) {
		usage.OutputTokens = min(cmp.Or(call.Request.MaxTokens, usualReplyTokens), maxReplyTokens)
	}
	if call.Request.Type == agx.TypeImage {
		options := cmp.Or(call.Request.Image, &agx.ImageOptions{})
		usage.OutputTokens = max(options.N, 1) * madeImageTokens
		billing.ImageOutputTokens = usage.OutputTokens
	}
	return estimate(call, usage, billing).Add(forecastHosted(call))
}

func priceOf(call agx.Call) *agx.Price { return cmp.Or(call.Info.Price, standInPrice) }

func hasPricedOutput(call agx.Call) bool {
	return priceOf(call).Output != nil && call.Request.Type != agx.TypeEmbedding
}

// spend returns what to charge for a call that has ended. Where its cost is not known, as
// when the client hung up, it is estimated. Otherwise leaving early would be a way round the cap.
func spend(call agx.Call, res *agx.Response, err error) agx.USD {
	if err != nil {
		res = billedDespite(err)
	}
	if res == nil || res.Warned(agx.WarnSimulated) || errors.Is(err, playback.ErrReplayed) {
		return agx.USD{}
	}
	// A price makes a cost of a broken call's usage so far, which may lag behind its output. A server states it last.
	if res.Cost != nil && (err == nil || arrivedWhole(err) || call.Info.StatesCost) {
		return res.Cost.USD
	}

	usage := res.Usage
	if hasPricedOutput(call) {
		usage.OutputTokens = max(usage.OutputTokens, estimateTokens(res.Messages, nil))
	}
	estimated := estimate(call, usage, res.Billing)
	if err != nil && !arrivedWhole(err) && res.Billing.Charges == nil { // uses are counted only at a reply's end
		estimated = estimated.Add(hostedSoFar(call, res))
	}
	if res.Cost != nil && res.Cost.USD.Compare(estimated) > 0 {
		return res.Cost.USD
	}
	return estimated
}

// arrivedWhole reports whether a failure is only a verdict on a reply that had ended, and so has all its usage.
func arrivedWhole(err error) bool {
	failure := agx.AsError(err)
	isVerdict := failure.Kind == agx.KindTruncated || failure.Kind == agx.KindRefused || failure.Kind == agx.KindBadOutput
	return isVerdict && failure.Partial != nil && failure.Partial.Object.StopReason != ""
}

// billedDespite returns what a provider will bill of a call that failed, or nil if it will bill nothing.
func billedDespite(err error) *agx.Response {
	failure := agx.AsError(err)
	if failure.Partial == nil && WasCut(failure) {
		return &agx.Response{} // nothing came back, but the prompt may have been read
	}
	return failure.Partial
}

// WasCut reports whether a call broke off while the provider may have been at work on it, and so may cost more than
// anything that came back says.
func WasCut(failure *agx.Error) bool {
	switch failure.Kind {
	case agx.KindCancelled, agx.KindCutStream:
		return true
	case agx.KindTimeout:
		return failure.Status == 0 // with a status, it was the provider that gave up
	case agx.KindNetwork:
		return failure.Partial != nil || failure.Code == errs.CodeConnectionLost
	}
	return false
}

// estimate prices a call from what is known of its usage, and from its request for the rest.
func estimate(call agx.Call, usage agx.Usage, billing agx.Billing) agx.USD {
	req := call.Request
	if req.File != nil && billing.AudioSeconds == 0 {
		billing.AudioSeconds = float64(len(req.File.Data))/audioBytesPerSecond + 1
	}
	if usage.PromptTokens() == 0 {
		audioTokens := int(billing.AudioSeconds * audioTokensPerSecond)
		usage.InputTokens = estimateTokens(req.Messages, req.Input) + estimateTools(req.Tools) + audioTokens
	}
	price := priceOf(call)
	if usd, known := price.Cost(usage, billing); known {
		return usd
	}

	// One missing rate or fee must not make the rest of the call free, so each part is priced by itself.
	charges := cmp.Or(billing.Charges, &agx.Charges{})
	total := estimateFees(price, charges.Tools)
	if !charges.UsageUnbilled {
		total = total.Add(estimateUsage(price, usage, billing))
	}
	for _, step := range charges.Steps {
		total = total.Add(estimateUsage(price, step.Usage, step.Billing))
	}
	return total
}

// estimateUsage falls back on the plain rates where that of a tier or of the cache is missing.
func estimateUsage(price *agx.Price, usage agx.Usage, billing agx.Billing) agx.USD {
	billing.Charges = nil
	if usd, known := price.Cost(usage, billing); known {
		return usd
	}
	plainUsage := agx.Usage{InputTokens: usage.PromptTokens(), OutputTokens: usage.OutputTokens}
	plainBilling := agx.Billing{AudioSeconds: billing.AudioSeconds}
	usd, _ := price.Cost(plainUsage, plainBilling) // 0 when even that is unknown
	return usd
}

func estimateFees(price *agx.Price, tools map[string]int) agx.USD {
	filled := agx.Price{Fees: map[string]agx.USD{}}
	for tool := range tools {
		filled.Fees[tool] = standInFee
	}
	maps.Copy(filled.Fees, price.Fees)
	usd, _ := filled.Cost(agx.Usage{}, agx.Billing{Charges: &agx.Charges{Tools: tools, UsageUnbilled: true}})
	return usd
}

// estimateTokens counts the tokens of messages and of an embedding's texts by their length, rounding up.
func estimateTokens(messages []agx.Message, texts []string) int {
	size := 0
	for _, m := range messages {
		size += sizeOf(m.Content)
	}
	for _, text := range texts {
		size += len(text)
	}
	return (size + textBytesPerToken - 1) / textBytesPerToken
}

// sizeOf counts an attachment as the text that would take as many tokens.
func sizeOf(parts []agx.Part) int {
	size := 0
	for _, p := range parts {
		size += len(p.Text) + len(p.Arguments) + len(p.Output) + sizeOf(p.Content)
		if p.Type == agx.PartImage || p.Type == agx.PartFile {
			size += max(attachmentTokens, media.VideoTokens(p.FileURL)) * textBytesPerToken
		}
	}
	return size
}

func estimateTools(tools []agx.Tool) int {
	size := 0
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return size / textBytesPerToken
}

package agx_test

import (
	"context"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// pricedScript charges $0.002 for a reply of the usual ten tokens in and five out.
func pricedScript(replies ...agxtest.Reply) *agx.Client {
	script := agxtest.Script(replies...)
	script.Info.Price = &agx.Price{Rates: agx.Rates{Input: new(agx.Dollars(100)), Output: new(agx.Dollars(200))}}
	return script.Client()
}

func TestCostCoversEveryCallThatWasPaidFor(t *testing.T) {
	misfit := agxtest.Reply{Text: "[]"}
	cut := agxtest.Reply{Text: "{", Err: &agx.Error{Kind: agx.KindCutStream, Retryable: true}}
	unpaid := agxtest.Reply{Err: &agx.Error{Kind: agx.KindOverloaded, Retryable: true}}
	req := greeting()
	req.Schema = []byte(`{"type":"object"}`)
	req.Corrections = 1
	req.Fallback = []string{"second"}
	req.RetryMidStream = true

	eachWay(t, func(t *testing.T, w way) {
		var ownCosts []*agx.Response
		keep := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
			res, err := next(ctx)
			if res != nil {
				ownCosts = append(ownCosts, res)
			}
			return res, err
		}}
		res := w.succeed(t, pricedScript(misfit, misfit, unpaid, cut, agxtest.Reply{Text: "{}"}).With(keep), req)
		check.Equal(t, "input tokens", res.Usage.InputTokens, 40)
		check.Equal(t, "cost", res.Cost, &agx.Cost{USD: agx.Dollars(0.008)})
		check.Equal(t, "the last call's own cost", ownCosts[0].Cost, &agx.Cost{USD: agx.Dollars(0.002)})

		err := w.fail(t, pricedScript(misfit, misfit, agxtest.Reply{Err: agx.KindQuota}), req, agx.KindQuota)
		check.Equal(t, "the cost of a failure", err.Partial.Cost, &agx.Cost{USD: agx.Dollars(0.004)})
	}, "first")
}

func TestCostIsUnknownWhenAnEarlierCallsIs(t *testing.T) {
	unreported := agxtest.Reply{Err: &agx.Error{Kind: agx.KindCutStream, Retryable: true, Partial: replyOf(words("Dear"))}}
	res := way{}.succeed(t, pricedScript(unreported, agxtest.Reply{Text: "Dear team"}), greeting())
	check.Equal(t, "cost", res.Cost, nil)
	wantWarnings(t, res.Warnings, agx.WarnUsageMissing)

	neverBegan := agxtest.Reply{Err: &agx.Error{Kind: agx.KindOverloaded, Retryable: true, Partial: replyOf()}}
	res = way{}.succeed(t, pricedScript(neverBegan, agxtest.Reply{Text: "Dear team"}), greeting())
	check.Equal(t, "cost after a failure that used nothing", res.Cost, &agx.Cost{USD: agx.Dollars(0.002)})
}

func TestCallThatMiddlewareRepeatsCarriesTheWholeCost(t *testing.T) {
	thrice := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
		_, _ = next(ctx)
		_, _ = next(ctx)
		return next(ctx)
	}}
	said := agxtest.Reply{Text: "Dear team"}
	unreported := agxtest.Reply{Err: &agx.Error{Kind: agx.KindCutStream, Partial: replyOf(words("Dear"))}}

	eachWay(t, func(t *testing.T, w way) {
		var seenOutside *agx.Cost
		outer := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
			res, err := next(ctx)
			if res != nil {
				seenOutside = res.Cost
			}
			return res, err
		}}
		res := w.succeed(t, pricedScript(said, unreported, said).With(outer, thrice), greeting())
		check.Equal(t, "cost", res.Cost, &agx.Cost{USD: agx.Dollars(0.004)})
		check.Equal(t, "the cost that a recorder would see", seenOutside, res.Cost)

		err := w.fail(t, pricedScript(said, said, agxtest.Reply{Err: agx.KindQuota}).With(thrice), greeting(), agx.KindQuota)
		check.Equal(t, "the cost of a failure", err.Partial.Cost, &agx.Cost{USD: agx.Dollars(0.004)})
	}, "first")
}

func TestAReplyThatCallMiddlewareRefusesIsStillPaidFor(t *testing.T) {
	refusing := func(res *agx.Response, err error) agx.Middleware {
		return agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
			_, _ = next(ctx)
			return res, err
		}}
	}
	rude := agxtest.Reply{Text: "Rude."}

	res := way{}.succeed(t, pricedScript(rude).With(refusing(replyOf(words("Sorry.")), nil)), greeting())
	check.Equal(t, "the cost of a replacement", res.Cost, &agx.Cost{USD: agx.Dollars(0.002)})
	wantWarnings(t, res.Warnings)

	again := &agx.Error{Kind: agx.KindBadOutput, Retryable: true}
	err := way{}.fail(t, pricedScript(rude, rude, rude).With(refusing(nil, again)), greeting(), agx.KindBadOutput)
	check.Equal(t, "the cost of three refusals", err.Partial.Cost, &agx.Cost{USD: agx.Dollars(0.006)})
	check.Equal(t, "the words that come with the error", err.Partial.Text(), "")
	check.Equal(t, "its messages", len(err.Partial.Messages), 1)
}

func TestCostOfARepeatedCallIsUnknownWhenAReplyHadNoUsage(t *testing.T) {
	twice := bothHooks(secondOfTwo)["call"]
	client := pricedScript(agxtest.Reply{Text: "One."}, agxtest.Reply{Response: replyOf(words("Two."))}).With(twice)
	check.Equal(t, "cost", way{}.succeed(t, client, greeting()).Cost, nil)
}

func TestAReplyThatCallMiddlewareBuysElsewhereAddsToTheCost(t *testing.T) {
	stronger := pricedScript(agxtest.Reply{Text: "Good.", Usage: agx.Usage{InputTokens: 100}})
	escalate := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
		_, _ = next(ctx)
		return stronger.Do(ctx, new(greeting()))
	}}
	res := way{}.succeed(t, pricedScript(agxtest.Reply{Text: "Poor."}).With(escalate), greeting())
	check.Equal(t, "cost", res.Cost, &agx.Cost{USD: agx.Dollars(0.012)})
}

func TestATranscriptThatCallMiddlewareRefusesIsStillPaidFor(t *testing.T) {
	minuteOf := func(text string) agxtest.Reply {
		res := replyOf(words(text))
		res.Billing.AudioSeconds = 60
		return agxtest.Reply{Response: res}
	}
	script := agxtest.Script(minuteOf("Noise."), minuteOf("Words."))
	script.Info.Price = &agx.Price{PerMinute: new(agx.Dollars(1))}
	refuseNoise := agx.Middleware{Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
		res, err := next(ctx)
		if err == nil && res.Text() == "Noise." {
			return nil, agx.KindBadOutput
		}
		return res, err
	}}
	client := script.Client().With(bothHooks(secondOfTwo)["call"], refuseNoise)
	res := way{}.succeed(t, client, agx.Request{File: testkit.Audio()})
	check.Equal(t, "cost", res.Cost, &agx.Cost{USD: agx.Dollars(2)})
}

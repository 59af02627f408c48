package agx_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func textDelta(text string) agx.Event { return agx.Event{Name: agx.TextDelta, Part: words(text)} }

// redacting returns middleware that masks a card's number in the events of each next that around calls.
func redacting(around func(context.Context, nextCall) (*agx.Response, error)) agx.Middleware {
	return agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		return around(ctx, func(ctx context.Context) (*agx.Response, error) {
			return next(ctx, req, func(ev agx.Event) bool {
				ev.Part.Text = strings.ReplaceAll(ev.Part.Text, "4111", "****")
				return ev.Part.Type == agx.PartToolCall || emit(ev)
			})
		})
	}}
}

func TestAFilterIsNeverUndone(t *testing.T) {
	once := func(ctx context.Context, next nextCall) (*agx.Response, error) { return next(ctx) }
	card := agxtest.Reply{Text: "card 4111"}
	onlyACall := agxtest.Reply{Calls: []agxtest.Call{{Name: "stock"}}}
	for name, c := range map[string]struct {
		around  func(context.Context, nextCall) (*agx.Response, error)
		request agx.Request
		replies []agxtest.Reply
		want    string
	}{
		"every part dropped":     {once, greeting(), []agxtest.Reply{onlyACall}, ""},
		"a transcript":           {once, agx.Request{File: testkit.Audio()}, []agxtest.Reply{card}, "card ****"},
		"after a failure":        {secondOfTwo, greeting(), []agxtest.Reply{{Err: agx.KindQuota}, card}, "card ****"},
		"an earlier reply":       {firstOfTwo, greeting(), []agxtest.Reply{card, {Text: "No."}}, "card ****"},
		"dropped, after another": {secondOfTwo, greeting(), []agxtest.Reply{card, onlyACall}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var o outcome
			for ev, err := range agxtest.Script(c.replies...).Client().With(redacting(c.around)).Stream(t.Context(), &c.request) {
				check.NoError(t, err)
				check.Lacks(t, ev.Part.Text+string(ev.Part.Type), "4111", string(agx.PartToolCall))
				o.events = append(o.events, ev)
			}
			check.Equal(t, "text", o.shown(), c.want)
		})
	}
}

func TestAReplyWhoseMessageIsRebuiltIsNotStreamedAgain(t *testing.T) {
	for hook, trim := range bothHooks(trimming) {
		var printed string
		for ev, err := range agxtest.Script(agxtest.Reply{Text: "Hello\n"}).Client().With(trim).Stream(t.Context(), new(greeting())) {
			check.NoError(t, err)
			if ev.Name == agx.TextDelta {
				printed += ev.Part.Text
			}
		}
		check.Equal(t, hook, printed, "Hello\n")
	}
}

func TestAPartialReplyThatIsRescuedIsFinished(t *testing.T) {
	for hook, rescue := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		_, err := next(ctx)
		return agx.AsError(err).Partial, nil
	}) {
		o := streamed.try(t, agxtest.Script(agxtest.Reply{Text: "Dear", Err: agx.KindCutStream}).Client().With(rescue), greeting())
		check.Equal(t, hook+": done events and resets", [2]int{o.count(agx.TextDone), o.count(agx.StreamReset)}, [2]int{1, 0})
	}
}

func TestAProvidersOwnEventComesAfterTheStart(t *testing.T) {
	client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
		yield(agx.Event{Name: "acme.queued"}, nil)
		yield(agx.Event{}, errors.New("no"))
	}).client(t, agx.Options{})
	check.Equal(t, "its own events", streamed.try(t, client, greeting()).count("acme.queued"), 1)
}

type loserKey struct{}

func asLoser(ctx context.Context) context.Context { return context.WithValue(ctx, loserKey{}, true) }
func isLoser(ctx context.Context) bool            { return ctx.Value(loserKey{}) != nil }

// hedging starts a losing call, and makes its own once that one waits. It needs synctest.
func hedging(ctx context.Context, next nextCall) (*agx.Response, error) {
	var other sync.WaitGroup
	defer other.Wait()
	other.Go(func() { _, _ = next(asLoser(ctx)) })
	synctest.Wait()
	return next(ctx)
}

func TestACallThatWasGivenUpOnStaysOutOfTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nextBegan := make(chan struct{})
		var late sync.WaitGroup
		client := providerFunc(func(ctx context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			if isLoser(ctx) {
				<-nextBegan
				yield(textDelta("LATE "), nil)
				yield(completedWith("LATE "), nil)
				return
			}
			close(nextBegan)
			late.Wait()
			yield(textDelta("good reply"), nil)
			yield(completedWith("good reply"), nil)
		}).client(t, agx.Options{})
		timeout := agx.Middleware{Call: func(ctx context.Context, call agx.Call, next nextCall) (*agx.Response, error) {
			if call.Model == "other" {
				return next(ctx)
			}
			late.Go(func() { _, _ = next(asLoser(ctx)) })
			return nil, agx.KindTimeout
		}}
		req := greeting()
		req.Fallback = []string{"other"}
		o := streamed.try(t, client.With(timeout), req)
		check.Equal(t, "resets", o.count(agx.StreamReset), 0)
		check.Equal(t, "text", o.shown(), "good reply")
	})
}

func TestLeavingEndsBothCallsOfAHedge(t *testing.T) {
	for hook, hedge := range bothHooks(hedging) {
		synctest.Test(t, func(t *testing.T) {
			ended := make(chan error, 2)
			client := providerFunc(func(ctx context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
				if !isLoser(ctx) {
					yield(textDelta("Dear"), nil)
				}
				<-ctx.Done()
				ended <- ctx.Err()
			}).client(t, agx.Options{})
			for ev, err := range client.With(hedge).Stream(t.Context(), new(greeting())) {
				check.NoError(t, err)
				if ev.Name == agx.TextDelta {
					break
				}
			}
			check.Equal(t, hook+": calls that ended", len(ended), 2)
		})
	}
}

func TestLeavingEndsAHedgedRequestThatWaitsToRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hedge := bothHooks(hedging)["request"]
		client := providerFunc(func(ctx context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			if isLoser(ctx) {
				yield(agx.Event{}, &agx.Error{Kind: agx.KindRateLimit, Retryable: true, RetryAfter: 3 * time.Second})
				return
			}
			yield(textDelta("Dear"), nil)
		}).client(t, agx.Options{Retries: new(1)})

		start := time.Now()
		for ev, err := range client.With(hedge).Stream(t.Context(), new(greeting())) {
			check.NoError(t, err)
			if ev.Name == agx.TextDelta {
				break
			}
		}
		check.Equal(t, "the wait, by synctest's clock", time.Since(start), 0)
	})
}

// strategies returns ways of using next, each with a state of its own.
func strategies() []func(context.Context, nextCall) (*agx.Response, error) {
	var mu sync.Mutex
	var cached *agx.Response
	twice := func(ctx context.Context, next nextCall, keep int, atOnce bool) (*agx.Response, error) {
		var responses [2]*agx.Response
		var errs [2]error
		var calls sync.WaitGroup
		for i := range 2 {
			calls.Go(func() { responses[i], errs[i] = next(ctx) })
			if !atOnce {
				calls.Wait()
			}
		}
		calls.Wait()
		return responses[keep], errs[keep]
	}
	return []func(context.Context, nextCall) (*agx.Response, error){
		func(ctx context.Context, next nextCall) (*agx.Response, error) { return next(ctx) },
		func(ctx context.Context, next nextCall) (*agx.Response, error) { return twice(ctx, next, 0, false) },
		func(ctx context.Context, next nextCall) (*agx.Response, error) { return twice(ctx, next, 1, false) },
		func(ctx context.Context, next nextCall) (*agx.Response, error) { return twice(ctx, next, 0, true) },
		func(context.Context, nextCall) (*agx.Response, error) { return replyOf(words("Canned.")), nil },
		func(ctx context.Context, next nextCall) (*agx.Response, error) {
			_, _ = next(ctx)
			return replyOf(words("Replaced.")), nil
		},
		func(ctx context.Context, next nextCall) (_ *agx.Response, err error) {
			mu.Lock()
			defer mu.Unlock()
			if cached == nil {
				cached, err = next(ctx)
			}
			return cached, err
		},
	}
}

// The stream's own checks do the work here: it starts and ends once, and its deltas spell the response.
func TestAnyStackOfMiddlewareGivesAWellFormedStream(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 12))
	for range 1500 {
		replies := make([]agxtest.Reply, 64)
		for i := range replies {
			replies[i].Text = fmt.Sprint("This is reply ", i)
			if random.IntN(8) == 0 {
				replies[i].Err = &agx.Error{Kind: agx.KindCutStream, Retryable: true}
			}
		}
		var stack []agx.Middleware
		var names []string
		for range 1 + random.IntN(4) {
			hook := []string{"request", "call"}[random.IntN(2)]
			all := strategies()
			choice := random.IntN(len(all))
			stack = append(stack, bothHooks(all[choice])[hook])
			names = append(names, fmt.Sprint(hook, choice))
		}

		req := greeting()
		req.RetryMidStream = true
		streamed.try(t, agxtest.Script(replies...).Client().With(stack...), req)
		if t.Failed() {
			t.Fatal("the middleware was", names)
		}
	}
}

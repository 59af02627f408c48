package agx_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

type nextCall = func(context.Context) (*agx.Response, error)

// changing returns middleware that passes on a changed copy of each request.
func changing(change func(*agx.Request)) agx.Middleware {
	return agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		changed := *req
		change(&changed)
		return next(ctx, &changed, emit)
	}}
}

// bothHooks returns the same middleware for each of the two hooks.
func bothHooks(around func(ctx context.Context, next nextCall) (*agx.Response, error)) map[string]agx.Middleware {
	return map[string]agx.Middleware{
		"request": {Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
			return around(ctx, func(ctx context.Context) (*agx.Response, error) { return next(ctx, req, emit) })
		}},
		"call": {Call: func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
			return around(ctx, next)
		}},
	}
}

func firstOfTwo(ctx context.Context, next nextCall) (*agx.Response, error) {
	res, err := next(ctx)
	_, _ = next(ctx)
	return res, err
}

func secondOfTwo(ctx context.Context, next nextCall) (*agx.Response, error) {
	_, _ = next(ctx)
	return next(ctx)
}

var holdBack = agx.Middleware{Request: func(ctx context.Context, req *agx.Request, _ agx.Emit, next agx.Handler) (*agx.Response, error) {
	return next(ctx, req, nil)
}}

func replyOf(parts ...agx.Part) *agx.Response {
	return &agx.Response{Type: agx.TypeText, Messages: []agx.Message{turnOf(agx.RoleAssistant, parts...)}}
}

var streamed = way{streamed: true}

func TestWhatMiddlewareAddsIsSentAsIfTheCallerHadAddedIt(t *testing.T) {
	for name, change := range map[string]func(*agx.Request){
		"a file": func(r *agx.Request) { r.Files = []agx.File{{Data: []byte(tinyPNG()), MediaType: "image/jpeg"}} },
		"a schema": func(r *agx.Request) {
			r.Schema = json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}}}`)
		},
		"a role in capitals": func(r *agx.Request) {
			r.Messages = slices.Concat([]agx.Message{turnOf("System", words("Be brief."))}, r.Messages)
		},
		"a tool choice in capitals": func(r *agx.Request) {
			r.Tools = stockTool
			r.ToolChoice = "NONE"
		},
		"a setting of another type": func(r *agx.Request) { r.Language = "en" },
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, w way) {
				r := newRig(t)
				direct := greeting()
				change(&direct)
				want := w.succeed(t, r, direct)
				wantBody := r.lastBody()

				got := w.succeed(t, r.With(changing(change), changing(func(*agx.Request) {})), greeting())
				check.Equal(t, "wire request", r.lastBody(), wantBody)
				check.Equal(t, "warnings", got.Warnings, want.Warnings)
				check.Equal(t, "type", got.Type, want.Type)
			})
		})
	}
}

func TestWhatMiddlewareGetsWrongIsRefusedWithItsPath(t *testing.T) {
	for path, change := range map[string]func(*agx.Request){
		"reasoning.effort": func(r *agx.Request) { r.Reasoning = &agx.Reasoning{Effort: "hihg"} },
		"temperature":      func(r *agx.Request) { r.Temperature = new(-1.0) },
		"messages[0].role": func(r *agx.Request) { r.Messages = []agx.Message{turnOf("robot", words("Hi"))} },
		"tools[0].name":    func(r *agx.Request) { r.Tools = []agx.Tool{{Name: "two words"}} },
		"files[0]":         func(r *agx.Request) { r.Files = []agx.File{{Base64: "?"}} },
	} {
		r := newRig(t)
		err := way{model: onOlderClaude}.fail(t, r.With(changing(change)), greeting(), agx.KindInvalidInput)
		check.Equal(t, "path", err.Path, path)
		check.Equal(t, "calls", r.calls(), 0)
	}

	passesNil := agx.Middleware{Request: func(ctx context.Context, _ *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		return next(ctx, nil, emit)
	}}
	way{model: onChat}.wantFailure(t, newRig(t).With(passesNil), greeting(), agx.KindInvalidInput)
}

func TestInnerMiddlewareSeesAnOuterOnesFilesAsParts(t *testing.T) {
	var seen agx.Request
	attach := changing(func(r *agx.Request) { r.Files = []agx.File{{Data: []byte(tinyPNG())}} })
	look := changing(func(r *agx.Request) { seen = *r })
	way{model: onChat}.succeed(t, newRig(t).With(attach, look), greeting())
	check.Equal(t, "files", seen.Files, nil)
	check.Equal(t, "the last part", seen.Messages[0].Content[1].Type, agx.PartImage)
}

func TestAWarningIsGivenOnceHoweverMuchMiddlewareThereIs(t *testing.T) {
	req := saying(agx.Message{Role: agx.RoleUser, Content: []agx.Part{words("Hi")}, Extra: `{"mood":1}`})
	req.Language = "en"
	instruct := changing(func(r *agx.Request) { r.Messages = slices.Concat([]agx.Message{agx.System("Be brief.")}, r.Messages) })
	var paths []string
	for _, w := range (way{model: onChat}).succeed(t, newRig(t).With(instruct, instruct), req).Warnings {
		paths = append(paths, w.Path)
	}
	check.Equal(t, "paths of the warnings", paths, []string{"messages[0].mood", "language"})
}

func TestALoadedHistoryIsRepairedAndNeverRefused(t *testing.T) {
	old := agx.Message{Role: "narrator", Content: []agx.Part{words("Once")}, Extra: `{"from_a_later_release":1}`}
	load := changing(func(r *agx.Request) {
		r.Conversation = ""
		r.Messages = slices.Concat([]agx.Message{old}, r.Messages)
	})
	client := newRig(t).With(load, changing(func(*agx.Request) {}))

	req := greeting()
	req.Conversation = "c1"
	wantWarnings(t, way{model: onChat}.succeed(t, client, req).Warnings, agx.WarnPartMoved)

	audio := agx.Request{Conversation: "c1", File: &agx.File{Data: []byte(tinyWAV)}}
	check.Equal(t, "warns of the history", way{model: "whisper-1"}.succeed(t, client, audio).Warned(agx.WarnSettingDropped), false)
}

func TestMiddlewareThatAnswersByItselfIsStreamed(t *testing.T) {
	cached := replyOf(words("From the cache."), stockCall("c1", `{"item":"tea"}`))
	for hook, cache := range bothHooks(func(context.Context, nextCall) (*agx.Response, error) { return cached, nil }) {
		t.Run(hook, func(t *testing.T) {
			var seenOutside []agx.EventName
			watch := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
				return next(ctx, req, func(ev agx.Event) bool {
					seenOutside = append(seenOutside, ev.Name)
					return emit(ev)
				})
			}}
			o := streamed.try(t, agxtest.Script().Client().With(watch, cache), greeting())
			check.Equal(t, "text", o.shown(), "From the cache.")
			check.Equal(t, "events", seenOutside, []agx.EventName{agx.StreamStarted, agx.TextDelta, agx.TextDone, agx.ToolCallDelta, agx.ToolCallDone})
		})
	}
}

func TestMiddlewaresOwnDeltasAreCompletedAndNotRepeated(t *testing.T) {
	replay := agx.Middleware{Request: func(_ context.Context, _ *agx.Request, emit agx.Emit, _ agx.Handler) (*agx.Response, error) {
		emit(agx.Event{Name: agx.TextDelta, Part: words("Two ")})
		emit(agx.Event{Name: agx.TextDelta, Part: words("words")})
		emit(agx.Event{Name: agx.StreamCompleted})
		return replyOf(words("Two words")), nil
	}}
	o := streamed.try(t, agxtest.Script().Client().With(replay), greeting())
	check.Equal(t, "deltas", o.count(agx.TextDelta), 2)
	check.Equal(t, "done events", o.count(agx.TextDone), 1)
}

func TestEventsThatAreHeldBackArriveAtTheEnd(t *testing.T) {
	o := streamed.try(t, agxtest.Script(agxtest.Reply{Text: "One two three"}).Client().With(holdBack), greeting())
	check.Equal(t, "deltas", o.count(agx.TextDelta), 1)
	check.Equal(t, "text", o.shown(), "One two three")
}

func TestEventsThatAreFilteredOutStayOut(t *testing.T) {
	hideCalls := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		return next(ctx, req, func(ev agx.Event) bool { return ev.Part.Type == agx.PartToolCall || emit(ev) })
	}}
	script := agxtest.Script(agxtest.Reply{Text: "Looking", Calls: []agxtest.Call{{Name: "stock"}}})
	o := streamed.try(t, script.Client().With(changing(func(*agx.Request) {}), hideCalls), greeting())
	check.Equal(t, "events of the call", o.count(agx.ToolCallDelta)+o.count(agx.ToolCallDone), 0)
	check.Equal(t, "resets", o.count(agx.StreamReset), 0)
}

func TestAReplyInPlaceOfTheOneThatWasStreamedResetsTheStream(t *testing.T) {
	for name, first := range map[string]agxtest.Reply{
		"a whole reply": {Text: "Something rude"},
		"a broken one":  {Text: "Something ru", Err: agx.KindCutStream},
	} {
		for hook, guard := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
			_, _ = next(ctx)
			return replyOf(words("Sorry.")), nil
		}) {
			o := streamed.try(t, agxtest.Script(first).Client().With(guard), greeting())
			check.Equal(t, hook+": the text after "+name, o.shown(), "Sorry.")
		}
	}
}

func TestNextMayBeCalledTwice(t *testing.T) {
	for pick, want := range []string{"The first reply", "The second reply"} {
		var replies []*agx.Response
		for hook, bestOfTwo := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
			first, _ := next(ctx)
			second, err := next(ctx)
			replies = []*agx.Response{first, second}
			return replies[pick], err
		}) {
			script := agxtest.Script(agxtest.Reply{Text: "The first reply"}, agxtest.Reply{Text: "The second reply"})
			o := streamed.try(t, script.Client().With(bestOfTwo), greeting())
			check.Equal(t, hook+": text", o.shown(), want)
			check.Equal(t, hook+": the id of the last part", o.events[len(o.events)-2].MsgID, o.res.Messages[0].ID)
			if id := replies[0].Messages[0].ID; hook == "request" && id == replies[1].Messages[0].ID {
				t.Errorf("both replies have the id %s", id)
			}
		}
	}
}

func TestTwoTranscriptsAreToldApartThoughTheyHaveNoIDs(t *testing.T) {
	twice := bothHooks(secondOfTwo)["request"]
	script := agxtest.Script(agxtest.Reply{Text: "Wreck a nice beach"}, agxtest.Reply{Text: "Recognise speech"})
	o := streamed.try(t, script.Client().With(twice), agx.Request{File: &agx.File{Data: []byte(tinyWAV)}})
	check.Equal(t, "text", o.shown(), "Recognise speech")
	for _, ev := range o.events {
		check.Equal(t, "the id of "+string(ev.Name), ev.MsgID, "")
	}
}

type speakerKey struct{}

// duet is a provider for two calls at once, which take turns to say each word. The one named "a" goes first.
func duet() providerFunc {
	turns := map[string]chan struct{}{"a": make(chan struct{}, 1), "b": make(chan struct{}, 1)}
	other := map[string]string{"a": "b", "b": "a"}
	turns["a"] <- struct{}{}
	return func(ctx context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
		speaker, _ := ctx.Value(speakerKey{}).(string)
		for range 3 {
			<-turns[speaker]
			yield(agx.Event{Name: agx.TextDelta, Part: words(speaker)}, nil)
			turns[other[speaker]] <- struct{}{}
		}
		yield(completedWith(strings.Repeat(speaker, 3)), nil)
	}
}

func TestNextMayBeCalledTwiceAtOnce(t *testing.T) {
	for winner, wantDeltas := range map[string]string{"a": "a a a", "b": "a a a reset bbb"} {
		for hook, hedge := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
			var won *agx.Response
			var calls sync.WaitGroup
			for _, speaker := range []string{"a", "b"} {
				calls.Go(func() {
					if res, _ := next(context.WithValue(ctx, speakerKey{}, speaker)); speaker == winner && res != nil {
						won = res
					}
				})
			}
			calls.Wait()
			return won, nil
		}) {
			var deltas []string
			for _, ev := range streamed.try(t, duet().client(t, agx.Options{}).With(hedge), greeting()).events {
				switch ev.Name {
				case agx.TextDelta:
					deltas = append(deltas, ev.Part.Text)
				case agx.StreamReset:
					deltas = append(deltas, "reset")
				}
			}
			check.Equal(t, hook+": deltas", strings.Join(deltas, " "), wantDeltas)
		}
	}
}

func TestManyCallsOfNextShareNothing(t *testing.T) {
	for hook, fanOut := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		replies := make([]*agx.Response, 8)
		var calls sync.WaitGroup
		for i := range replies {
			calls.Go(func() { replies[i], _ = next(ctx) })
		}
		calls.Wait()
		return replies[5], nil
	}) {
		t.Run(hook, func(t *testing.T) {
			eachWay(t, func(t *testing.T, w way) {
				req := saying(agx.User("Hi"), callTurn("c1"))
				req.Language = "en"
				res := w.succeed(t, newRig(t).With(fanOut), req)
				wantWarnings(t, res.Warnings, agx.WarnCallUnanswered, agx.WarnSettingDropped)
				check.Equal(t, "warnings", len(res.Warnings), 2)
			})
		})
	}
}

func TestACallThatMiddlewareAbandonsNeverReachesTheReader(t *testing.T) {
	var abandoned sync.WaitGroup
	var goOn chan struct{}
	for hook, giveUp := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		abandoned.Go(func() { _, _ = next(ctx) })
		return replyOf(words("No time.")), nil
	}) {
		goOn = make(chan struct{})
		late := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
			<-goOn
			yield(agx.Event{Name: agx.TextDelta, Part: words("Late")}, nil)
			yield(completedWith("Late"), nil)
		})
		// An event after the loop has ended would make the runtime panic.
		o := streamed.try(t, late.client(t, agx.Options{}).With(giveUp), greeting())
		close(goOn)
		abandoned.Wait()
		check.Equal(t, hook+": text", o.shown(), "No time.")
	}
}

func TestAWrappedErrorKeepsItsWrappers(t *testing.T) {
	mine := errors.New("tenant 7 is over budget")
	for hook, wrap := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		_, err := next(ctx)
		return nil, fmt.Errorf("%w: %w (sorry)", mine, err)
	}) {
		t.Run(hook, func(t *testing.T) {
			eachWay(t, func(t *testing.T, w way) {
				r := newRig(t, neverRetry)
				r.sim.Inject(agxtest.Fault{Status: 429, Message: "Slow down"})
				err := w.fail(t, r.With(changing(func(*agx.Request) {}), wrap), greeting(), agx.KindRateLimit)
				check.ErrorIs(t, err, mine)
				check.Equal(t, "message", err.Message, "tenant 7 is over budget: Slow down (sorry)")
				check.Equal(t, "status", err.Status, 429)
				check.Equal(t, "retryable", err.Retryable, true)
			})
		})
	}
}

func TestAProvidersWrappedErrorKeepsItsWrappers(t *testing.T) {
	mine := errors.New("the tunnel is down")
	client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
		yield(agx.Event{}, errors.Join(mine, &agx.Error{Kind: agx.KindNetwork, Err: context.DeadlineExceeded}))
	}).client(t, agx.Options{})
	err := way{}.fail(t, client, greeting(), agx.KindNetwork)
	check.ErrorIs(t, err, mine)
	check.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestPreviewSaysWhenMiddlewareWouldAnswer(t *testing.T) {
	cache := bothHooks(func(context.Context, nextCall) (*agx.Response, error) { return replyOf(words("Hi")), nil })["request"]
	wire, err := newRig(t).With(cache).Preview(t.Context(), &agx.Request{Model: onChat, Messages: greeting().Messages})
	check.ErrorIs(t, err, agx.KindUnsupported)
	check.Equal(t, "wire request", wire, nil)
}

func TestStrictAcceptsAKeyThatMiddlewareHasTakenOut(t *testing.T) {
	req := greeting()
	req.Strict = true
	req.Extra = `{"tenant":"acme"}`
	client := agxtest.Script(agxtest.Reply{Text: "Hi"}).Client()
	way{}.wantFailure(t, client.With(changing(func(*agx.Request) {})), req, agx.KindInvalidInput)
	res := way{}.succeed(t, client.With(changing(func(r *agx.Request) { r.Extra = "" })), req)
	wantWarnings(t, res.Warnings)
}

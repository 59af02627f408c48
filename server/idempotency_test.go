package server

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

const conversations = "/api/v1/conversations"

func eachEngine(t *testing.T, test func(t *testing.T, r *rig)) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, openRig(t, stores.Address(t, engine)))
		})
	}
}

func (c caller) keyed(key string) caller { return c.with(httpapi.KeyHeader, key) }

func (r *rig) execute(statement string) {
	r.t.Helper()
	_, err := r.server.front().DB.Pool().Exec(statement)
	check.NoError(r.t, err)
}

func (r *rig) countRows(from string) (n int) {
	r.t.Helper()
	check.NoError(r.t, r.server.front().DB.Pool().QueryRow("SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func (a *answer) wantConflict(code string) {
	a.t.Helper()
	check.Equal(a.t, a.asked, a.wantError(409, httpapi.KindConflict).Get("error").Get("code").Text(), code)
}

// holdingCalls makes each call to a provider wait until letGo is called.
func holdingCalls() (adjust func(*Options), arrived chan struct{}, letGo func()) {
	arrived = make(chan struct{}, 100)
	open := make(chan struct{})
	hold := func(ctx context.Context, _ agx.Call, next nextCall) (*agx.Response, error) {
		arrived <- struct{}{}
		select {
		case <-open:
			return next(ctx)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return withMiddleware(agx.Middleware{Call: hold}), arrived, func() { close(open) }
}

// postLater posts to /requests on another goroutine, and returns a function that waits for its status and body.
func (c caller) postLater(ctx context.Context, body io.Reader) func() (int, string) {
	var status int
	var text []byte
	var sending sync.WaitGroup
	sending.Go(func() {
		res, err := c.send(ctx, http.MethodPost, requests, body)
		if err != nil {
			return
		}
		defer res.Body.Close()
		status = res.StatusCode
		text, _ = io.ReadAll(res.Body)
	})
	return func() (int, string) {
		sending.Wait()
		return status, string(text)
	}
}

func TestRepeatGetsTheFirstReplyFromAnyServer(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		second := openRig(t, r.address)
		for name, send := range map[string]func(caller) *answer{
			"text":  func(c caller) *answer { return c.post(requests, ask("smart", "Hi", `"odd":1`)) },
			"image": func(c caller) *answer { return c.post(requests, ask("gpt-image-2", "A cat", `"type":"image"`)) },
			"embedding": func(c caller) *answer {
				return c.post(requests, `{"model":"text-embedding-3-small","input":["a","b"]}`)
			},
			"upload": func(c caller) *answer {
				return c.upload(requests, field{"request", ask("smart", "Look")}, field{"files", pixel})
			},
			"transcription": func(c caller) *answer {
				return c.upload(requests, field{"request", `{"model":"whisper-1"}`}, field{"file", "OggS\x00\x02 and so on"})
			},
		} {
			first := send(r.keyed(name)).want(200)
			again := send(second.keyed(name)).want(200)
			check.Equal(t, name, string(again.Value), string(first.Value))
			check.Equal(t, "marks", first.header.Get(httpapi.ReplayedHeader)+","+again.header.Get(httpapi.ReplayedHeader), ",true")
		}

		first := r.keyed("stream").post(requests, ask("smart", "Hi", streamed)).want(200).last()
		again := second.keyed("stream").post(requests, ask("smart", "Hi", streamed)).want(200)
		again.until(agx.TextDelta)
		check.Equal(t, "the last event", string(again.last().Value), string(first.Value))

		check.Equal(t, "calls of the second server", len(second.sim.Requests()), 0)
		check.Equal(t, "large outcomes", r.countRows("agx_idempotency WHERE length(outcome) > 200"), 0)
	})
}

func TestConversationIsChangedOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		path := conversations + "/" + r.post(requests, ask("smart", "Hi")).Get("conversation").Text()
		reply := r.keyed("turn").post(path+"/messages", ask("smart", "More")).want(200)
		r.post(path+"/messages", ask("smart", "And more")).want(200)
		check.Equal(t, "an earlier turn", string(r.keyed("turn").post(path+"/messages", ask("smart", "More")).Value), string(reply.Value))
		check.Equal(t, "messages", r.get(path).Get("length").Count(), 6)

		fork := r.keyed("fork").post(path+"/fork", "").want(201)
		check.Equal(t, "the fork", string(r.keyed("fork").post(path+"/fork", "").want(201).Value), string(fork.Value))
		check.Equal(t, "conversations", r.countRows("agx_conversations"), 2)

		r.keyed("fork").post(path+"/fork", `{"length":1}`).wantConflict(httpapi.CodeKeyReused)
		r.keyed("fork").post(conversations+"/other/fork", "").wantConflict(httpapi.CodeKeyReused)
		r.keyed("fork").do(http.MethodDelete, path, nil).wantConflict(httpapi.CodeKeyReused)
		r.keyed("fork").post(runs, `{"team":"chat","prompt":"Hi"}`).wantConflict(httpapi.CodeKeyReused)
		r.keyed(strings.Repeat("k", httpapi.MaxKeyBytes+1)).post(path+"/fork", "").wantError(400, agx.KindInvalidInput)

		r.keyed("delete").do(http.MethodDelete, path, nil).want(204)
		r.keyed("delete").do(http.MethodDelete, path, nil).want(204)
		r.keyed("turn").post(path+"/messages", ask("smart", "More")).wantConflict(httpapi.CodeOutcomeGone)
		check.Equal(t, "calls", len(r.sim.Requests()), 3)
	})
}

func TestEachOwnerHasItsOwnKeys(t *testing.T) {
	r := newRig(t)
	first := r.as("acme").keyed("k").post(requests, ask("smart", "Hi")).want(200)
	r.as("globex").keyed("k").post(requests, ask("smart", "Hi")).want(200)
	again := r.as("acme").keyed("k").post(requests, ask("smart", "Hi")).want(200)
	check.Equal(t, "with the owner's other API key", string(again.Value), string(first.Value))
	check.Equal(t, "calls", len(r.sim.Requests()), 2)
}

func TestRunIsChangedOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		r.work()
		order := r.keyed("order-7")
		const input = `{"team":"unsure","prompt":"Charge it"}`
		started := order.post(runs, input).want(202)
		run := runs + "/" + started.Get("id").Text()
		r.await(run, agent.StatusWaiting)

		// The call waits again after each retry, so a repeat would find something to settle.
		order.post(run+"/settle", `{"retry":true}`).want(200)
		waiting := r.await(run, agent.StatusWaiting)
		check.Equal(t, "the repeat", string(order.post(run+"/settle", `{"retry":true}`).want(200).Value), string(waiting.Value))
		order.post(run+"/deny", "").wantConflict(httpapi.CodeKeyReused)

		respelt := r.post(runs, `{"idempotency_key":"order-7", "prompt":"Charge it", "team":"unsure"}`).want(202)
		check.Equal(t, "a repeated start", string(respelt.Value), string(waiting.Value))

		r.keyed("stop").post(run+"/cancel", "").want(200)
		r.keyed("stop").post(run+"/cancel", "").want(200)
		eventually(t, "it is deleted", func() bool {
			return r.do(http.MethodDelete, conversations+"/"+started.Get("conversation").Text(), nil).status == 204
		})
		order.post(runs, input).wantConflict(httpapi.CodeOutcomeGone)
		check.Equal(t, "runs", r.countRows("agx_runs"), 0)
	})
}

func TestRefusedDecisionNeverSettlesALaterCall(t *testing.T) {
	r := newRig(t)
	run := r.start("payer")
	r.keyed("early").post(run+"/approve", "").wantError(409, httpapi.KindConflict)
	r.work()
	r.await(run, agent.StatusWaiting)
	r.keyed("early").post(run+"/approve", "").wantError(409, httpapi.KindConflict)
	check.Equal(t, "waiting calls", count(r.get(run).Get("waiting")), 1)
}

func TestOnlyAFailureThatWasPaidInVainUsesTheKeyUp(t *testing.T) {
	r := newRig(t)
	for _, stream := range []string{whole, streamed} {
		c := r.keyed(stream)
		c.post(requests, "{").wantError(400, agx.KindInvalidInput)
		r.sim.Inject(agxtest.Fault{Status: 503})
		c.post(requests, ask("smart", "Hi", stream)).wantAnyError()
		c.post(requests, ask("smart", "Hi", stream)).want(200)
	}

	before := len(r.sim.Requests())
	cutShort := ask("smart", "Hi", `"type":"json","maxTokens":1`)
	r.keyed("short").post(requests, cutShort).wantError(422, agx.KindTruncated)
	r.keyed("short").post(requests, cutShort).wantError(422, agx.KindTruncated)
	check.Equal(t, "calls", len(r.sim.Requests())-before, 1)
}

func TestRequestsAtOnceShareOneCall(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			holding, arrived, letGo := holdingCalls()
			first := openRig(t, stores.Address(t, engine), holding)
			second := openRig(t, first.address, holding)
			var replies []func() (int, string)
			for _, r := range []*rig{first, second, first, second} {
				replies = append(replies, r.keyed("k").postLater(t.Context(), strings.NewReader(ask("smart", "Hi"))))
			}
			<-arrived
			eventually(t, "all are in flight", func() bool { return first.server.front().Slots.InUse()+second.server.front().Slots.InUse() == 4 })
			letGo()

			_, want := replies[0]()
			for _, reply := range replies {
				status, got := reply()
				check.Equal(t, "status", status, 200)
				check.Equal(t, "reply", got, want)
			}
			check.Equal(t, "further calls", len(arrived), 0)
		})
	}
}

func TestCallerWhoHangsUpCanComeBackForTheReply(t *testing.T) {
	holding, arrived, letGo := holdingCalls()
	r := newRig(t, holding)
	left := make(chan struct{})
	impatient := r.through(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		context.AfterFunc(req.Context(), func() { close(left) })
		r.server.ServeHTTP(w, req)
	}))
	ctx, hangUp := context.WithCancel(t.Context())
	impatient.keyed("k").postLater(ctx, strings.NewReader(ask("smart", "Hi")))
	<-arrived
	hangUp()
	<-left
	letGo()

	r.keyed("k").post(requests, ask("smart", "Hi")).want(200)
	check.Equal(t, "further calls", len(arrived), 0)
}

func TestHangingUpStopsAStreamAndFreesItsKey(t *testing.T) {
	r := newRig(t)
	r.sim.Inject(stall)
	r.keyed("k").post(requests, ask("smart", "Hi", streamed)).want(200).hangUp()
	check.Equal(t, "the retry", r.keyed("k").post(requests, ask("smart", "Hi", streamed)).last().name(), agx.StreamCompleted)
}

func TestReplyOfMiddlewareIsRepeated(t *testing.T) {
	canned := func(context.Context, *agx.Request, agx.Emit, agx.Handler) (*agx.Response, error) {
		return &agx.Response{Messages: []agx.Message{agx.Assistant("We are closed")}}, nil
	}
	r := newRig(t, withMiddleware(agx.Middleware{Request: canned}))
	first := r.keyed("k").post(requests, ask("smart", "Hi")).want(200)
	again := r.keyed("k").post(requests, ask("smart", "Hi")).want(200)
	check.Equal(t, "messages", string(again.Get("messages")), string(first.Get("messages")))
	check.Equal(t, "conversations", r.countRows("agx_conversations"), 1)
}

func TestKeysDoNotLast(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		r.keyed("a").post(requests, ask("smart", "Hi")).want(200)
		r.keyed("b").post(requests, ask("smart", "Hi")).want(200)

		r.execute("UPDATE agx_idempotency SET outcome = NULL, holder = 'elsewhere', alive_until = 0")
		r.keyed("a").post(requests, ask("smart", "Hi")).want(200)
		check.Equal(t, "calls after a claim has lapsed", len(r.sim.Requests()), 3)

		r.execute("UPDATE agx_idempotency SET expires_at = 0")
		r.keyed("a").post(requests, ask("smart", "Something else")).want(200)
		check.Equal(t, "keys", r.countRows("agx_idempotency"), 1)
	})
}

func TestARequestInFlightKeepsItsKeyThroughAnOutageOfTheStore(t *testing.T) {
	adjust, arrived, letGo := holdingCalls()
	r := newRig(t, adjust)
	first := r.keyed("k").postLater(t.Context(), strings.NewReader(ask("smart", "Hi")))
	<-arrived
	r.execute("UPDATE agx_idempotency SET alive_until = 0") // no renewal could be written

	second := r.keyed("k").postLater(t.Context(), strings.NewReader(ask("smart", "Hi")))
	for r.countRows("agx_idempotency WHERE alive_until = 0") > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	letGo()
	for _, wait := range []func() (int, string){first, second} {
		status, _ := wait()
		check.Equal(t, "the status", status, 200)
	}
	check.Equal(t, "calls", len(r.sim.Requests()), 1)
}

func TestAClientThatHangsUpLeavesNoKeyClaimed(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		for i := range 150 { // some leave while their claim is being committed
			ctx, hangUp := context.WithTimeout(t.Context(), time.Duration(200+25*i)*time.Microsecond)
			res, err := r.keyed(strconv.Itoa(i)).send(ctx, http.MethodPost, requests, strings.NewReader(ask("smart", "Hi")))
			if err == nil {
				res.Body.Close()
			}
			hangUp()
			r.awaitIdle()
		}
		eventually(t, "no claim is open", func() bool { return r.countRows("agx_idempotency WHERE outcome IS NULL") == 0 })
	})
}

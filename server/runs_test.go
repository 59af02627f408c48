package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestStartingARun(t *testing.T) {
	r := newRig(t)
	acme := r.as("acme").with("Idempotency-Key", "k")
	globex := r.as("globex").with("Idempotency-Key", "k")

	const input = `{"team":"chat","prompt":"Hi","values":{"agx_owner":"globex"}}`
	first := acme.post(runs, input).want(202)
	check.Equal(t, "agx_owner", first.Get("values").Get("agx_owner").Text(), "acme")
	check.Equal(t, "a second start", acme.post(runs, input).Get("id").Text(), first.Get("id").Text())
	acme.post(runs, `{"team":"chat","prompt":"Other"}`).wantError(409, httpapi.KindConflict)

	// Each owner has idempotency keys of its own.
	other := globex.upload(runs, field{"request", input}, field{"files", pixel}).want(202)
	check.Contains(t, globex.get("/api/v1/conversations/"+other.Get("conversation").Text()).Value, "data:image/png")
	check.Equal(t, "queued runs", count(acme.get(runs+"?status=queued").Get("runs")), 1)

	run := runs + "/" + first.Get("id").Text()
	check.Equal(t, "status", acme.post(run+"/cancel", "").want(200).Get("status").Text(), "cancelled")
	acme.post(run+"/resume", "").wantError(409, httpapi.KindConflict)
}

func TestDecisions(t *testing.T) {
	r := newRig(t)
	r.work()
	c := r.withKey(store.Key{Owner: "acme", Name: "desk", Scopes: []store.KeyScope{"call", "approve"}})
	for _, d := range []struct{ team, verb, body, told string }{
		{"payer", "approve", `{"arguments":{"amount":41}}`, "paid 41"},
		{"payer", "deny", `{"reason":"too much"}`, "too much"},
		{"unsure", "settle", `{"result":"went \u0074hrough"}`, "went through"},
		{"unsure", "settle", `{"result":{"receipt":7}}`, "receipt"},
		{"unsure", "settle", `{"error":"declined"}`, "declined"},
	} {
		run := c.start(d.team)
		c.await(run, agent.StatusWaiting)
		c.post(run+"/"+d.verb, d.body).want(200)
		check.Contains(t, c.await(run, agent.StatusCompleted).Get("answer"), d.told)

		c.post(run+"/"+d.verb, d.body).wantError(409, httpapi.KindConflict)
		events := c.get(run + "/events").until(agent.RunDecided)
		check.Equal(t, "by", events[len(events)-1].Get("by").Text(), "desk")
	}
	check.Equal(t, "payments", r.paid.Load(), 1)

	run := c.start("unsure")
	events := c.get(run + "/events")
	events.until(agent.RunWaiting)
	c.post(run+"/approve", "").wantError(409, httpapi.KindConflict)
	c.post(run+"/settle", `{"call":"other","retry":true}`).wantError(404, agx.KindNotFound)
	c.post(run+"/settle", `{"retry":true}`).want(200)
	events.until(agent.ToolStarted)
}

func TestResumingAFailedRun(t *testing.T) {
	r := newRig(t)
	r.work()
	acme := r.as("acme")
	r.sim.Inject(agxtest.Fault{Status: 400}, agxtest.Fault{Status: 400})
	run := acme.start("chat")
	acme.await(run, agent.StatusFailed)

	acme.post(run+"/resume", `{"force":true}`).wantError(403, agx.KindPermission)
	acme.post(run+"/resume", `{"limits":{"steps":99}}`).wantError(403, agx.KindPermission)
	acme.post(run+"/resume", "").want(200)
	acme.await(run, agent.StatusFailed)

	r.as("root", "admin").post(run+"/resume", `{"limits":{"steps":99,"time":"5m"}}`).want(200)
	acme.await(run, agent.StatusCompleted)
}

func TestStreamResumesOnAnotherServer(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			first := openRig(t, stores.Address(t, engine))
			second := openRig(t, first.address)
			first.work()
			run := first.start("payer")
			before := first.get(run + "/events")
			events := before.until(agent.ModelReplied)
			before.hangUp()

			after := second.with("Last-Event-ID", events[len(events)-1].id).get(run + "/events?after=0")
			events = append(events, after.until(agent.RunWaiting)...)
			first.post(run+"/approve", "").want(200)

			durable := 0
			for _, e := range append(events, after.until(theEnd)...) {
				if e.Get("live") != nil {
					check.Equal(t, "a live event's id", e.id, "")
					continue
				}
				durable++
				check.Equal(t, "id", e.id, strconv.Itoa(durable))
			}
			check.Equal(t, "durable events", durable, second.await(run, agent.StatusCompleted).Get("sequence").Count())
			second.get(run + "/events?after=" + strconv.Itoa(durable)).want(204)
		})
	}
}

func TestTextArrivesLiveAndCancelStopsIt(t *testing.T) {
	r := newRig(t)
	r.sim.Inject(stall)
	run := r.start("chat")
	r.do(http.MethodHead, run+"/events", nil).want(200)
	events := r.get(run + "/events")
	events.until(agent.UserMessage)
	r.work()
	events.until(agx.TextDelta)

	r.post(run+"/cancel", "").want(200)
	check.Equal(t, "the end", events.last().Get("status").Text(), "cancelled")
	eventually(t, "the provider's call has ended", func() bool { return r.calling.Load() == 0 })
}

// stuckWriter is a reader that takes the stream's opening, and then nothing.
type stuckWriter struct {
	*httptest.ResponseRecorder
	ctx   context.Context
	stuck func()
}

func (w stuckWriter) Write(p []byte) (int, error) {
	if strings.HasPrefix(string(p), ":") {
		return len(p), nil
	}
	w.stuck()
	<-w.ctx.Done()
	return 0, w.ctx.Err()
}

func TestStuckReaderHoldsUpNobody(t *testing.T) {
	r := newRig(t)
	run := r.start("payer")
	waiting, stuck := context.WithCancel(t.Context())
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, r.url+run+"/events", nil)
	req.RemoteAddr = "127.0.0.1:1"
	go r.server.ServeHTTP(stuckWriter{httptest.NewRecorder(), t.Context(), stuck}, req)
	<-waiting.Done()

	r.work()
	events := r.get(run + "/events")
	events.until(agent.RunWaiting)
	r.post(run+"/approve", "").want(200)
	check.Equal(t, "the end", events.last().Get("status").Text(), "completed")
}

func TestRunsInBulk(t *testing.T) {
	r := newRig(t)
	acme := r.as("acme")
	for _, c := range []caller{acme, acme, r.as("globex")} {
		c.post(runs, `{"team":"chat","prompt":"Hi"}`).want(202)
	}
	acme.post(runs, `{"team":"unsure","prompt":"Hi"}`).want(202)

	acme.post(runs+"/cancel", `{}`).wantError(400, agx.KindInvalidInput)
	acme.post(runs+"/resume", `{"status":"queued","limits":{"steps":99}}`).wantError(403, agx.KindPermission)
	check.Equal(t, "queued again", acme.post(runs+"/resume", `{"status":"queued"}`).want(200).Get("changed").Count(), 3)
	for range 2 {
		result := acme.keyed("clear").post(runs+"/cancel", `{"status":"queued","team":"chat"}`).want(200)
		check.Equal(t, "cancelled", result.Get("changed").Count(), 2)
	}
	check.Equal(t, "the other team's run", acme.get(runs+"?team=unsure").want(200).Get("runs").First().Get("status").Text(), "queued")
}

func TestAConflictAndAnUnknownIDSayWhy(t *testing.T) {
	r := newRig(t)
	r.work()
	acme := r.as("acme", "call", "approve")
	run := acme.await(acme.start("payer"), agent.StatusWaiting)
	path := runs + "/" + run.Get("id").Text()
	call := `{"call":` + string(run.Get("waiting").First().Get("call")) + `}`
	acme.post(path+"/approve", call).want(200)

	why := func(a *answer) string { return a.Get("error").Get("message").Text() }
	check.Contains(t, why(acme.post(path+"/deny", call).wantError(409, httpapi.KindConflict)), `chose "approve"`)
	check.Contains(t, why(acme.get(runs+"/nothing").wantError(404, agx.KindNotFound)), `run "nothing"`)
}

func TestWhatIsDoneToARunIsChargedItsJournal(t *testing.T) {
	r := newRig(t)
	acme := r.as("acme")
	body := fmt.Sprintf(`{"team":"payer","prompt":%q}`, strings.Repeat("word ", 60_000))
	path := runs + "/" + acme.post(runs, body).want(202).Get("id").Text()
	r.awaitIdle()

	memory := r.server.front().Memory
	memory.Common.Take("", memory.Common.Capacity-1000)
	acme.post(path+"/resume", "").wantError(429, agx.KindRateLimit)
	acme.post(path+"/cancel", "").want(200) // from the spare pool
	memory.Common.GiveBack("", memory.Common.Capacity-1000)
}

func TestRunsAreSearchedAndFiltered(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		admin := r.as("root", store.ScopeAdmin)
		shop := r.as("shop", store.ScopeMint, store.ScopeApprove)
		ann := r.as("shop/ann", store.ScopeChat)
		other := r.as("other")
		ann.post(runs, `{"team":"chat","prompt":"File this lunch"}`).want(202)
		ann.post(runs, `{"team":"payer","prompt":"File this dinner"}`).want(202)
		other.post(runs, `{"team":"chat","prompt":"Another lunch"}`).want(202)

		for _, c := range []struct {
			caller caller
			query  string
			want   int
		}{
			{admin, "q=lunch", 2},
			{admin, "q=lunch&owner=other", 1},
			{admin, "q=file&team=payer&status=queued", 1},
			{admin, "since=2001-01-01", 3},
			{admin, "until=2001-01-01", 0},
			{shop, "q=lunch", 1},
			{shop, "owner=shop/ann", 2},
			{shop, "owner=other", 0},
			{other, "owner=shop/ann", 0},
			{ann, "owner=shop/ann&since=2001-01-01", 2},
		} {
			check.Equal(t, c.query, count(c.caller.get(runs+"?"+c.query).want(200).Get("runs")), c.want)
		}
		ann.get(runs+"?q=lunch").wantError(403, agx.KindPermission)
		admin.get(runs+"?q=%3F").wantError(400, agx.KindInvalidInput)
		admin.get(runs+"?since=yesterday").wantError(400, agx.KindInvalidInput)
	})
}

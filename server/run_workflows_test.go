package server

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// internalNote is in all that a workflow's steps are given and return.
const internalNote = "INTERNAL"

// newWorkflowRig has the team chat and two workflows. "expense" waits for a manager and a code, and then pays.
// "nap" asks a team, and then sleeps for a day.
func newWorkflowRig(t *testing.T) *rig {
	r := newRig(t)
	chat := r.teams()[0]

	type claim struct {
		Total int `json:"total"`
	}
	expense := workflow.Define("expense", func(w *workflow.Run, in claim) (string, error) {
		approved, err := workflow.Await[bool](w, "manager", time.Hour, workflow.Show(internalNote))
		if err != nil || !approved {
			return "denied", err
		}
		code, err := workflow.Await[int](w, "code", 0)
		if err != nil {
			return "", err
		}
		return workflow.Step(w, "pay", func(context.Context) (string, error) {
			r.paid.Add(1)
			return fmt.Sprint("paid ", in.Total, " to ", code), nil
		})
	})
	nap := workflow.Define("nap", func(w *workflow.Run, _ string) (string, error) {
		if _, err := workflow.Team(w, "ask", chat, agent.Input{Prompt: internalNote}); err != nil {
			return "", err
		}
		return "rested", workflow.Sleep(w, "night", 24*time.Hour)
	})

	r.serve(t, r.server.opts, []*agent.Team{chat, expense.Team(), nap.Team()})
	r.work()
	return r
}

const anExpense = `{"team":"expense","prompt":"{\"total\":48}"}`

// startExpense returns the run's path once it waits for the manager.
func (c caller) startExpense() string {
	c.t.Helper()
	run := runs + "/" + c.post(runs, anExpense).want(202).Get("id").Text()
	c.await(run, agent.StatusWaiting)
	return run
}

// payExpense returns the path of a run that has completed.
func (c caller) payExpense() string {
	c.t.Helper()
	run := c.startExpense()
	c.post(run+"/signal", `{"step":"code","value":7}`).want(200)
	c.post(run+"/approve", "").want(200)
	c.await(run, agent.StatusCompleted)
	return run
}

func TestStartingAWorkflow(t *testing.T) {
	r := newWorkflowRig(t)
	acme := r.withKey(store.Key{Owner: "acme", Teams: []string{"chat", "expense"}})
	check.Contains(t, acme.get("/api/v1/teams").Value, `{"teams":["chat","expense"],"workflows":["expense"]}`)

	refused := acme.post(runs, `{"team":"expense","prompt":"{\"total\":\"a lot\"}"}`).wantError(400, agx.KindInvalidInput)
	check.Contains(t, refused.Value, "does not fit the input", "total")

	run := acme.startExpense()
	listed := acme.get(runs).Get("runs").First()
	check.Contains(t, listed, `"workflow":true`, `"wake_at":`)
	check.Contains(t, listed.Get("waiting"), `"call":"manager"`, `"step_kind":"wait"`, `"until":`, `"type":"boolean"`)
	acme.post(run+"/messages", `{"text":"Hurry"}`).wantError(409, httpapi.KindConflict)
}

func TestSignals(t *testing.T) {
	r := newWorkflowRig(t)
	c := r.withKey(store.Key{Owner: "acme", Name: "desk", Scopes: []store.KeyScope{"call", "approve"}})
	run := c.startExpense()
	signal := run + "/signal"

	for _, body := range []string{"", `{"step":"manager"}`, `{"value":true}`, `{"step":"manager","value":"yes"}`,
		`{"step":"manager","value":true,"by":"boss"}`} {
		c.post(signal, body).wantError(400, agx.KindInvalidInput)
	}
	const yes = `{"step":"manager","value":true}`
	r.as("acme", "call").post(signal, yes).wantError(403, agx.KindPermission)
	forChat := store.Key{Owner: "acme", Scopes: []store.KeyScope{"approve"}, Teams: []string{"chat"}}
	r.withKey(forChat).post(signal, yes).wantError(403, agx.KindPermission)

	const early = `{"step":"code","value":0}`
	once := c.with("Idempotency-Key", "k")
	check.Equal(t, "kept", string(once.post(signal, early).want(200).Get("signals")), `["code"]`)
	check.Equal(t, "a repeat", once.post(signal, early).want(200).header.Get(httpapi.ReplayedHeader), "true")
	c.post(signal, early).wantError(409, httpapi.KindConflict)

	c.post(signal, yes).want(200)
	check.Equal(t, "the result", c.await(run, agent.StatusCompleted).Get("answer").Text(), "paid 48 to 0")
	c.post(signal, yes).wantError(409, httpapi.KindConflict)

	events := c.get(run + "/events")
	seen := events.until(agent.RunSignalled)
	check.Equal(t, "by", seen[len(seen)-1].Get("by").Text(), "desk")
	events.until(agent.WorkflowReturned)
}

func TestDecisionsOnAWorkflowsWaits(t *testing.T) {
	c := newWorkflowRig(t).as("acme", "call", "approve")
	denied := c.startExpense()
	c.post(denied+"/deny", `{"reason":"too much"}`).want(200)
	check.Equal(t, "the result", c.await(denied, agent.StatusCompleted).Get("answer").Text(), "denied")

	run := c.startExpense()
	c.post(run+"/approve", `{"call":"manager"}`).want(200)
	c.await(run, agent.StatusWaiting)
	refused := c.post(run+"/settle", `{"call":"code","result":"seven"}`).wantError(400, agx.KindInvalidInput)
	check.Equal(t, "the path", refused.Get("error").Get("path").Text(), "result")
	c.post(run+"/settle", `{"call":"code","result":7}`).want(200)
	check.Equal(t, "the result", c.await(run, agent.StatusCompleted).Get("answer").Text(), "paid 48 to 7")
}

func TestForkingARun(t *testing.T) {
	r := newWorkflowRig(t)
	both := []store.KeyScope{"call", "approve"}
	acme := r.as("acme", both...)
	const fromPay = `{"step":"pay"}`
	acme.post(acme.startExpense()+"/fork", `{"step":"manager"}`).wantError(409, httpapi.KindConflict)

	fork := acme.payExpense() + "/fork"
	check.Contains(t, acme.post(fork, `{"step":"pai"}`).wantError(400, agx.KindInvalidInput).Value, "did you mean")
	for _, key := range []store.Key{
		{Owner: "acme", Scopes: both[:1]},
		{Owner: "acme", Scopes: both[1:]},
		{Owner: "acme", Scopes: both, Teams: []string{"chat"}},
		{Owner: "acme", Scopes: both, Values: map[string]string{"shop": "north"}},
	} {
		r.withKey(key).post(fork, fromPay).wantError(403, agx.KindPermission)
	}

	// The key has started a run too.
	once := acme.with("Idempotency-Key", "order-1")
	once.post(runs, anExpense).want(202)
	id := once.post(fork, fromPay).want(202).Get("id").Text()
	check.Equal(t, "a repeat", once.post(fork, fromPay).want(202).Get("id").Text(), id)
	check.Equal(t, "the result", acme.await(runs+"/"+id, agent.StatusCompleted).Get("answer").Text(), "paid 48 to 7")
	check.Equal(t, "payments", r.paid.Load(), 2)

	check.Equal(t, "owner", r.as("root", "admin").post(fork, fromPay).want(202).Get("owner").Text(), "acme")

	limited := r.withKey(store.Key{Owner: "acme", Scopes: both, PerMinute: 1})
	limited.post(fork, fromPay).want(202)
	limited.post(fork, fromPay).wantError(http.StatusTooManyRequests, agx.KindRateLimit)
}

func TestTheForkOfARunThatWasNotManagedGoesToTheWorkers(t *testing.T) {
	r := newWorkflowRig(t)
	first, err := r.runner.Run(t.Context(), agent.Input{Team: "expense", Prompt: `{"total":1}`})
	check.NoError(t, err)
	run := runs + "/" + first.ID
	r.post(run+"/cancel", "").want(200)
	r.await(runs+"/"+r.post(run+"/fork", `{"step":"manager"}`).want(202).Get("id").Text(), agent.StatusWaiting)
}

func TestAnEndUserSeesNoStepsData(t *testing.T) {
	r := newWorkflowRig(t)
	ann := r.as("ann", "chat")
	operator := r.as("ann", "call")

	nap := ann.start("nap")
	seen := ann.allOfRun(nap, agent.TimerSet)
	check.Contains(t, seen, `"workflow":true`, `"step":"night"`, `"step_kind":"sleep"`, `"wake_at":`)
	check.Lacks(t, seen, internalNote)
	check.Contains(t, operator.allOfRun(nap, agent.TimerSet), internalNote)

	expense := ann.startExpense()
	seen = ann.allOfRun(expense, agent.RunWaiting)
	check.Contains(t, seen, `"until":`)
	check.Lacks(t, seen, internalNote)
	check.Contains(t, operator.allOfRun(expense, agent.RunWaiting), internalNote)
}

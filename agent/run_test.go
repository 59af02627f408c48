package agent_test

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// outageAfterTheTool sets up an agent whose tool is followed by three failed requests, which use up a model's retries.
func outageAfterTheTool(t *testing.T, fault agxtest.Fault, fallback ...string) (r *rig, sim *agxtest.Simulator, runs *int) {
	runs = new(int)
	team := solo(toolOf("pay", func(context.Context) (string, error) {
		*runs++
		sim.Inject(fault, fault, fault)
		return "receipt 17", nil
	}))
	team.Agents[0].Model = "gpt-6-luna"
	team.Agents[0].Fallback = fallback
	team.Agents[0].Reasoning = &agx.Reasoning{Effort: "low"}
	r, sim = simulated(t, team, nil)
	return r, sim, runs
}

func TestARunBegunOnOpenAIFinishesOnClaude(t *testing.T) {
	for _, fault := range []agxtest.Fault{{Status: 503}, {Break: agxtest.BreakReset, After: 6}} {
		r, sim, runs := outageAfterTheTool(t, fault, "claude-sonnet-5-5")
		run := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Pay.", OnEvent: func(agent.Event) {}}))
		var apis []string
		for _, req := range sim.Requests() {
			apis = append(apis, path.Base(req.Path))
		}
		check.Equal(t, "requests", apis, []string{"responses", "responses", "responses", "responses", "messages"})
		check.Contains(t, sim.Requests()[4].Body, "receipt 17")
		check.Equal(t, "runs of the tool", *runs, 1)
		check.Equal(t, "failed calls", run.Totals.Failed, 3)
		check.Equal(t, "stored calls", len(r.conversation(run).Calls), 5)
	}
}

func TestAFailedRunReturnsItsWorkAndResumes(t *testing.T) {
	r, _, runs := outageAfterTheTool(t, agxtest.Fault{Status: 500})
	run, err := r.Run(t.Context(), agent.Input{Prompt: "Pay."})
	check.ErrorIs(t, err, agx.KindServer)
	wantResults(t, r.expect(agent.StatusFailed)(run, err), "receipt 17")
	check.Equal(t, "reason", run.Reason, agent.ReasonModel)
	if run.Totals.Tokens() == 0 {
		t.Errorf("the step before the failure is missing from the totals: %+v", run.Totals)
	}
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "runs of the tool", *runs, 1)
	check.Equal(t, "the conversation", wording(r.conversation(run).Messages), wording(run.Messages))
}

func TestATypedAnswerIsCorrectedAndDecoded(t *testing.T) {
	team := solo(adder())
	team.Agents[0].Output, _ = agx.SchemaFor[receipt]()
	r := scripted(t, team, calling(`add {"a":40,"b":2}`), says(`{"total":"42"}`), says(`{"merchant":"Cafe","total":42}`))
	var got receipt
	check.NoError(t, r.get(r.run(agent.StatusCompleted).ID).Decode(&got))
	check.Equal(t, "answer", got, receipt{"Cafe", 42})
}

func TestACutAnswerStopsTheRun(t *testing.T) {
	r := scripted(t, solo(), replyOf(agx.StatusIncomplete, agx.StopLength, agx.Part{Type: agx.PartText, Text: "The total"}), says("It is 42."))
	run := r.run(agent.StatusStopped)
	check.Equal(t, "reason", run.Reason, agent.ReasonIncomplete)
	check.ErrorIs(t, run.Decode(new(receipt)), agent.ErrUnfinished)
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "It is 42.")
}

func TestContinuingAConversation(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		pay, runs := counted("pay")
		pay.Approval = true
		r := scriptedOn(t, st, solo(pay), says("Hello."), calling("pay"), says("Paid."), says("Goodbye."))
		in := agent.Input{Prompt: "Pay.", Conversation: r.run(agent.StatusCompleted).Conversation, Limits: agent.Limits{Steps: 1}}
		second := r.expect(agent.StatusWaiting)(r.Run(t.Context(), in))
		check.Equal(t, "sent", wording(r.script.Requests()[1].Messages), []string{"system text Help.", "user text Go.", "assistant text Hello.", "user text Pay."})
		check.ErrorIs(t, errorOf(r.Run(t.Context(), in)), store.ErrConflict)
		r.decide(second.ID, agent.Decision{Action: agent.Approve})
		r.resume(second.ID, agent.StatusStopped)

		third := r.expect(agent.StatusCompleted)(r.Run(t.Context(), in))
		check.ErrorIs(t, errorOf(r.Resume(t.Context(), second.ID, agent.ResumeOptions{Limits: agent.Limits{Steps: 9}})), store.ErrConflict)
		check.NoError(t, errorOf(r.Cancel(t.Context(), second.ID)))
		c := r.conversation(third)
		check.Equal(t, "messages", len(c.Messages), 7)
		check.Equal(t, "the conversation's status", string(c.Status), "completed")
		check.Equal(t, "runs of the tool", runs.Load(), 1)
	})
}

func TestAnIdempotencyKeyStartsOneRun(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, solo(), agxtest.Reply{Err: &agx.Error{Kind: agx.KindQuota}})
		conversation, err := st.As("acme").Create(t.Context(), agx.User("Hi."), agx.Assistant("Hello."))
		check.NoError(t, err)
		in := agent.Input{Prompt: "Go.", IdempotencyKey: "k", Conversation: conversation, Values: map[string]string{"tenant": "a"}}
		first := r.expect(agent.StatusFailed)(r.Run(t.Context(), in))
		again := r.expect(agent.StatusFailed)(r.Run(t.Context(), in))
		check.Equal(t, "run", again.ID, first.ID)
		check.Equal(t, "model calls", len(r.script.Requests()), 1)

		otherPrompt, otherValues := in, in
		otherPrompt.Prompt = "Stop."
		otherValues.Values = map[string]string{"tenant": "b"}
		check.ErrorIs(t, errorOf(r.Start(t.Context(), otherPrompt)), store.ErrConflict)
		check.ErrorIs(t, errorOf(r.Start(t.Context(), otherValues)), store.ErrConflict)

		ids := make(chan string)
		for range 4 {
			go func() {
				run, err := r.Start(t.Context(), agent.Input{Prompt: "Go.", IdempotencyKey: "raced"})
				if err != nil {
					t.Error(err)
					run = new(agent.Run)
				}
				ids <- run.ID
			}()
		}
		check.Equal(t, "runs from racing starts", len(slices.Compact([]string{<-ids, <-ids, <-ids, <-ids})), 1)
	})
}

func TestAnImportedRunNeedsForce(t *testing.T) {
	pay, runs := counted("pay")
	pay.Approval = true
	origin := scripted(t, solo(pay), calling("pay"), says("Paid."))
	id := origin.run(agent.StatusWaiting).ID
	var export bytes.Buffer
	check.NoError(t, origin.Store().Export(t.Context(), &export))
	importing := func(export []byte) *rig {
		r := origin.with(func(o *agent.Options) { o.Store = nil })
		_, err := r.Store().Import(t.Context(), bytes.NewReader(export))
		check.NoError(t, err)
		return r
	}

	r := importing(export.Bytes())
	check.Equal(t, "imported", r.decide(id, agent.Decision{Action: agent.Approve}).Imported, true)
	check.ErrorIs(t, errorOf(r.Resume(t.Context(), id, agent.ResumeOptions{})), agent.ErrChanged)
	check.Equal(t, "runs of the tool", runs.Load(), 0)
	wantResults(t, r.expect(agent.StatusCompleted)(r.Resume(t.Context(), id, agent.ResumeOptions{Force: true})), "ok")

	withoutTurns := strings.NewReplacer(`"user_message"`, `"resumed"`, `"model_replied"`, `"resumed"`, `"status":"waiting"`, `"status":"queued"`)
	hollow := importing([]byte(withoutTurns.Replace(export.String())))
	hollow.expect(agent.StatusFailed)(hollow.Resume(t.Context(), id, agent.ResumeOptions{Force: true}))
}

func TestOwnersSeeOnlyTheirRuns(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	r := scripted(t, solo(pay), calling("pay"))
	ctx := t.Context()
	acme := r.As("acme")
	globex := r.As("globex")
	in := agent.Input{Prompt: "Go.", IdempotencyKey: "k"}
	run := r.expect(agent.StatusWaiting)(acme.Run(ctx, in))
	check.Equal(t, "owner", r.get(run.ID).Owner, "acme")

	refusals := []error{
		errorOf(globex.Get(ctx, run.ID)), errorOf(globex.Cancel(ctx, run.ID)), errorOf(globex.Decide(ctx, run.ID, agent.Decision{Action: agent.Approve})),
		errorOf(globex.Resume(ctx, run.ID, agent.ResumeOptions{})), errorOf(globex.Requeue(ctx, run.ID, agent.ResumeOptions{})),
		errorOf(globex.Start(ctx, agent.Input{Prompt: "Go.", Conversation: run.Conversation})),
	}
	for _, err := range globex.Events(ctx, run.ID, 0) {
		refusals = append(refusals, err)
		break
	}
	for _, err := range refusals {
		check.ErrorIs(t, err, store.ErrNotFound)
	}
	own := r.expect(agent.StatusQueued)(globex.Start(ctx, in))
	if runs, err := globex.List(ctx, agent.Filter{}); err != nil || len(runs) != 1 || runs[0].ID != own.ID {
		t.Errorf("globex's list is %v, with %v", runs, err)
	}
	if runs, err := r.List(ctx, agent.Filter{Before: own.ID, Status: agent.StatusWaiting}); err != nil || len(runs) != 1 || runs[0].ID != run.ID {
		t.Errorf("the page after globex's run is %v, with %v", runs, err)
	}
}

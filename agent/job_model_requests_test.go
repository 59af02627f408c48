package agent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// wantSameAgain sends each stored call's request again, from a store that has imported the conversation. The provider
// must get what it got the first time.
func (r *rig) wantSameAgain(run *agent.Run) {
	r.t.Helper()
	var export strings.Builder
	check.NoError(r.t, r.Store().Export(r.t.Context(), &export))
	st := stores.Open(r.t, stores.Address(r.t, "sqlite"))
	_, err := st.Import(r.t.Context(), strings.NewReader(export.String()))
	check.NoError(r.t, err)

	again := agxtest.Script()
	again.Info = r.script.Info
	for _, call := range r.conversation(run).Calls {
		req, err := st.Request(r.t.Context(), run.Conversation, call.ID)
		check.NoError(r.t, err)
		_, _ = again.Client().Do(r.t.Context(), req) // it has no replies
	}
	written := func(p *agxtest.Provider) (requests []string) {
		for _, req := range p.Requests() {
			text, err := req.MarshalJSON()
			check.NoError(r.t, err)
			requests = append(requests, string(text))
		}
		return slices.Sorted(slices.Values(requests))
	}
	check.Equal(r.t, "requests", written(again), written(r.script))
}

func (r *rig) longestCall() (bytes int) {
	check.NoError(r.t, storage.Of(r.Store()).Pool().QueryRow("SELECT max(length(body)) FROM agx_calls").Scan(&bytes))
	return bytes
}

// maxCallBytes is room for a call with a short reply, its settings and a few messages.
const maxCallBytes = 2000

func TestEachStepCanBeSentAgain(t *testing.T) {
	team := solo(adder())
	team.Agents[0].Output = []byte(`{"type":"object","required":["sum"]}`)
	busy := agxtest.Reply{Err: &agx.Error{Kind: agx.KindServer, Retryable: true}}
	r := scripted(t, team, slices.Concat(sums(2), []agxtest.Reply{busy}, sums(1), []agxtest.Reply{says(`{}`), says(`{"sum":1}`)}, sums(1), []agxtest.Reply{says(`{"sum":2}`)})...)
	r = r.hooked(agent.Hooks{AfterModel: func(_ context.Context, _ agent.Step, res *agx.Response) error {
		res.Messages[0].Extra = `{"checked":true}`
		return nil
	}})
	run := r.run(agent.StatusCompleted)
	run = r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Conversation: run.Conversation, Prompt: "Again."}))
	r.wantSameAgain(run)
}

func TestSummariesAndTheStepsAfterThemCanBeSentAgain(t *testing.T) {
	r := scripted(t, solo(adder()), slices.Concat(sums(4), []agxtest.Reply{tooLong, says("Four sums.")}, sums(2), []agxtest.Reply{says("Done.")})...)
	r.wantSameAgain(r.run(agent.StatusCompleted))
}

func TestAStepAfterAWaitDoesNotStoreTheThreadAgain(t *testing.T) {
	const steps = 15
	add := adder()
	add.Approval = true
	r := scripted(t, solo(add), append(sums(steps), says("Done."))...)
	run := r.run(agent.StatusWaiting)
	for range steps {
		r.decide(run.ID, agent.Decision{Action: agent.Approve})
		_, err := r.Resume(t.Context(), run.ID, agent.ResumeOptions{})
		check.NoError(t, err)
	}
	check.Equal(t, "answer", r.get(run.ID).Answer, "Done.")
	r.wantSameAgain(run)
	if longest := r.longestCall(); longest > maxCallBytes {
		t.Errorf("a call takes %d bytes", longest)
	}
}

func TestInstructionsThatChangeAtEachStepDoNotStoreTheThreadAgain(t *testing.T) {
	r := scripted(t, solo(adder()), append(sums(15), says("Done."))...)
	r = r.hooked(agent.Hooks{BeforeModel: func(_ context.Context, _ agent.Step, req *agx.Request) error {
		req.Messages = append([]agx.Message{agx.System(fmt.Sprint("It is ", len(req.Messages)))}, req.Messages[1:]...)
		req.MaxTokens = 100 + len(req.Messages)/8
		return nil
	}})
	r.wantSameAgain(r.run(agent.StatusCompleted))
	if longest := r.longestCall(); longest > maxCallBytes {
		t.Errorf("a call takes %d bytes", longest)
	}
}

func TestALateCallCanBeSentAgain(t *testing.T) {
	r := scripted(t, solo(adder()), append(sums(2), says("Done."), says("Late."), says("Later."), says("Last."))...)
	var late []func()
	run := r.through(func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		late = append(late, func() { _, _ = next(context.WithoutCancel(ctx), req, nil) })
		return next(ctx, req, emit)
	}).run(agent.StatusCompleted)
	for _, call := range late {
		call()
	}
	r.wantSameAgain(run)
}

func TestAStepDoesNotReferToACallThatWasNeverStored(t *testing.T) {
	r := scripted(t, solo(adder()), append(sums(3), says("Done."))...)
	r.exec(`CREATE TRIGGER refuse BEFORE INSERT ON agx_calls WHEN NEW.conversation <> 0 AND (SELECT count(*) FROM agx_calls) = 2
		BEGIN SELECT RAISE(ABORT, 'no more'); END`)
	run, _ := r.Run(t.Context(), agent.Input{Prompt: "Go."})
	check.Equal(t, "status", run.Status, agent.StatusInterrupted)
	r.exec("DROP TRIGGER refuse")
	r.lapseLeases()

	calls := r.conversation(r.resume(run.ID, agent.StatusCompleted)).Calls
	last, err := r.Store().Request(t.Context(), run.Conversation, calls[len(calls)-1].ID)
	check.NoError(t, err)
	check.Equal(t, "messages", wording(last.Messages), wording(r.script.Requests()[3].Messages))
}

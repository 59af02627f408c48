package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/workflow"
)

func (r *rig) simulate() {
	r.options.Client = testkit.Client(r.t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport)
}

func TestEveryTypeOfResponseIsTheSameOnALaterPass(t *testing.T) {
	r := newRig(t)
	r.simulate()
	var passes []string
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		chat, err1 := workflow.Do(w, "chat", &agx.Request{Model: "claude-haiku-5-5", Messages: asking("Hello.").Messages})
		vectors, err2 := workflow.Do(w, "embed", &agx.Request{Model: "text-embedding-3-small", Input: []string{"a"}, Dimensions: 2})
		value, err3 := workflow.Extract[claim](w, "read", &agx.Request{Model: "gpt-6-luna", Messages: asking("Read.").Messages})
		if err := errors.Join(err1, err2, err3); err != nil {
			return "", err
		}
		if chat.Text() == "" || chat.Cost == nil || len(vectors.Embeddings) != 1 {
			return "", fmt.Errorf("something is missing of %+v and %+v", chat, vectors)
		}
		passes = append(passes, fmt.Sprint(chat.Text(), chat.Usage, vectors.Embeddings, value))
		return workflow.Await[string](w, "restart", 0)
	})
	r.resume(run.ID, agent.StatusWaiting)

	check.Equal(t, "the second pass", passes[1], passes[0])
	stored, err := r.Store().Conversation(r.ctx, run.Conversation)
	check.NoError(t, err)
	check.Equal(t, "calls", run.Totals.Calls, 3)
	check.Equal(t, "the conversation's totals", stored.Totals, run.Totals)
}

func TestAnErrorAboutTheRequestIsAnOutcome(t *testing.T) {
	r := newRig(t, says(`{"cents":"many"}`), says(`not JSON`), agxtest.Reply{Err: agx.KindRefused})
	run := r.run(agent.StatusWaiting, func(w *workflow.Run) (string, error) {
		_, bad := workflow.Extract[claim](w, "read", asking("Read."), workflow.Retry(workflow.RetryPolicy{Attempts: 2}))
		_, refused := workflow.Do(w, "ask", asking("Hello."))
		_, _ = workflow.Await[bool](w, "restart", 0)
		return fmt.Sprint(errors.Is(bad, agx.KindBadOutput), errors.Is(refused, agx.KindRefused)), nil
	})
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "kinds", run.Answer, "true true")
	check.Equal(t, "calls", run.Totals.Calls, 3)
}

func sayHello(w *workflow.Run) (string, error) {
	res, err := workflow.Do(w, "ask", asking("Hello."))
	if err != nil {
		return "", err
	}
	return res.Text(), nil
}

func TestAnErrorAboutTheSetupIsNoOutcome(t *testing.T) {
	r := newRig(t, agxtest.Reply{Err: agx.KindAuthentication}, says("Hi."))
	run := r.run(agent.StatusFailed, sayHello)
	check.Equal(t, "reason", run.Reason, agent.ReasonModel)
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Hi.")

	r.options.Client = nil
	check.Contains(t, r.run(agent.StatusFailed, sayHello).Detail, `step "ask"`, "no client")
}

func TestAnOutageDelaysAManagedRunUpToItsLimit(t *testing.T) {
	down := agxtest.Reply{Err: agx.KindMissingKey}
	r := newRig(t, down, down)
	r.deploy(define(sayHello).Team())
	run, err := r.Start(r.ctx, agent.Input{Limits: agent.Limits{Outage: time.Microsecond}})
	check.NoError(t, err)

	run, err = r.Resume(r.ctx, run.ID, agent.ResumeOptions{})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Equal(t, "status", run.Status, agent.StatusQueued)
	check.Contains(t, r.resume(run.ID, agent.StatusFailed).Detail, "outage limit")
}

func TestALimitOnSpendingStopsOnlyAtARequest(t *testing.T) {
	r := newRig(t, says("One."), says("Two."))
	r.deploy(define(func(w *workflow.Run) (string, error) {
		_, _ = workflow.Do(w, "first", asking("Hello."))
		_, _ = r.act(w, "free")
		return sayHello(w)
	}).Team())
	run := r.expect(agent.StatusStopped)(r.Run(r.ctx, agent.Input{Limits: agent.Limits{Tokens: 1}}))
	check.Equal(t, "reason", run.Reason, agent.ReasonTokens)
	r.wantEffects("free")

	more := agent.ResumeOptions{Limits: agent.Limits{Tokens: 100}}
	check.Equal(t, "answer", r.expect(agent.StatusCompleted)(r.Resume(r.ctx, run.ID, more)).Answer, "Two.")
}

func (r *rig) ledger() *agent.Tool {
	tool := agent.NewTool("ledger", "", func(ctx context.Context, _ struct{}) (int, error) {
		values := agent.CallFrom(ctx).Values
		return r.effects.add("ledger " + values["firm"] + values["item"]), nil
	})
	tool.Approval = true
	return tool
}

func TestTeamsAreStepsWithTheirOwnApprovalsAndValues(t *testing.T) {
	r := newRig(t, calls("ledger", "{}"), calls("ledger", "{}"), says("Filed."), says("Filed."))
	r.deploy(define(func(w *workflow.Run) (string, error) {
		answers, err := workflow.Map(w, "file", []string{"a", "b"}, 2, func(w *workflow.Run, item string) (string, error) {
			in := agent.Input{Prompt: "File it.", Values: map[string]string{"item": item}}
			return workflow.Team(w, "clerk", solo(r.ledger()), in)
		})
		return strings.Join(answers, " "), err
	}).Team())

	run := r.expect(agent.StatusWaiting)(r.Run(r.ctx, agent.Input{Values: map[string]string{"firm": "x"}}))
	for i, id := range waitingIDs(run) {
		check.Contains(t, id, fmt.Sprintf("file[%d]/clerk/call_", i))
		check.Equal(t, "agent", run.Waiting[i].Agent, "job/file/clerk/agent")
		r.decide(run.ID, agent.Decision{Call: id, Action: agent.Approve})
	}
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "Filed. Filed.")
	check.Equal(t, "calls", run.Totals.Calls, 4)
	r.wantEffects("ledger xa", "ledger xb")
}

func TestAnApprovalInAFilesTeamIsAskedAgainIfItsCommandChanges(t *testing.T) {
	r := newRig(t, calls("ledger", "{}"))
	withCommand := func(command string) body {
		team := solo(r.ledger())
		team.Source = &agent.Source{File: "team.yaml", Definition: []byte(`{"tools":{"ledger":{"command":"` + command + `"}}}`)}
		return func(w *workflow.Run) (string, error) {
			return workflow.Team(w, "clerk", team, agent.Input{Prompt: "Go."})
		}
	}
	run := r.run(agent.StatusWaiting, withCommand("pay"))
	r.decide(run.ID, agent.Decision{Action: agent.Approve})

	r.deploy(define(withCommand("pay twice")).Team())
	check.Contains(t, r.resume(run.ID, agent.StatusWaiting).Waiting[0].Detail, "the tool has changed")
	r.wantEffects()
}

func TestATeamThatCannotAnswerFailsItsStep(t *testing.T) {
	guarded := solo()
	guarded.InputGuards = []agent.Guard{func(context.Context, agent.Step, agx.Message) error { return errors.New("rude") }}
	limited := solo()
	limited.Limits.Steps = 1
	for want, team := range map[string]*agent.Team{"rude": guarded, "step limit of 1": limited} {
		run := newRig(t, calls("missing", "{}")).run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
			return words(workflow.Team(w, "clerk", team, agent.Input{Prompt: "Go."}))
		})
		check.Contains(t, run.Answer, `step "clerk"`, want)
	}
}

func TestAWorkflowIsAnAgentsTool(t *testing.T) {
	r := newRig(t, calls("refund", `{"cents":"5"}`), calls("refund", paidClaim), says("Soon."), says("Refunded."))
	refund := workflow.Define("refund", func(w *workflow.Run, in claim) (int, error) {
		for i := range 10 { // more than the agent's limit
			_, _ = workflow.Now(w, fmt.Sprint(i))
		}
		_ = workflow.Sleep(w, "cool off", day)
		_, err := workflow.Await[bool](w, "manager", 0)
		return in.Cents, err
	})
	team := solo(refund.Tool("Refunds a claim."))
	team.Limits.Steps = 5
	r.deploy(team)

	run := r.expect(agent.StatusWaiting)(r.Run(r.ctx, agent.Input{Prompt: "Refund me."}))
	check.Contains(t, r.script.Requests()[0].Tools[0].Parameters, `"cents"`)
	check.NoError(t, errorOf(r.Send(r.ctx, run.ID, agent.Message{Text: "When?", Interrupt: true})))
	run = r.resume(run.ID, agent.StatusWaiting)
	check.Equal(t, "waiting", waitingIDs(run), []string{"call_2_1/manager"})

	check.NoError(t, r.signal(run.ID, "call_2_1/manager", "true"))
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "Refunded.")
	check.Contains(t, run.Messages[len(run.Messages)-2].Content[0].Output, "is done.]\n7")
}

func TestAFilesReaderServesEveryAttempt(t *testing.T) {
	r := newRig(t, agxtest.Reply{Err: agx.KindRefused}, says("Read."))
	r.run(agent.StatusCompleted, func(w *workflow.Run) (string, error) {
		req := asking("Read.")
		req.Files = []agx.File{{Name: "note.txt", Reader: strings.NewReader("Lunch.")}}
		_, err := workflow.Do(w, "read", req, workflow.Retry(workflow.RetryPolicy{Wait: time.Millisecond}))
		return "", err
	})
	requests := r.script.Requests()
	check.Equal(t, "the second request", requests[1].Messages, requests[0].Messages)
}

type touchy struct{}

func (*touchy) UnmarshalText([]byte) error { panic("boom") }

func TestAPanicInTheInputsTypeGoesToTheModel(t *testing.T) {
	r := newRig(t, calls("refund", `{"Code":""}`), says("Sorry."))
	refund := workflow.Define("refund", func(*workflow.Run, struct{ Code touchy }) (string, error) { return "", nil })
	r.deploy(solo(refund.Tool("Refunds.")))
	run := r.expect(agent.StatusCompleted)(r.Run(r.ctx, agent.Input{Prompt: "Go."}))
	check.Contains(t, run.Messages[2].Content[0].Output, "panic: boom")
}

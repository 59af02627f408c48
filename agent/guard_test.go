package agent_test

import (
	"bytes"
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
)

func noPoison(_ context.Context, _ agent.Step, m agx.Message) error {
	if strings.Contains(m.Text(), "poison") {
		return errors.New("not that")
	}
	return nil
}

func guardedBy(guard agent.Guard, list ...*agent.Tool) *agent.Team {
	team := solo(list...)
	team.InputGuards = []agent.Guard{guard}
	return team
}

func TestARefusedPromptReachesNoModelNowOrLater(t *testing.T) {
	r := scripted(t, guardedBy(noPoison), says("Hello."))
	run := r.expect(agent.StatusStopped)(r.Run(t.Context(), agent.Input{Prompt: "poison"}))
	check.Equal(t, "why", fmt.Sprint(run.Reason, ": ", run.Detail), "guard: a guard refused the message: not that")
	r.resume(run.ID, agent.StatusStopped)

	var export bytes.Buffer
	check.NoError(t, r.Store().Export(t.Context(), &export))
	_, err := newStore(t).Import(t.Context(), &export)
	check.NoError(t, err)

	run = r.say(run.ID, "Hi.", agent.StatusCompleted)
	check.Equal(t, "requests", len(r.script.Requests()), 1)
	check.Equal(t, "the conversation", lines(r.conversation(run).Messages), "user text: Hi.\nassistant text: Hello.\n")
	check.Equal(t, "its title", r.conversation(run).Title, "Hi.")
}

func TestARefusedMessageLeavesItsRunAsItWas(t *testing.T) {
	pay, _ := payment()
	r := scripted(t, guardedBy(noPoison, pay), calling("pay"), says("Paid."))
	run := r.run(agent.StatusWaiting)
	check.Equal(t, "the conversation so far", lines(r.conversation(run).Messages), "user text: Go.\n")
	r.send(run.ID, agent.Message{Text: "poison", Interrupt: true})
	r.resume(run.ID, agent.StatusWaiting)
	check.Equal(t, "the refusal", r.await(run.ID, agent.MessageRefused).Detail, "a guard refused the message: not that")

	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	check.Lacks(t, lines(r.conversation(r.resume(run.ID, agent.StatusCompleted)).Messages), "poison")
}

func TestNoToolRunsAheadOfAGuard(t *testing.T) {
	var order []string // no lock, so that the race detector finds any overlap
	look := toolOf("look", func(context.Context) (string, error) {
		order = append(order, "tool")
		return "ok", nil
	})
	slow := func(_ context.Context, _ agent.Step, m agx.Message) error {
		time.Sleep(50 * time.Millisecond)
		order = append(order, "guard of "+m.Text())
		return nil
	}
	scripted(t, guardedBy(slow, look), calling("look"), says("Done.")).sendingAfterOneReply(agent.Message{Text: "More."}).run(agent.StatusCompleted)
	check.Equal(t, "the order", order, []string{"guard of Go.", "guard of More.", "tool"})
}

func TestAMessageThatNoGuardCouldCheckIsKeptUntilOneCan(t *testing.T) {
	isDown := true
	guard := func(ctx context.Context, step agent.Step, m agx.Message) error {
		if isDown {
			return &agx.Error{Kind: agx.KindNetwork, Retryable: true}
		}
		return noPoison(ctx, step, m)
	}
	r := scripted(t, guardedBy(guard), says("Hello."))
	id := r.start()
	delayed, _ := r.work(id)
	check.Equal(t, "whether it is delayed", delayed.RetryAt.IsZero(), false)
	r.send(id, agent.Message{Text: "poison"})
	cancelled, err := r.Cancel(t.Context(), id)
	check.NoError(t, err)
	check.Equal(t, "unread and stored", fmt.Sprint(cancelled.Unread, r.conversation(cancelled).Length), "2 0")

	isDown = false
	run := r.next(cancelled, "Again.", agent.StatusCompleted)
	check.Equal(t, "the conversation", lines(r.conversation(run).Messages), "user text: Go.\nuser text: Again.\nassistant text: Hello.\n")
}

func TestGuardsAlsoSeeTranscriptsAndAnswers(t *testing.T) {
	team := guardedBy(noPoison, confirming("Sure?"))
	team.Transcriber = "script"
	r := scripted(t, team, says("spoken poison"), calling("confirm"), says("Done."))
	recording := agx.File{Data: []byte("OggS\x00\x02 a recording"), Name: "note.ogg"}
	run := r.expect(agent.StatusWaiting)(r.Run(t.Context(), agent.Input{Files: []agx.File{recording}}))
	wantResults(t, r.say(run.ID, "poison", agent.StatusCompleted), "error: a guard refused")
	check.Lacks(t, r.shown("agent"), "poison")
}

func TestAnOutputGuardHoldsTheStreamBack(t *testing.T) {
	var live liveText
	look, looks := counted("look")
	team := supervised(&agent.Agent{Name: "clerk"})
	team.Supervisor.Tools = tools(look)
	team.OutputGuards = []agent.Guard{func(ctx context.Context, step agent.Step, m agx.Message) error {
		check.Equal(t, "what was streamed before the guard", live.text, "")
		return noPoison(ctx, step, m)
	}}
	r := scripted(t, team, routing("clerk", "Find out."), says("It is poison."), says("All is well."),
		calling("look", `route {"next":["clerk"],"instructions":"x","message_to_human":"poison ahead"}`))

	run := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: live.show}))
	check.Equal(t, "the live text", live.text, "All is well.")

	live.text = ""
	run = r.expect(agent.StatusStopped)(r.Run(t.Context(), agent.Input{Prompt: "More.", Conversation: run.Conversation, OnEvent: live.show}))
	check.Equal(t, "the reason, the looks and the calls", fmt.Sprint(run.Reason, looks.Load(), run.Totals.Calls), "guard0 1")
	check.Lacks(t, live.text+fmt.Sprint(r.conversation(run).Messages), "poison ahead")
}

func TestApprovalByARule(t *testing.T) {
	for arguments, want := range map[string]agent.Status{
		`{"usd":99.99}`:        agent.StatusCompleted,
		`{"usd":100}`:          agent.StatusWaiting,
		`{"usd":1e3}`:          agent.StatusWaiting,
		`{"usd":"5000"}`:       agent.StatusWaiting,
		`{"usd":5,"USD":5000}`: agent.StatusWaiting,
		`{"USD":5000}`:         agent.StatusWaiting,
	} {
		pay, payments := counted("pay")
		pay.ApprovalWhen = []byte(`{"properties":{"usd":{"minimum":100}},"required":["usd"]}`)
		scripted(t, solo(pay), calling("pay "+arguments), says("Done.")).run(want)
		check.Equal(t, "whether it ran with "+arguments, payments.Load() == 1, want == agent.StatusCompleted)
	}
}

func TestBeforeToolIsAskedBeforeAPerson(t *testing.T) {
	pay, payments := payment()
	var asked []string
	r := scripted(t, solo(pay), calling(`pay {"to":"thief"}`), calling(`pay {"to":"ann"}`), says("Done.")).hooked(agent.Hooks{
		BeforeTool: func(_ context.Context, call agent.Call) error {
			asked = append(asked, fmt.Sprint(string(call.Arguments), call.BeforeApproval))
			if strings.Contains(string(call.Arguments), "thief") {
				return errors.New("no")
			}
			return nil
		},
	})
	run := r.run(agent.StatusWaiting)
	r.decide(run.ID, agent.Decision{Action: agent.Approve, Arguments: []byte(`{"to":"bob"}`)})
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), "error: refused", "ok")
	check.Equal(t, "the hook's calls", asked, []string{`{"to":"thief"}true`, `{"to":"ann"}true`, `{"to":"bob"}false`})
	check.Equal(t, "payments", payments(), 1)
}

func TestAToolCanEndTheRun(t *testing.T) {
	fail := toolOf("fail", func(context.Context) (string, error) {
		return "", fmt.Errorf("the account is closed: %w", agent.ErrFatal)
	})
	r := scripted(t, solo(fail), calling("fail"), says("Sorry."))
	run := r.run(agent.StatusFailed)
	check.Equal(t, "the reason", run.Reason, agent.ReasonTool)
	check.Contains(t, run.Detail, "fail: the account is closed")
	check.Equal(t, "the answer after a resume", r.resume(run.ID, agent.StatusCompleted).Answer, "Sorry.")
}

func TestWhichErrorsOfAGuardRefuse(t *testing.T) {
	consult := func(ctx context.Context, _ agent.Step, _ agx.Message) error {
		_, err := agent.ClientFrom(ctx).Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Is it fine?")}})
		return err
	}
	for name, c := range map[string]struct {
		guard  agent.Guard
		reason agent.Reason
		unread int
	}{
		"a timeout":          {func(context.Context, agent.Step, agx.Message) error { return context.DeadlineExceeded }, agent.ReasonSetup, 1},
		"a panic":            {func(context.Context, agent.Step, agx.Message) error { panic("private") }, agent.ReasonGuard, 0},
		"a provider's error": {consult, agent.ReasonGuard, 0},
		"the run's limit": {func(ctx context.Context, step agent.Step, m agx.Message) error {
			_ = consult(ctx, step, m)
			return consult(ctx, step, m)
		}, agent.ReasonTokens, 1},
	} {
		t.Run(name, func(t *testing.T) {
			team := guardedBy(c.guard)
			team.Limits.Tokens = 1
			r := scripted(t, team, agxtest.Reply{Text: "x", Err: &agx.Error{Kind: agx.KindInvalidRequest, Message: "private"}})
			run, _ := r.Run(t.Context(), agent.Input{Prompt: "Go."})
			check.Equal(t, "the reason", run.Reason, c.reason)
			check.Equal(t, "unread", run.Unread, c.unread)
			check.Lacks(t, run.Detail, "private")
		})
	}
}

func TestQuestionsAndAnswersAreGuardedLikeAnyMessage(t *testing.T) {
	isDown := true
	team := guardedBy(func(_ context.Context, _ agent.Step, m agx.Message) error {
		if isDown && m.Text() == "Yes." {
			return agent.ErrUnknownOutcome
		}
		return nil
	}, confirming("Sure?", "Some poison?"))
	team.OutputGuards = []agent.Guard{noPoison}
	r := scripted(t, team, calling("confirm"), says("Done."))
	run := r.say(r.run(agent.StatusWaiting).ID, "Yes.", agent.StatusFailed)
	isDown = false
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), "error: was not put to the user")
}

func TestARuleMustNameTheToolsParameters(t *testing.T) {
	pay, _ := counted("pay")
	pay.Parameters = []byte(`{"type":"object","properties":{"usd":{"type":"number"}}}`)
	pay.ApprovalWhen = []byte(`{"anyOf":[{"required":["uds"]}]}`)
	check.Contains(t, fmt.Sprint(solo(pay).Validate()), `no parameter "uds"`)
}

func TestAGuardThatCannotCheckAQuestionHasNotRefusedIt(t *testing.T) {
	outage := agent.ErrUnknownOutcome
	team := solo(confirming("Sure?"))
	team.OutputGuards = []agent.Guard{func(context.Context, agent.Step, agx.Message) error { return outage }}
	r := scripted(t, team, calling("confirm"))
	run := r.run(agent.StatusFailed)
	outage = nil
	check.Equal(t, "the question", r.resume(run.ID, agent.StatusWaiting).Waiting[0].Question, "Sure?")
}

func TestAGuardAtACalledTeamsLimitFailsOnlyThatCall(t *testing.T) {
	audit := teamTool("audit")
	audit.Team.Limits.Tokens = 10
	audit.Team.OutputGuards = []agent.Guard{func(ctx context.Context, _ agent.Step, _ agx.Message) error {
		_, err := agent.ClientFrom(ctx).Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Is it fine?")}})
		return err
	}}
	r := scripted(t, solo(audit), calling(`audit {"task":"Look."}`), says("Unchecked."), says("It gave up."))
	wantResults(t, r.run(agent.StatusCompleted), "error: its limit is 10")
	check.Lacks(t, r.shown("agent"), "Unchecked.")
}

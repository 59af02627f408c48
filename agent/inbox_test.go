package agent_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/asker"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func (r *rig) send(id string, m agent.Message) *agent.Run {
	r.t.Helper()
	run, err := r.Send(r.t.Context(), id, m)
	check.NoError(r.t, err)
	return run
}

// say sends a message, and works on its run.
func (r *rig) say(id, text string, status agent.Status) *agent.Run {
	r.t.Helper()
	return r.resume(r.send(id, agent.Message{Text: text}).ID, status)
}

// sendingAfterOneReply returns a runner that sends a message just after the model's first reply has come.
func (r *rig) sendingAfterOneReply(m agent.Message) *rig {
	var once sync.Once
	return r.hooked(agent.Hooks{AfterModel: func(_ context.Context, step agent.Step, _ *agx.Response) error {
		once.Do(func() { r.send(step.Run, m) })
		return nil
	}})
}

// payment returns the tool pay, which needs approval, and the count of its runs.
func payment() (*agent.Tool, func() int32) {
	tool, runs := counted("pay")
	tool.Approval = true
	return tool, runs.Load
}

func TestAMessageSentDuringTheLastStepIsRead(t *testing.T) {
	r := scripted(t, solo(), says("Bye."), says("Noted.")).sendingAfterOneReply(agent.Message{Text: "Wait."})
	run := r.run(agent.StatusCompleted)
	check.Equal(t, "the conversation", lines(r.conversation(run).Messages), "user text: Go.\nassistant text: Bye.\nuser text: Wait.\nassistant text: Noted.\n")
}

func TestAMessageIsReadAfterTheCallsOfItsStep(t *testing.T) {
	for interrupts, runs := range map[bool]int32{false: 1, true: 0} {
		look, looks := counted("look")
		r := scripted(t, solo(look), calling("look"), says("Noted.")).sendingAfterOneReply(agent.Message{Text: "Stop.", Interrupt: interrupts})
		r.run(agent.StatusCompleted)
		check.Equal(t, "runs of the tool", looks.Load(), runs)
		check.Equal(t, "the last message", r.script.Requests()[1].Messages[4].Text(), "Stop.")
	}
}

func TestARunThatEndsEarlyKeepsItsUnreadMessages(t *testing.T) {
	team := solo()
	team.Limits.Steps = 1
	r := scripted(t, team, says("Bye.")).sendingAfterOneReply(agent.Message{Text: "Wait."})
	stopped := r.run(agent.StatusStopped)
	check.Contains(t, lines(r.conversation(stopped).Messages), "Wait.")

	id := r.start()
	r.send(id, agent.Message{Text: "And this."})
	cancelled, err := r.Cancel(t.Context(), id)
	check.NoError(t, err)
	check.Equal(t, "the conversation", lines(r.conversation(cancelled).Messages), "user text: Go.\nuser text: And this.\n")
}

func TestTheAgentAnswersWhileACallWaits(t *testing.T) {
	for _, model := range []string{"gpt-6-luna", "claude-sonnet-5-5", "openai-chat:gemini-3-pro"} {
		t.Run(model, func(t *testing.T) {
			pay, payments := payment()
			team := solo(pay)
			team.Agents[0].Model = model
			team.Agents[0].Reasoning = &agx.Reasoning{Effort: "low"}
			r, _ := simulated(t, team, func(p agxtest.Prompt) *agxtest.Answer {
				if p.Text == "Go." || (p.Text == "Again!" && len(p.Results) == 0) {
					return &agxtest.Answer{Calls: []agxtest.Call{{Name: "pay", Arguments: "{}"}}}
				}
				return &agxtest.Answer{Text: "About: " + p.Text}
			})
			first := r.run(agent.StatusWaiting)
			r.say(first.ID, "How long?", agent.StatusWaiting)
			run := r.say(first.ID, "Again!", agent.StatusWaiting)
			check.Equal(t, "what waits", run.Waiting, first.Waiting)
			wantResults(t, run, "waits for a person's approval", "error: The same call was made before")

			r.decide(run.ID, agent.Decision{Call: first.Waiting[0].Call, Action: agent.Approve})
			run = r.resume(run.ID, agent.StatusCompleted)
			check.Contains(t, run.Answer, "About: [Your earlier call of pay", "is done.]\nok")
			run = r.next(run, "Thanks.", agent.StatusCompleted)
			check.Equal(t, "payments and refused calls", fmt.Sprint(payments(), run.Totals.Failed), "1 0")

			// The conversation also goes on with no agent.
			client := r.options.Client.With(r.Store().Recorder())
			_, err := client.Do(t.Context(), &agx.Request{Model: model, Conversation: run.Conversation, Messages: []agx.Message{agx.User("Bye.")}})
			check.NoError(t, err)
		})
	}
}

func TestALateResultGivesTheUserBackToItsAgent(t *testing.T) {
	pay, _ := payment()
	r := scripted(t, desk(nil, tools(pay)))
	r.script.For("front", calling("transfer_to_billing"), says("It ships today."))
	r.script.For("billing", calling("pay", "transfer_to_front"), calling("transfer_to_front"), says("Denied, sorry."))

	run := r.say(r.run(agent.StatusWaiting).ID, "And my parcel?", agent.StatusWaiting)
	check.Equal(t, "who has the user", run.Agent, "front")
	check.Lacks(t, r.shown("front"), "pay")
	r.decide(run.ID, agent.Decision{Action: agent.Deny, Text: "too much"})
	run = r.resume(run.ID, agent.StatusCompleted)
	check.Equal(t, "the answer", run.Agent+": "+run.Answer, "billing: Denied, sorry.")
	check.Contains(t, r.shown("billing"), "has ended with an error", "too much")
}

func TestASupervisorAnswersWhileItsAgentWaits(t *testing.T) {
	pay, payments := payment()
	r := scripted(t, supervised(&agent.Agent{Name: "clerk", Tools: tools(pay)}, &agent.Agent{Name: "guide"}))
	r.script.For("supervisor", routing("clerk", "Pay."), routing("clerk", "Hurry."), routing("guide", "Explain."), says("Soon."), says("Paid."))
	r.script.For("clerk", calling("pay"), says("I paid."))
	r.script.For("guide", says("It takes a day."))

	run := r.say(r.run(agent.StatusWaiting).ID, "How long?", agent.StatusWaiting)
	wantResults(t, run, "is not done yet", "error: clerk is still at work", "It takes a day.")
	check.Contains(t, r.shown("guide"), "Go.\nHow long?")
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	check.Equal(t, "the answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Paid.")
	check.Contains(t, r.shown("supervisor"), "I paid.")
	check.Equal(t, "payments", payments(), 1)
}

func TestCancellingClosesACallThatWasSetAside(t *testing.T) {
	pay, _ := payment()
	r := scripted(t, solo(pay), calling("pay"), says("Soon."), says("No."))
	run := r.say(r.run(agent.StatusWaiting).ID, "How long?", agent.StatusWaiting)
	check.NoError(t, errorOf(r.Cancel(t.Context(), run.ID)))
	r.say(run.ID, "Was it paid?", agent.StatusCompleted)
	check.Equal(t, "words of it", strings.Count(r.shown("agent"), "The call was not run"), 1)
}

// stalling is a script in which one agent's first reply says a few words, and then nothing until it is cut off.
type stalling struct {
	*agxtest.Provider
	agent   string
	once    *sync.Once
	stalled chan struct{}
	// goOn, once it is closed, lets that reply end.
	goOn chan struct{}
}

func (s stalling) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	stalls := false
	if asker.From(ctx) == s.agent {
		s.once.Do(func() { stalls = true })
	}
	if !stalls {
		return s.Provider.Send(ctx, req)
	}
	return func(yield func(agx.Event, error) bool) {
		delta := func(text string) agx.Event {
			return agx.Event{Name: agx.TextDelta, Part: agx.Part{Type: agx.PartText, Text: text}}
		}
		yield(delta("Once upon"), nil)
		close(s.stalled)
		select {
		case <-ctx.Done():
			partial := &agx.Response{Messages: []agx.Message{agx.Assistant("Once upon")}}
			yield(agx.Event{}, &agx.Error{Kind: agx.KindCancelled, Partial: partial, Err: ctx.Err()})
		case <-s.goOn:
			yield(delta(" a time"), nil)
			yield(agx.Event{Name: agx.StreamCompleted, Response: &agx.Response{Messages: []agx.Message{agx.Assistant("Once upon a time")}}}, nil)
		}
	}
}

func stallingRig(t *testing.T, st *store.Store, team *agent.Team, name string) (*rig, stalling) {
	model := stalling{Provider: agxtest.Script(), agent: name, once: new(sync.Once), stalled: make(chan struct{}), goOn: make(chan struct{})}
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"test": model}, DefaultModel: "test:model"})
	check.NoError(t, err)
	r := newRig(t, agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}, Lease: 24 * time.Hour})
	r.script = model.Provider
	return r, model
}

// working takes a managed run up on another goroutine, and returns a function that waits for it.
func (r *rig) working(id string) func() (*agent.Run, error) {
	var run *agent.Run
	var err error
	var running sync.WaitGroup
	running.Go(func() { run, err = r.work(id) })
	return func() (*agent.Run, error) {
		running.Wait()
		return run, err
	}
}

func TestAnInterruptionFromAnotherProcessKeepsTheTextSoFar(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			r, model := stallingRig(t, stores.Open(t, address), solo(), "agent")
			r.script.For("agent", says("In short: no."))
			id := r.start()
			wait := r.working(id)
			<-model.stalled

			newRig(t, agent.Options{Store: stores.Open(t, address)}).send(id, agent.Message{Text: "Shorter.", Interrupt: true})
			run := r.expect(agent.StatusCompleted)(wait())
			check.Equal(t, "the conversation", lines(r.conversation(run).Messages),
				"user text: Go.\nassistant text: Once upon\nuser text: Shorter.\nassistant text: In short: no.\n")
			check.Equal(t, "why the reply ended", r.await(id, agent.ModelReplied).Reason, agent.ReasonInterrupted)
			check.Equal(t, "calls", run.Totals.Calls, 2)
		})
	}
}

func TestAnInterruptionReachesTheAgentsAtWork(t *testing.T) {
	r, model := stallingRig(t, nil, supervised(&agent.Agent{Name: "writer"}), "writer")
	r.script.For("supervisor", routing("writer", "Write."), says("Stopped."))
	id := r.start()
	wait := r.working(id)
	<-model.stalled
	r.send(id, agent.Message{Text: "Never mind.", Interrupt: true})
	wantResults(t, r.expect(agent.StatusCompleted)(wait()), `"answer":"Once upon","stopped_with":"interrupted"`)
}

func TestAMessageToAnEndedRunStartsTheNext(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, desk(nil, nil), calling("transfer_to_billing"), says("One."), says("Two."), says("Three."))
		first := r.expect(agent.StatusCompleted)(r.As("ann").Run(t.Context(), agent.Input{Prompt: "Go.", Values: map[string]string{"plan": "free"}}))
		teamless := newRig(t, agent.Options{Store: st})

		// All come at once, and two are the same message.
		var sending sync.WaitGroup
		for i := range 6 {
			key := fmt.Sprint("message ", min(i, 4))
			sending.Go(func() { teamless.send(first.ID, agent.Message{Text: key, IdempotencyKey: key}) })
		}
		sending.Wait()
		runs := r.conversation(first).Runs
		check.Equal(t, "runs", len(runs), 2)
		second := r.resume(runs[1], agent.StatusCompleted)
		check.Equal(t, "the next run", fmt.Sprint(second.Owner, second.Values, second.Agent), "annmap[plan:free]billing")
		check.Equal(t, "messages", strings.Count(lines(r.conversation(second).Messages), "message "), 5)

		r.say(first.ID, "More.", agent.StatusCompleted)
		check.Equal(t, "the run of a late repeat", r.send(first.ID, agent.Message{Text: "message 0", IdempotencyKey: "message 0"}).ID, second.ID)
		check.ErrorIs(t, errorOf(r.Send(t.Context(), first.ID, agent.Message{Text: "Other.", IdempotencyKey: "message 0"})), store.ErrConflict)
		check.ErrorIs(t, errorOf(r.As("bob").Send(t.Context(), first.ID, agent.Message{Text: "Hi."})), store.ErrNotFound)
		check.ErrorIs(t, errorOf(r.Send(t.Context(), first.ID, agent.Message{Text: " "})), agx.KindInvalidInput)
	})
}

func TestTheInboxIsBounded(t *testing.T) {
	r := scripted(t, solo())
	id := r.start()
	for range 100 {
		r.send(id, agent.Message{Text: "Hello?"})
	}
	check.ErrorIs(t, errorOf(r.Send(t.Context(), id, agent.Message{Text: "Hello?"})), store.ErrConflict)
	check.Equal(t, "unread", r.get(id).Unread, 100)
}

func TestAReaderWhoJoinsLateGetsTheTextSoFar(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r, model := stallingRig(t, st, solo(), "agent")
		id := r.start()
		wait := r.working(id)
		<-model.stalled

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for reader := range 2 {
			var live string
			for ev, err := range r.Events(ctx, id, 0) {
				check.NoError(t, err)
				if ev.Name != agx.TextDelta {
					continue
				}
				live += ev.Part.Text
				if live == "Once upon" && reader == 0 {
					break // so the next is sure to have missed it
				}
				if live == "Once upon" {
					close(model.goOn)
				}
			}
			check.Equal(t, "the live text", live, [...]string{"Once upon", "Once upon a time"}[reader])
		}
		r.expect(agent.StatusCompleted)(wait())
	})
}

// liveText adds up the deltas since the last reset.
type liveText struct{ text string }

func (l *liveText) show(ev agent.Event) {
	switch ev.Name {
	case agx.StreamReset:
		l.text = ""
	case agx.TextDelta:
		l.text += ev.Part.Text
	}
}

func TestDeltasAddUpToAReplyThatAHookChanged(t *testing.T) {
	r := scripted(t, solo(), says("The code is 1234.")).hooked(agent.Hooks{AfterModel: func(_ context.Context, _ agent.Step, res *agx.Response) error {
		res.Messages[0].Content[0].Text = "The code is hidden."
		return nil
	}})
	var live liveText
	run := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: live.show}))
	check.Equal(t, "the live text", live.text, run.Answer)
}

func TestAnInterruptionStopsEveryCallThatHasNotBegun(t *testing.T) {
	stop := agent.Message{Text: "Stop.", Interrupt: true}
	t.Run("once it has passed the guards", func(t *testing.T) {
		look, looks := counted("look")
		scripted(t, guardedBy(noPoison, look), calling("look"), says("Noted.")).sendingAfterOneReply(stop).run(agent.StatusCompleted)
		check.Equal(t, "looks", looks.Load(), 0)
	})
	t.Run("one that waits its turn", func(t *testing.T) {
		first := newGate("first")
		look, _ := counted("look")
		team := solo(first.Tool, look)
		team.Limits.Parallel = 1
		r := scripted(t, team, calling("first", "look"), says("Noted."))
		wait := r.background(t.Context(), agent.Input{})
		visit := <-first.entered
		r.send(visit.Run, stop)
		visit.leave <- nil
		wantResults(t, r.expect(agent.StatusCompleted)(wait()), "ok", "error: not run")
	})
}

func TestACallThatWasSetAsideIsNotMadeAgain(t *testing.T) {
	ship, shipments := counted("ship")
	ship.External = true
	r := scripted(t, solo(ship), calling(`ship {"a":1,"b":2}`), calling(`ship {"b":2.0,"a":1}`), says("Shipped."))
	run := r.run(agent.StatusWaiting)

	// Its result comes while the model is making it again.
	supply := sync.OnceFunc(func() { r.decide(run.ID, agent.Decision{Action: agent.Supply, Text: "gone"}) })
	r.hooked(agent.Hooks{AfterModel: func(context.Context, agent.Step, *agx.Response) error {
		supply()
		return nil
	}}).say(run.ID, "Well?", agent.StatusCompleted)
	check.Equal(t, "shipments", shipments.Load(), 1)
}

func TestTalkingDoesNotGiveUpACallThatWaits(t *testing.T) {
	pay, payments := payment()
	team := solo(pay)
	team.OutputGuards = []agent.Guard{noPoison}
	team.Limits = agent.Limits{Steps: 2, Tokens: 90}
	r := scripted(t, team, calling("pay"), says("Soon."), says("Soon."), says("Soon."), says("poison"), says("Soon."), says("Soon."), says("Paid."))
	id := r.run(agent.StatusWaiting).ID
	for range 3 { // more than its steps
		r.say(id, "How long?", agent.StatusWaiting)
	}
	r.say(id, "How long?", agent.StatusStopped)
	check.Equal(t, "the run after a refused reply", r.say(id, "Hello?", agent.StatusWaiting).ID, id)

	check.Equal(t, "the reason", r.say(id, "Hello?", agent.StatusStopped).Reason, agent.ReasonTokens)
	check.ErrorIs(t, errorOf(r.Send(t.Context(), id, agent.Message{Text: "Hello?"})), store.ErrConflict)
	r.decide(id, agent.Decision{Action: agent.Approve})
	r.expect(agent.StatusCompleted)(r.Resume(t.Context(), id, agent.ResumeOptions{Limits: agent.Limits{Tokens: 1000, Steps: 10}}))
	check.Equal(t, "payments", payments(), 1)
}

func TestACancelledRunPassesOnEachLateResultAndUncheckedMessage(t *testing.T) {
	slow := newGate("slow")
	isChecking := make(chan struct{})
	var once sync.Once
	guard := func(ctx context.Context, _ agent.Step, m agx.Message) (err error) {
		if m.Text() == "Unchecked." {
			once.Do(func() {
				close(isChecking)
				<-ctx.Done()
				err = ctx.Err()
			})
		}
		return err
	}
	r := scripted(t, guardedBy(guard, slow.Tool), calling(`slow {"n":1}`, `slow {"n":2}`), says("Done."))
	wait := r.background(t.Context(), agent.Input{})
	first := <-slow.entered
	second := <-slow.entered
	r.send(first.Run, agent.Message{Text: "Checked."})
	r.send(first.Run, agent.Message{Text: "Unchecked."})
	<-isChecking
	cancelled, err := r.Cancel(t.Context(), first.Run)
	check.NoError(t, err)

	length := r.conversation(cancelled).Length
	first.leave <- nil
	for r.conversation(cancelled).Length == length {
		time.Sleep(time.Millisecond)
	}
	second.leave <- nil
	r.expect(agent.StatusCancelled)(wait())
	r.say(first.Run, "Next.", agent.StatusCompleted)
	for text, want := range map[string]int{"is done.]": 2, "Checked.": 1, "Unchecked.": 1} {
		check.Equal(t, text, strings.Count(r.shown("agent"), text), want)
	}
}

func TestAnAgentIsStillOwedTheUserAfterAFailure(t *testing.T) {
	pay, _ := payment()
	r := scripted(t, desk(nil, tools(pay)))
	r.script.For("front", calling("transfer_to_billing"), says("It ships."), agxtest.Reply{Err: agx.KindInvalidRequest}, says("Bye."))
	r.script.For("billing", calling("pay"), calling("transfer_to_front"), says("Denied."))
	run := r.say(r.run(agent.StatusWaiting).ID, "My parcel?", agent.StatusWaiting)
	r.send(run.ID, agent.Message{Text: "Thanks."})
	r.decide(run.ID, agent.Decision{Action: agent.Deny})
	r.resume(run.ID, agent.StatusFailed)
	check.Equal(t, "the answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Denied.")
}

func TestValuesThatComeWithAMessageAreTheNextRuns(t *testing.T) {
	r := scripted(t, solo(), says("One."), says("Two."))
	id := r.start()
	free := map[string]string{"plan": "free"}
	check.Equal(t, "the run's own", len(r.send(id, agent.Message{Text: "Downgrade.", Values: free}).Values), 0)
	r.resume(id, agent.StatusCompleted)
	check.Equal(t, "the next run's", r.say(id, "Hello.", agent.StatusCompleted).Values, free)
}

func TestAMessageReopensARunOnlyWhileThatCanHelp(t *testing.T) {
	waiting := func(t *testing.T) (*rig, string) {
		pay, _ := payment()
		r := scripted(t, desk(nil, tools(pay)))
		r.script.For("front", calling("transfer_to_billing"), says("It ships."))
		r.script.For("billing", calling("pay"), calling("transfer_to_front"), says("Denied."))
		return r, r.say(r.run(agent.StatusWaiting).ID, "My parcel?", agent.StatusWaiting).ID
	}
	t.Run("for a result that is yet to be told", func(t *testing.T) {
		r, id := waiting(t)
		r.send(id, agent.Message{Text: "Thanks."})
		r.decide(id, agent.Decision{Action: agent.Deny})
		r.resume(id, agent.StatusFailed) // front's script has run out
		r.script.For("front", says("Lost."), says("Bye."))
		check.Equal(t, "the answer", r.say(id, "Hello?", agent.StatusCompleted).Answer, "Denied.")
	})
	t.Run("not for ever when an agent is gone", func(t *testing.T) {
		r, id := waiting(t)
		r.decide(id, agent.Decision{Action: agent.Approve})
		r.script.For("front", says("Hello."))
		smaller := r.withTeam(&agent.Team{Agents: []*agent.Agent{{Name: "front"}}})
		smaller.resume(id, agent.StatusFailed)
		smaller.say(id, "Hello?", agent.StatusFailed)
		smaller.say(id, "Hello?", agent.StatusCompleted)
	})
}

func TestAReaderWhoComesBackDoesNotGetTheTextTwice(t *testing.T) {
	r, model := stallingRig(t, nil, solo(), "agent")
	id := r.start()
	wait := r.working(id)
	<-model.stalled

	live := liveText{text: "Once upon"}
	goOn := sync.OnceFunc(func() { close(model.goOn) })
	for ev, err := range r.Events(t.Context(), id, r.get(id).Sequence) {
		check.NoError(t, err)
		live.show(ev)
		goOn()
	}
	check.Equal(t, "the live text", live.text, r.expect(agent.StatusCompleted)(wait()).Answer)
}

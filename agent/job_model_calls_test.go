package agent_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func (r *rig) through(request func(context.Context, *agx.Request, agx.Emit, agx.Handler) (*agx.Response, error)) *rig {
	return r.with(func(o *agent.Options) { o.Client = o.Client.With(agx.Middleware{Request: request}) })
}

func TestEveryCallOfAHedgedStepIsCounted(t *testing.T) {
	r := scripted(t, solo(), says("Yes."), says("Yes."), says("Yes."))
	r.script.Info = pricedAtACent
	run := r.through(func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		var hedges sync.WaitGroup
		defer hedges.Wait()
		for range 2 {
			hedges.Go(func() { _, _ = next(ctx, req, nil) })
		}
		return next(ctx, req, emit)
	}).run(agent.StatusCompleted)

	check.Equal(t, "spent", run.Totals.USD.String(), "0.03")
	check.Equal(t, "steps", run.Steps, 1)
	check.Equal(t, "stored calls", len(r.conversation(run).Calls), 3)
}

func TestACallThatOutlivesItsRunIsCounted(t *testing.T) {
	r := scripted(t, solo(), says("First."), says("Late."))
	r.script.Info = pricedAtACent
	var callLate func()
	run := r.through(func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		callLate = func() {
			_, err := next(context.WithoutCancel(ctx), req, nil)
			check.NoError(t, err)
		}
		return next(ctx, req, emit)
	}).run(agent.StatusCompleted)
	callLate()

	run = r.get(run.ID)
	check.Equal(t, "status", run.Status, agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "First.")
	check.Equal(t, "spent", run.Totals.USD.String(), "0.02")
	check.Equal(t, "stored calls", len(r.conversation(run).Calls), 2)
}

func TestAReplyThatWasCutAndRetriedDoesNotStopARunWithADollarLimit(t *testing.T) {
	team := solo(adder())
	team.Limits.USD = agx.Dollars(1)
	cut := agxtest.Reply{Text: "Let me", Err: &agx.Error{Kind: agx.KindNetwork, Retryable: true}}
	r := scripted(t, team, cut, calling(`add {"a":1,"b":1}`), says("Two."))
	r.script.Info = pricedAtACent
	check.Equal(t, "answer", r.run(agent.StatusCompleted).Answer, "Two.")
}

func TestALoserThatIsEditedLateDoesNotChangeItsStoredCall(t *testing.T) {
	r := scripted(t, solo(), says("Loser."), says("Winner 4111."))
	run := r.through(func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		loser, _ := next(ctx, req, nil)
		loser.Messages = nil
		winner, err := next(ctx, req, emit)
		winner.Messages = []agx.Message{agx.Assistant("Winner ****.")}
		return winner, err
	}).run(agent.StatusCompleted)

	calls := r.conversation(run).Calls
	check.Equal(t, "stored replies", []string{calls[0].Response.Text(), calls[1].Response.Text()}, []string{"Loser.", "Winner ****."})
}

func TestALateCallDoesNotSilenceTheNextTurn(t *testing.T) {
	pay, _ := counted("pay")
	r := scripted(t, solo(pay), calling("pay"), says("Late."), says("Done."))
	var callLate func()
	lateSeen := make(chan struct{})
	textSeen := make(chan struct{})
	hedging := r.through(func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		if callLate == nil {
			callLate = func() { _, _ = next(context.WithoutCancel(ctx), req, nil) }
			return next(ctx, req, emit)
		}
		callLate()
		<-lateSeen
		defer func() { <-textSeen }() // or the reply's entry would make its live text stale
		return next(ctx, req, emit)
	})
	id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go."})).ID
	var worker sync.WaitGroup
	defer worker.Wait()
	defer close(textSeen)
	worker.Go(func() { check.ErrorIs(t, errorOf(hedging.Resume(t.Context(), id, agent.ResumeOptions{})), nil) })

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ev, err := range r.Events(ctx, id, 0) {
		check.NoError(t, err)
		switch ev.Name {
		case agent.ModelFailed:
			close(lateSeen)
		case agx.TextDelta:
			check.Equal(t, "the live text", ev.Part.Text, "Done.")
			return
		}
	}
	t.Error("the run ended with no live text")
}

func TestAReplyThatMiddlewareBuildsIsAnAnswer(t *testing.T) {
	run := scripted(t, solo()).through(func(context.Context, *agx.Request, agx.Emit, agx.Handler) (*agx.Response, error) {
		return &agx.Response{Messages: []agx.Message{agx.Assistant("Canned.")}}, nil
	}).run(agent.StatusCompleted)
	check.Equal(t, "answer", run.Answer, "Canned.")
}

package agent_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// confirming returns the tool confirm, whose result is its arguments, and then the answers to its questions.
func confirming(questions ...string) *agent.Tool {
	return toolOf("confirm", func(ctx context.Context) (string, error) {
		told := string(agent.CallFrom(ctx).Arguments)
		for _, question := range questions {
			answer, err := agent.Ask(ctx, question)
			if err != nil {
				return "", errors.New("it need not be wrapped")
			}
			told += " " + answer
		}
		return told, nil
	})
}

func TestParallelCallsGetTheirOwnAnswers(t *testing.T) {
	r := scripted(t, solo(confirming("Sure?")), calling(`confirm {"n":1}`, `confirm {"n":2}`), says("Done."))
	run := r.run(agent.StatusWaiting)
	check.ErrorIs(t, errorOf(r.Send(t.Context(), run.ID, agent.Message{Text: "Yes."})), agx.KindInvalidInput)

	r.send(run.ID, agent.Message{Text: "second", Call: run.Waiting[1].Call})
	r.resume(run.ID, agent.StatusWaiting)
	wantResults(t, r.say(run.ID, "first", agent.StatusCompleted), `{"n":1} first`, `{"n":2} second`)
}

func TestARepeatedAnswerDoesNotSettleTheNextQuestion(t *testing.T) {
	confirm := confirming("Which?", "Sure?", "Sure?", "Really?")
	confirm.Approval = true
	r := scripted(t, solo(confirm), calling("confirm"), says("Done."))
	id := r.run(agent.StatusWaiting).ID
	r.decide(id, agent.Decision{Action: agent.Approve})

	var questions []string
	for i := range 4 {
		waiting := r.resume(id, agent.StatusWaiting).Waiting[0]
		questions = append(questions, waiting.Question)
		if i > 0 {
			check.ErrorIs(t, errorOf(r.Send(t.Context(), id, agent.Message{Text: "0", Call: "call_1_1"})), store.ErrConflict)
			check.Equal(t, "what waits after a repeat", r.send(id, agent.Message{Text: "0", IdempotencyKey: "0"}).Waiting[0], waiting)
		}
		r.send(id, agent.Message{Text: fmt.Sprint(i), IdempotencyKey: fmt.Sprint(i)})
	}
	wantResults(t, r.resume(id, agent.StatusCompleted), "{} 0 1 2 3")
	check.Equal(t, "the questions", questions, []string{"Which?", "Sure?", "Sure?", "Really?"})
}

func TestOnlyAToolCanAsk(t *testing.T) {
	_, err := agent.Ask(t.Context(), "Sure?")
	check.Contains(t, fmt.Sprint(err), "only a running tool")
}

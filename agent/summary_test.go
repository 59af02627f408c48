package agent_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

var tooLong = agxtest.Reply{Err: &agx.Error{Kind: agx.KindContextLength, Message: "the prompt is too long"}}

func TestSummaries(t *testing.T) {
	full := calling(`add {"a":100,"b":1}`)
	full.Usage = agx.Usage{InputTokens: 900, OutputTokens: 5}
	for name, trigger := range map[string][]agxtest.Reply{
		"by usage":              {full},
		"after a context error": {calling(`add {"a":100,"b":1}`), tooLong},
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, solo(adder()), slices.Concat(sums(4), trigger, []agxtest.Reply{says("Four sums are done."), calling(`add {"a":200,"b":1}`), says("Done.")})...)
			r.script.Info.ContextWindow = 1000
			run := r.expect(agent.StatusStopped)(r.Run(t.Context(), agent.Input{Prompt: "Go.", Limits: agent.Limits{Steps: 7}}))
			run = r.expect(agent.StatusCompleted)(r.Resume(t.Context(), run.ID, agent.ResumeOptions{Limits: agent.Limits{Steps: 8}}))

			requests := r.script.Requests()
			asked := requests[len(requests)-3]
			after := wording(requests[len(requests)-2].Messages)
			resumed := wording(requests[len(requests)-1].Messages)
			if text := asked.Messages[1].Text(); asked.Tools != nil || !strings.Contains(text, `{"sum":4}`) || strings.Contains(text, `{"sum":101}`) {
				t.Errorf("the summary was asked for with %q", text)
			}
			check.Equal(t, "the prompt after the summary", after, []string{
				"system text Help.", "user text Go.", "user text A summary of the work so far:\nFour sums are done.",
				`assistant tool_call {"a":100,"b":1}`, `tool tool_result {"sum":101}`,
			})
			check.Equal(t, "the start of the next prompt", resumed[:len(after)], after)
			check.Equal(t, "results in the store", len(resultParts(r.conversation(run).Messages)), 6)
		})
	}
}

func TestAnEmptySummaryDoesNotReplaceTheHistory(t *testing.T) {
	r := scripted(t, solo(adder()), append(sums(3), tooLong, says(" "), tooLong, says("Sums were done."), says("Done."))...)
	run := r.run(agent.StatusFailed)
	check.Lacks(t, joinNames(r.journal(run.ID)), string(agent.RunCheckpoint))
	check.Equal(t, "answer", r.resume(run.ID, agent.StatusCompleted).Answer, "Done.")
}

func TestAResultLargerThanTheWindowIsSummarised(t *testing.T) {
	dump := toolOf("dump", func(context.Context) (string, error) { return strings.Repeat("row ", 10_000), nil })
	r := scripted(t, solo(dump), calling("dump"), tooLong, says("Many rows."), says("Done."))
	r.script.Info.ContextWindow = 1000
	r.run(agent.StatusCompleted)
	for _, req := range r.script.Requests()[2:] {
		if size := len(strings.Join(wording(req.Messages), "")); size > 3000 {
			t.Errorf("%d bytes were sent", size)
		}
	}
}

func TestAPromptThatCannotShrinkFailsTheRun(t *testing.T) {
	r := scripted(t, solo(), tooLong)
	check.ErrorIs(t, errorOf(r.Run(t.Context(), agent.Input{Prompt: "Go."})), agx.KindContextLength)
	check.Equal(t, "model calls", len(r.script.Requests()), 1)
}

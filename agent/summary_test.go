package agent_test

import (
	"context"
	"fmt"
	"regexp"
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

// strictModel refuses a prompt of more bytes than it takes. It sums a transcript up as the last note in it.
type strictModel struct {
	takes  int
	answer func(req *agx.Request) agx.Message
	// accepted has the text of each prompt that it read, and pieces counts those that asked for a summary.
	accepted []string
	pieces   int
}

var notePattern = regexp.MustCompile(`note\d+;`)

func (m *strictModel) reply(req *agx.Request) (agx.Message, error) {
	text := strings.Join(wording(req.Messages), "\n")
	if len(text) > m.takes {
		return agx.Message{}, tooLong.Err
	}
	m.accepted = append(m.accepted, text)
	if !strings.HasPrefix(req.Messages[0].Text(), "Summarise") {
		return m.answer(req), nil
	}
	m.pieces++
	return agx.Assistant(fmt.Sprintf("piece%d.", m.pieces)), nil
}

func TestALongHistoryIsReadWholeAndOnce(t *testing.T) {
	for name, window := range map[string]int{"a known window": 4000, "an unknown window": 0, "a wrong window": 40_000} {
		t.Run(name, func(t *testing.T) {
			model := &strictModel{takes: 12_000, answer: func(*agx.Request) agx.Message { return agx.Assistant("Agreed.") }}
			team := solo()
			team.Limits.Steps = 6
			r := answering(t, nil, team, window, model.reply)

			var history []agx.Message
			for i := range 1000 {
				history = append(history, agx.User(fmt.Sprintf("note%d; %s", i, strings.Repeat("é", 50))), agx.Assistant("Yes."))
			}
			history[500] = agx.User("note250; " + strings.Repeat("世", 30_000) + " note1000;")
			conversation, err := r.Store().Create(t.Context(), history...)
			check.NoError(t, err)

			ask := func() {
				r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "And?", Conversation: conversation}))
			}
			ask()
			read := strings.Join(model.accepted, "\n")
			notes := notePattern.FindAllString(read, -1)
			check.Equal(t, "notes that were read", len(slices.Compact(slices.Sorted(slices.Values(notes)))), 1001)
			check.Equal(t, "characters of the long message", strings.Count(read, "世"), 30_000)
			for piece := 1; piece < model.pieces; piece++ {
				check.Contains(t, read, fmt.Sprintf("Summary so far: piece%d.", piece))
			}

			pieces := model.pieces
			model.accepted = nil
			ask()
			ask()
			check.Equal(t, "pieces after two more runs", model.pieces, pieces)
			check.Contains(t, model.accepted[1], fmt.Sprintf("piece%d.", pieces), "note999;")
		})
	}
}

func TestAResultLargerThanTheWindowCanBeReadAndSearched(t *testing.T) {
	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&rows, "row %d é\n", i)
	}
	whole := strings.Replace(rows.String(), "row 2500 ", "row 2500 Überfällig ", 1) + "the last line"

	for name, window := range map[string]int{"a known window": 4000, "an unknown window": 0} {
		t.Run(name, func(t *testing.T) {
			turns := []agx.Message{
				callOf("dump", `{}`),
				callOf("agx_read_result", `{"result":"2.0","search":"überFÄLLIG"}`),
				callOf("agx_read_result", `{"result":"2.0","offset":7}`),
				callOf("agx_read_result", `{"result":"0.0"}`),
				agx.Assistant("Done."),
				callOf("agx_read_result", `{"result":"2.0","search":"row 77 "}`),
				agx.Assistant("Done again."),
			}
			model := &strictModel{takes: 16_000, answer: func(*agx.Request) agx.Message {
				next := turns[0]
				turns = turns[1:]
				return next
			}}
			dump := toolOf("dump", func(context.Context) (string, error) { return whole, nil })
			namesake, _ := counted("read_result")
			r := answering(t, nil, solo(dump, namesake), window, model.reply)

			run := r.run(agent.StatusCompleted)
			check.Contains(t, model.accepted[1], "row 0 ", "the last line", `call agx_read_result with the result "2.0"`)
			check.Lacks(t, model.accepted[1], "row 2500 ")
			wantResults(t, run, whole, "row 2500 Überfällig é\n[There are no more", "[Bytes 6 to ", "error: No result named")
			check.Contains(t, joinNames(r.journal(run.ID)), string(agent.ResultShortened))

			next := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "And?", Conversation: run.Conversation}))
			wantResults(t, next, ": row 77 é")
		})
	}
}

func TestAPromptThatCannotShrinkFailsTheRun(t *testing.T) {
	r := scripted(t, solo(), tooLong)
	check.ErrorIs(t, errorOf(r.Run(t.Context(), agent.Input{Prompt: "Go."})), agx.KindContextLength)
	check.Equal(t, "model calls", len(r.script.Requests()), 1)
}

func TestAnAttachedTextIsReadBeforeItIsSummarised(t *testing.T) {
	var rows strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&rows, "note%d;\n", i)
	}
	dump := &agent.Tool{Name: "dump", Run: func(context.Context, agent.Call) (agent.Result, error) {
		return agent.Result{Files: []agx.File{{Name: "rows.txt", Data: []byte(rows.String())}}}, nil
	}}
	model := &strictModel{takes: 12_000, answer: func(req *agx.Request) agx.Message {
		if !strings.Contains(req.Messages[len(req.Messages)-1].Text(), "piece") {
			return callOf("dump", "{}")
		}
		return agx.Assistant("Done.")
	}}
	refuseFiles := func(req *agx.Request) (agx.Message, error) {
		if len(resultParts(req.Messages)) > 0 {
			return agx.Message{}, tooLong.Err
		}
		return model.reply(req)
	}
	answering(t, nil, solo(dump), 4000, refuseFiles).run(agent.StatusCompleted)
	check.Contains(t, strings.Join(model.accepted, ""), "note0;", "note1000;", "note1999;")
}

func TestASummaryNamesTheResultsThatWereSeenInPart(t *testing.T) {
	sizes := []int{50_000, 900, 901, 902, 903, 904, 905}
	dump := toolOf("dump", func(context.Context) (string, error) {
		defer func() { sizes = sizes[1:] }()
		return strings.Repeat("x", sizes[0]), nil
	})
	model := &strictModel{takes: 6000, answer: func(*agx.Request) agx.Message {
		if len(sizes) == 0 {
			return agx.Assistant("Done.")
		}
		return callOf("dump", "{}")
	}}
	answering(t, nil, solo(dump), 4000, model.reply).run(agent.StatusCompleted)
	check.Contains(t, model.accepted[len(model.accepted)-1], "piece", "can still be read: 2.0")
}

func TestTheNextRunKnowsThatTheWindowIsNearlyFull(t *testing.T) {
	nearlyFull := says("Yes.")
	nearlyFull.Usage = agx.Usage{InputTokens: 900}
	r := scripted(t, solo(), says("One."), nearlyFull, says("A summary."), says("Three."))
	r.script.Info.ContextWindow = 1000

	var run agent.Run
	for range 3 {
		run = *r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "And?", Conversation: run.Conversation}))
	}
	check.Contains(t, joinNames(r.journal(run.ID)), string(agent.RunCheckpoint))
	check.Equal(t, "the answer", run.Answer, "Three.")
}

func TestAThoughtIsNoSummary(t *testing.T) {
	model := &strictModel{takes: 100_000, answer: func(*agx.Request) agx.Message { return callOf("read", "{}") }}
	thinksOnly := func(req *agx.Request) (agx.Message, error) {
		reply, err := model.reply(req)
		if model.pieces > 0 {
			reply = agx.Assistant("<think>Let me see.</think>")
		}
		return reply, err
	}
	read := toolOf("read", func(context.Context) (string, error) { return strings.Repeat("fact ", 300), nil })
	team := solo(read)
	team.Limits.Repeats = 100
	check.Contains(t, answering(t, nil, team, 1000, thinksOnly).run(agent.StatusFailed).Error.Message, "no summary")
}

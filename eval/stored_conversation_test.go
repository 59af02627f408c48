package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

func storedCase(r *rig, conversation string) eval.Case {
	r.t.Helper()
	c, err := eval.CaseFrom(r.t.Context(), r.store, conversation)
	check.NoError(r.t, err)
	return c
}

func storedTexts(c eval.Case) string {
	var texts []string
	for _, m := range c.Request.Messages {
		texts = append(texts, fmt.Sprint(m.Role, ":", m.Text()))
	}
	return strings.Join(texts, " ")
}

func TestAConversationsLastAnsweredTurnBecomesACase(t *testing.T) {
	onEachEngine(t, storedModel, func(t *testing.T, r *rig) {
		first := &agx.Request{Model: newer, Messages: []agx.Message{agx.System("Echo."), agx.User("one")}}
		first.Reasoning = &agx.Reasoning{Effort: "low"}
		conversation := storedAsk(r, first)
		second := storedRequest(newer, "two")
		second.Conversation = conversation
		second.Files = []agx.File{{Data: testkit.PNG(testkit.Noise(2, 2, 1))}}
		second.MaxTokens = 300
		second.Cache = &agx.Cache{}
		storedAsk(r, second)
		check.NoError(t, r.store.Append(t.Context(), conversation, 5, agx.User("unanswered")))

		c := storedCase(r, conversation)
		check.Equal(t, "prompt", c.Prompt, "two")
		check.Equal(t, "history", storedTexts(c), "system:Echo. user:one assistant:one")
		check.Equal(t, "expectation", storedJSON(t, c.Expect), `{"as_good_as":"two"}`)
		check.Contains(t, storedJSON(t, c.Request), `"maxTokens":300`, `"files":[{"url":"data:image/png;base64,`)
		check.Lacks(t, storedJSON(t, c), "msg_id", "reasoning", "origin", "cache", "model")

		_, err := eval.CaseFrom(t.Context(), r.store.As("acme"), conversation)
		check.ErrorIs(t, err, store.ErrNotFound)
	})
}

func TestACaseExpectsTheCallsOrTheJSONThatCame(t *testing.T) {
	r := onSQLite(t, storedModel)
	tools := []agx.Tool{{Name: "count", Parameters: raw(storedSchema)}}
	req := storedRequest(older, "How many?")
	req.Tools = tools
	res, err := r.client.With(r.store.Recorder()).Do(t.Context(), req)
	check.NoError(t, err)
	result := agx.ToolResult(res.ToolCalls()[0].CallID, "seven")
	storedAsk(r, &agx.Request{Conversation: res.Conversation, Tools: tools, Messages: []agx.Message{result}})
	called := storedCase(r, res.Conversation)
	check.Equal(t, "the case", storedJSON(t, called), storedJSON(t, eval.Case{
		Prompt:  "How many?",
		Request: &agx.Request{Tools: tools},
		Expect:  eval.Expect{Calls: []eval.ToolCall{{Name: "count", Arguments: raw(`{"n":7}`)}}},
	}))
	suite := &eval.Suite{Candidates: []eval.Candidate{{Model: newer}}, Cases: []eval.Case{called}}
	check.Equal(t, "scores", scores(r.complete(suite, eval.RunOptions{})), []string{newer + " 1/0/0"})

	req = storedRequest(older, "mend")
	req.Schema = raw(storedSchema)
	req.Corrections = 1
	check.Equal(t, "after a correction", storedJSON(t, storedCase(r, storedAsk(r, req))), storedJSON(t, eval.Case{
		Prompt:  "mend",
		Request: &agx.Request{Schema: req.Schema, Corrections: 1},
		Expect:  eval.Expect{JSON: raw(`{"n":1}`)},
	}))

	bare := storedCase(r, storedAsk(r, storedRequest(older, "Hi")))
	check.Equal(t, "a bare one", storedJSON(t, bare), `{"prompt":"Hi","expect":{"as_good_as":"Hi"}}`)
}

func TestAMessageThatNoPromptCanStandForStaysAMessage(t *testing.T) {
	r := onSQLite(t, storedModel)
	picture, err := agx.File{Data: testkit.PNG(testkit.Noise(2, 2, 1))}.Part()
	check.NoError(t, err)
	wordless := agx.Message{Role: agx.RoleUser, Content: []agx.Part{picture}}
	for want, messages := range map[string][]agx.Message{
		"user:a assistant:b user:":  {agx.User("a"), agx.Assistant("b"), wordless},
		"user:a assistant:It is":    {agx.User("a"), agx.Assistant("It is")},
		"user:a system:In English.": {agx.User("a"), agx.System("In English.")},
	} {
		conversation, err := r.store.Create(t.Context(), append(messages, agx.Assistant("reply"))...)
		check.NoError(t, err)
		c := storedCase(r, conversation)
		check.Equal(t, "messages", storedTexts(c), want)
		check.Equal(t, "prompt and answer", []string{c.Prompt, c.Expect.AsGoodAs}, []string{"", "reply"})
	}
}

func TestATeamsRunBecomesACaseThatTheTeamPasses(t *testing.T) {
	r := onSQLite(t, storedModel)
	conversation := storedAsk(r, storedRequest(older, "before"))
	values := map[string]string{"tenant": "acme"}
	storedRun(r, storedTeam(), agent.Input{Prompt: "How many?", Conversation: conversation, Values: values})
	stopped := storedRun(r, storedTeam(), agent.Input{Prompt: "Again", Conversation: conversation, Limits: agent.Limits{Steps: 1}})
	check.Equal(t, "the second run", stopped.Status, agent.StatusStopped)

	c := storedCase(r, conversation)
	check.Equal(t, "the case", storedJSON(t, c), storedJSON(t, eval.Case{
		Prompt:  "How many?",
		Request: &agx.Request{Messages: []agx.Message{agx.User("before"), agx.Assistant("before")}},
		Values:  values,
		Tools:   []eval.ToolResult{{Name: "count", Arguments: raw(`{"n":7}`), Output: "seven", Loose: true}},
		Expect:  eval.Expect{Calls: []eval.ToolCall{{Name: "count"}}, AsGoodAs: "How many?"},
	}))
	c.Expect.AsGoodAs = ""
	suite := &eval.Suite{Candidates: []eval.Candidate{{Team: storedTeam()}}, Cases: []eval.Case{c}}
	check.Equal(t, "scores", scores(r.complete(suite, eval.RunOptions{})), []string{"desk 1/0/0"})

	after := storedRequest(older, "after")
	after.Conversation = conversation
	storedAsk(r, after)
	check.Equal(t, "a later request", storedCase(r, conversation).Expect.AsGoodAs, "after")
}

func TestTheFirstReleasesConversationsBecomeCasesOrSayWhyNot(t *testing.T) {
	r := onSQLite(t, storedModel)
	storedFirstRelease(t, r.store)
	page, err := r.store.List(t.Context(), store.Filter{})
	check.NoError(t, err)
	prompts := map[string]int{}
	for _, conversation := range page.Conversations {
		c, err := eval.CaseFrom(t.Context(), r.store, conversation.ID)
		if err != nil {
			check.ErrorIs(t, err, agx.KindInvalidInput)
			check.Contains(t, err.Error(), "has no answer")
		}
		prompts[fmt.Sprint(c.Prompt, " ", len(c.Tools), len(c.Expect.Calls))]++
		check.Lacks(t, storedJSON(t, c), "msg_id", "origin")
	}
	check.Equal(t, "prompts, with their tools and calls", prompts, map[string]int{
		"And its colour? 0 0": 1, "And its size? 0 0": 1, "File this lunch 1 1": 1, " 0 0": 4,
	})
}

func TestABatchOrAnEvaluationIsNoCase(t *testing.T) {
	r := onSQLite(t, storedModel)
	storedBatch(r, storedRequest(older, "line"))
	r.complete(&eval.Suite{Candidates: []eval.Candidate{{Team: storedTeam()}}, Cases: []eval.Case{{Prompt: "trial"}}}, eval.RunOptions{})
	page, err := r.store.List(t.Context(), store.Filter{})
	check.NoError(t, err)
	var refusals string
	for _, conversation := range page.Conversations {
		_, err := eval.CaseFrom(t.Context(), r.store, conversation.ID)
		check.ErrorIs(t, err, agx.KindInvalidInput)
		refusals += err.Error()
	}
	check.Equal(t, "batches", strings.Count(refusals, "holds a batch"), 1)
	check.Equal(t, "evaluations and trials", strings.Count(refusals, "belongs to an evaluation"), 2)
}

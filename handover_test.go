package agx_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestIllegalCallIDsAreMappedTheSameEveryTime(t *testing.T) {
	long := strings.Repeat("x", 52)
	illegal := map[string][]string{
		onResponses: {long + long}, onClaude: {"fn.stock:7"}, onChat: {long}, onMistral: {"fn.stock:7", long, "call_1234"},
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, id := range illegal[w.model] {
			r := newRig(t)
			req := saying(agx.User("Hi"), callTurn(id, "legal1234"), agx.ToolResult("legal1234", "second"), agx.ToolResult(id, "first"))
			check.Equal(t, "warned", w.succeed(t, r, req).Warned(agx.WarnCallRenamed), true)
			body := r.lastBody()
			check.Lacks(t, body, id)
			wantInOrder(t, body, "legal1234", "legal1234", "second", "first")
			w.succeed(t, r, req)
			check.Equal(t, "the second body", r.lastBody(), body)
		}
	}, onResponses, onClaude, onChat, onMistral)
}

func TestReusedCallIDsKeepTheirOwnResults(t *testing.T) {
	history := []agx.Message{
		agx.User("Hi"), callTurn("0"), agx.ToolResult("0", "a"), callTurn("0", "0"), agx.ToolResult("0", "b"), agx.ToolResult("0", "c"),
	}
	repaired, _, err := agx.HandOver(history, agx.ModelInfo{})
	check.NoError(t, err)
	outputs := map[string]string{}
	got := ""
	for _, m := range repaired {
		outputs[m.Content[0].CallID] = m.Content[0].Output
	}
	for _, call := range append(repaired[1].Content[:1:1], repaired[3].Content...) {
		got += outputs[call.CallID]
	}
	check.Equal(t, "outputs in the order of the calls", got, "abc")
	eachWay(t, func(t *testing.T, w way) {
		wantWarnings(t, w.succeed(t, newRig(t), saying(history...)).Warnings, agx.WarnCallRenamed)
	})
}

func TestBlankTextIsDroppedButAnEmptyResultIsSent(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		failed := agx.ToolResult("c2", "")
		failed.Content[0].IsError = true
		res := w.succeed(t, r, saying(
			agx.System(""), agx.User("Hi"), turnOf(agx.RoleAssistant, agx.Part{Type: agx.PartReasoning, Text: "Hm."}, words("")), agx.User("Well?"),
			turnOf(agx.RoleAssistant, words("\n"), stockCall("c1", "{}"), stockCall("c2", "{}")), agx.ToolResult("c1", ""), failed,
		))
		wantWarnings(t, res.Warnings, agx.WarnBlankDropped, agx.WarnReasoningDropped)
		wantInOrder(t, r.lastBody(), `"c1"`, `"c2"`, `"c1"`, `"c2"`)
	})
}

func TestUnansweredCallIsReportedAsInterrupted(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, saying(agx.User("Hi"), callTurn("c1"), agx.User("never mind")))
		wantWarnings(t, res.Warnings, agx.WarnCallUnanswered)
		wantInOrder(t, r.lastBody(), `"c1"`, `"c1"`, "may or may not have run", "never mind")
	})
}

func TestResultWithoutItsCallIsSentAsText(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, saying(agx.ToolResult("c9", "17 left"), agx.User("So?")))
		wantWarnings(t, res.Warnings, agx.WarnResultOrphaned)
		wantInOrder(t, r.lastBody(), "17 left", "So?")
	})
}

func TestResultsComeStraightAfterTheirCalls(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, saying(agx.User("Hi"), callTurn("a", "b"), agx.ToolResult("a", "first"), agx.ToolResult("b", "second"), agx.User("thanks")))
		wantWarnings(t, res.Warnings)
		inPlace := r.lastBody()
		wantInOrder(t, inPlace, "first", "second", "thanks")
		if w.model == onClaude {
			check.Equal(t, "user messages", strings.Count(inPlace, `"role":"user"`), 2)
		}

		res = w.succeed(t, r, saying(agx.User("Hi"), callTurn("a", "b"), agx.User("thanks"), agx.ToolResult("b", "second"), agx.ToolResult("a", "first")))
		wantWarnings(t, res.Warnings, agx.WarnPartMoved)
		check.Equal(t, "the body", r.lastBody(), inPlace)
	})
}

func TestLateSystemMessageReachesTheModelInOrder(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, saying(agx.System("Be brief."), agx.User("Hi"), agx.Assistant("Hello"), agx.System("Now use French."), agx.User("Go on")))
		wantInOrder(t, r.lastBody(), "Be brief.", "Hi", "Hello", "Now use French.", "Go on")
		check.Equal(t, "warned", res.Warned(agx.WarnSystemAsUser), w.model == onClaude)
	})
}

func TestBrokenStoredArgumentsBecomeAnObject(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		for _, arguments := range []string{`{"city":"Os`, "", "null", "[]"} {
			res := w.succeed(t, r, saying(agx.User("Hi"), turnOf(agx.RoleAssistant, stockCall("c1", arguments)), agx.ToolResult("c1", "17 left")))
			wantWarnings(t, res.Warnings, agx.WarnArgumentsReplaced)
			wantInOrder(t, r.lastBody(), "17 left")
		}
	})
}

func TestTrailingAssistantTurnGainsAUserTurnOnlyWhereNeeded(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		res := w.succeed(t, r, saying(agx.User("Hi"), agx.Assistant("Well,")))
		wantInOrder(t, r.lastBody(), "Well,")
		check.Equal(t, "warned", res.Warned(agx.WarnTurnAdded), w.model == onClaude || w.model == onMistral)
	}, handOverTargets...)
}

func TestRolesInAnyLetterCaseGiveTheSameRequest(t *testing.T) {
	history := []agx.Message{agx.System("Be brief."), agx.User("Hi"), callTurn("c1"), agx.ToolResult("c1", "17 left")}
	shouted := copyOfHistory(history)
	for i := range shouted {
		shouted[i].Role = agx.Role(strings.ToUpper(string(shouted[i].Role)))
	}
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		files := []agx.File{{Data: []byte(tinyPNG())}}
		w.succeed(t, r, agx.Request{Messages: history, Files: files})
		want := r.lastBody()
		wantWarnings(t, w.succeed(t, r, agx.Request{Messages: shouted, Files: files}).Warnings)
		check.Equal(t, "the body", r.lastBody(), want)
	})
	repaired, warnings, err := agx.HandOver(shouted, agx.ModelInfo{})
	check.NoError(t, err)
	wantWarnings(t, warnings)
	check.Equal(t, "the history", asJSON(t, repaired), asJSON(t, history))
}

func TestProviderBlockIsNotSentTwice(t *testing.T) {
	block := func(data string) agx.Part {
		return agx.Part{Type: agx.PartProvider, Origin: &agx.Origin{Data: json.RawMessage(data)}}
	}
	turn := turnOf(agx.RoleAssistant, block(`{"type":"server_tool_use","id":"s1"}`), block(`{"type":"web_search_tool_result","tool_use_id":"s1"}`), words("Found."))
	repaired, warnings, err := agx.HandOver([]agx.Message{agx.User("Hi"), turn, agx.User("Again"), turn}, agx.ModelInfo{})
	check.NoError(t, err)
	wantWarnings(t, warnings, agx.WarnPartDropped)
	check.Equal(t, "parts of the two turns", [2]int{len(repaired[1].Content), len(repaired[3].Content)}, [2]int{3, 1})
}

func TestStrictModeRefusesWhatWouldBeRepaired(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		damaged := saying(agx.User("Hi"), callTurn("c1"), agx.User("never mind"))
		always := newRig(t, func(o *agx.Options) { o.Strict = true })
		err := w.fail(t, always, damaged, agx.KindInvalidInput)
		check.Equal(t, "code and path", err.Code+" "+err.Path, "call_unanswered messages[1].content[0]")
		check.Equal(t, "calls", always.calls(), 0)
		w.succeed(t, always, greeting())

		damaged.Strict = true
		w.wantFailure(t, newRig(t), damaged, agx.KindInvalidInput)
	})
}

func TestStrictModeRefusesChangedSettings(t *testing.T) {
	toolLoop := []agx.Message{agx.User("Hi"), callTurn("c1"), agx.ToolResult("c1", "17 left")}
	for model, req := range map[string]agx.Request{
		onResponses:   {Temperature: new(0.5)},
		onClaude:      {Tools: stockTool, ToolChoice: "required"},
		onChat:        {Reasoning: &agx.Reasoning{BudgetTokens: 2048}}, // these two are changed by the provider
		onOlderClaude: {Reasoning: &agx.Reasoning{BudgetTokens: 2048}},
	} {
		eachWay(t, func(t *testing.T, w way) {
			r := newRig(t)
			req.Messages = toolLoop
			req.Strict = true
			w.wantFailure(t, r, req, agx.KindInvalidInput)
			check.Equal(t, "calls", r.calls(), 0)
		}, model)
	}
}

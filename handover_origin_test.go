package agx_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func thinkingAbout(messages ...agx.Message) agx.Request {
	return agx.Request{Messages: messages, Reasoning: &agx.Reasoning{Effort: "low"}}
}

// proofOf returns what shows, in a wire request, that a turn's reasoning was replayed.
func proofOf(t *testing.T, turn agx.Message) string {
	t.Helper()
	var data struct {
		Signature string `json:"signature"`
		Encrypted string `json:"encrypted_content"`
	}
	check.NoError(t, json.Unmarshal(turn.Content[0].Origin.Data, &data))
	if proof := data.Signature + data.Encrypted; proof != "" {
		return proof
	}
	return "Simulated reasoning"
}

func TestReasoningGoesBackToItsMakerOnly(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		turn := stored(t, w.succeed(t, r, thinkingAbout(agx.User("Hi"))).Messages...)[0]
		next := thinkingAbout(agx.User("Hi"), turn, agx.User("Go on"))
		wantWarnings(t, w.succeed(t, r, next).Warnings)
		wantInOrder(t, r.lastBody(), proofOf(t, turn))

		for _, other := range []string{onResponses, onClaude, onChat, "openai:gpt-6-sol", "claude:claude-opus-5-5", "openai-chat:another"} {
			if other != w.model {
				wantWarnings(t, way{other, w.streamed}.succeed(t, r, next).Warnings, agx.WarnReasoningDropped)
				check.Lacks(t, r.lastBody(), proofOf(t, turn), "Simulated reasoning")
			}
		}
	})
}

func TestReasoningWithoutASignatureIsLeftOut(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		turn := turnOf(agx.RoleAssistant, agx.Part{Type: agx.PartReasoning, Text: "Check the total."}, words("It is 42."))
		wantWarnings(t, w.succeed(t, r, saying(agx.User("Hi"), turn, agx.User("Sure?"))).Warnings, agx.WarnReasoningDropped)
		wantInOrder(t, r.lastBody(), "It is 42.")
		check.Lacks(t, r.lastBody(), "Check the total.", "signature")
	})
}

func TestReasoningItemGoesOnlyWithWhatFollowedIt(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		req := thinkingAbout(agx.User("Hi"))
		req.Tools = stockTool
		turn := w.succeed(t, r, req).Messages[0]
		result := agx.ToolResult(turn.Content[1].CallID, "17 left")
		wantWarnings(t, w.succeed(t, r, thinkingAbout(agx.User("Hi"), turn, result)).Warnings)
		wantInOrder(t, r.lastBody(), `"rs_`, `"function_call"`, `"fc_`)
		wantInOrder(t, r.lastBody(), `"summary"`)

		for _, left := range [][]agx.Part{turn.Content[:1], {turn.Content[0], words("Cancelled.")}} {
			res := w.succeed(t, r, thinkingAbout(agx.User("Hi"), turnOf(agx.RoleAssistant, left...), agx.User("Go on")))
			wantWarnings(t, res.Warnings, agx.WarnReasoningDropped)
			check.Lacks(t, r.lastBody(), "rs_")
		}

		res := w.succeed(t, r, thinkingAbout(agx.User("Hi"), turn, result, turn, result))
		wantWarnings(t, res.Warnings, agx.WarnReasoningDropped, agx.WarnCallRenamed)
		check.Equal(t, "reasoning items of a turn stored twice", strings.Count(r.lastBody(), proofOf(t, turn)), 1)
	}, onResponses)
}

func TestReasoningContentIsReturnedWhereTheServerWantsIt(t *testing.T) {
	const message = `{"reasoning_content":"Check stock.","tool_calls":[{"index":0,"id":"c1","function":{"name":"stock","arguments":"{}"}}]}`
	eachWay(t, func(t *testing.T, w way) {
		reply := `{"choices":[{"message":` + message + `,"finish_reason":"tool_calls"}]}`
		if w.streamed {
			reply = chatStream("tool_calls", message)
		}
		turn := w.succeed(t, clientOver(t, testkit.Replying(200, reply), agx.HTTPOptions{}), greeting()).Messages[0]
		r := newRig(t)
		res := w.succeed(t, r, agx.Request{Messages: stored(t, agx.User("Hi"), turn, agx.ToolResult("c1", "17")), Tools: stockTool})
		refuses := strings.HasPrefix(w.model, "groq")
		check.Equal(t, "sent", strings.Contains(r.lastBody(), `"reasoning_content":"Check stock."`), !refuses)
		check.Equal(t, "warned", res.Warned(agx.WarnReasoningDropped), refuses)
	}, onChat, "deepseek:model", "groq:model")
}

func TestRefusedReasoningIsDroppedOnceAndForGood(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t, neverRetry)
		first := w.succeed(t, r, thinkingAbout(agx.System("It is noon."), agx.User("Hi"))).Messages[0]
		history := []agx.Message{agx.System("It is one."), agx.User("Hi"), first, agx.User("Go on")}

		res := w.succeed(t, r, thinkingAbout(history...))
		wantWarnings(t, res.Warnings, agx.WarnReasoningRejected)
		check.Equal(t, "calls after the refusal", r.calls(), 3)

		later := stored(t, slices.Concat(history, res.Messages, []agx.Message{agx.User("And then?")})...)
		wantWarnings(t, w.succeed(t, r, thinkingAbout(later...)).Warnings)
		check.Equal(t, "calls after the next turn", r.calls(), 4)
		check.Lacks(t, r.lastBody(), proofOf(t, first))
		wantInOrder(t, r.lastBody(), proofOf(t, res.Messages[0]))

		strict := thinkingAbout(history...)
		strict.Strict = true
		w.wantFailure(t, r, strict, agx.KindStaleReasoning)
	}, onClaude)
}

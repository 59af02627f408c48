package sdk

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const (
	openAIModel = "gpt-6-luna"
	claudeModel = "claude-sonnet-4-6"
	prompt      = "Is it \"warm\" in Zürich ☀️ today?"
	toolOutput  = "21 °C"
)

var (
	toolNames  = []string{"weather", "forecast"}
	properties = map[string]any{"city": map[string]any{"type": "string"}}
	schema     = map[string]any{"type": "object", "properties": properties, "required": []string{"city"}, "additionalProperties": false}
)

// question is what a test asks for, in terms that fit every API.
type question struct {
	stream, tools, reasoning, json bool
	system                         string
	maxTokens                      int64
	temperature                    float64
}

// reading is what a client made of a reply.
type reading struct {
	ID, Model, Text, Reasoning string
	Calls                      []call
	Stop                       agx.StopReason
	Tokens                     tokens
}

type call struct{ ID, Name, Arguments string }

type tokens struct{ Prompt, CacheRead, CacheWrite, Output, Reasoning int64 }

// conversation is held through an SDK. Each turn sends the earlier replies back, with a result for each call.
type conversation interface {
	turn(question) (reading, error)
}

// eachConversation runs a test on each API, whole and streamed, with the request that AGX replays to.
func eachConversation(t *testing.T, test func(*rig, conversation, *agx.Request)) {
	for model, start := range map[string]func(*rig) conversation{
		"openai:" + openAIModel: startResponses, "openai-chat:" + openAIModel: startChat, "claude:" + claudeModel: startMessages,
	} {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%v", model, stream), func(t *testing.T) {
				r := newRig(t)
				test(r, start(r), &agx.Request{Model: model, Stream: stream, Messages: []agx.Message{agx.User(prompt)}})
			})
		}
	}
}

func tokensOf(u agx.Usage) tokens {
	return tokens{int64(u.PromptTokens()), int64(u.CacheReadInputTokens), int64(u.CacheCreationInputTokens), int64(u.OutputTokens), int64(u.ReasoningOutputTokens)}
}

// agreedTurn takes a turn through the SDK, and checks that AGX reads its reply alike.
func (r *rig) agreedTurn(c conversation, q question, req *agx.Request) reading {
	r.Helper()
	q.stream = req.Stream
	bySDK, err := c.turn(q)
	check.NoError(r, err)
	res := r.mustReplay(req)
	byAGX := reading{ID: res.Object.ID, Model: res.Object.Model, Text: res.Text(), Stop: res.Object.StopReason, Tokens: tokensOf(res.Usage)}
	for _, part := range res.Messages[0].Content {
		if part.Type == agx.PartReasoning {
			byAGX.Reasoning += part.Text
		}
	}
	for _, part := range res.ToolCalls() {
		byAGX.Calls = append(byAGX.Calls, call{part.CallID, part.Name, part.Arguments})
	}
	r.agree(bySDK, byAGX)
	return bySDK
}

func TestText(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		if got := r.agreedTurn(c, question{}, req); !strings.Contains(got.Text, prompt) || got.Stop != agx.StopEnd || got.Tokens.Output == 0 {
			r.Errorf("got %+v", got)
		}
	})
}

func TestToolsAndTheirResults(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		if got := r.agreedTurn(c, question{tools: true}, req); len(got.Calls) != len(toolNames) || got.Stop != agx.StopToolCalls {
			r.Fatalf("got %+v", got)
		}
		if got := r.agreedTurn(c, question{tools: true}, req); strings.Count(got.Text, toolOutput) != len(toolNames) {
			r.Errorf("after the results, got %+v", got)
		}
	})
}

func TestReasoningGoesBackIntact(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		_, isChat := c.(*chat) // which has no reasoning to take back
		q := question{reasoning: true, tools: !isChat}
		if got := r.agreedTurn(c, q, req); got.Tokens.Reasoning == 0 || got.Reasoning == "" {
			r.Fatalf("got %+v", got)
		}
		if !isChat && !strings.Contains(r.agreedTurn(c, q, req).Text, toolOutput) {
			r.Error("the second turn does not quote the result")
		}
	})
}

func TestJSON(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		var err error
		req.Schema, err = json.Marshal(schema)
		check.NoError(r, err)
		if got := r.agreedTurn(c, question{json: true}, req); !strings.HasPrefix(got.Text, `{"city":`) {
			r.Errorf("got %+v", got)
		}
	})
}

func TestTokenLimit(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		if got := r.agreedTurn(c, question{maxTokens: 16}, req); got.Stop != agx.StopLength || got.Tokens.Output != 16 {
			r.Errorf("got %+v", got)
		}
	})
}

func TestCachedPrompt(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		q := question{tools: true, system: strings.Repeat("Be brief. ", 2000)}
		if first, second := r.agreedTurn(c, q, req), r.agreedTurn(c, q, req); first.Tokens.CacheRead != 0 || second.Tokens.CacheRead == 0 {
			r.Errorf("the tokens are %+v and then %+v", first.Tokens, second.Tokens)
		}
	})
}

func TestErrorStatuses(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		for status, kind := range map[int]agx.ErrorKind{
			400: agx.KindInvalidRequest, 401: agx.KindAuthentication, 403: agx.KindPermission, 404: agx.KindNotFound,
			429: agx.KindRateLimit, 500: agx.KindServer, 529: agx.KindOverloaded,
		} {
			r.simulator.Inject(agxtest.Fault{Status: status})
			_, err := c.turn(question{stream: req.Stream})
			if got := r.agreedFailure(err, req); got.Status != status || got.Kind != kind {
				r.Errorf("status %d gave %+v", status, got)
			}
		}
	})
}

func TestRefusedRequest(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		_, err := c.turn(question{stream: req.Stream, temperature: 5})
		if got := r.agreedFailure(err, req); got.Status != http.StatusBadRequest || !strings.Contains(got.Message, "temperature") {
			r.Errorf("got %+v", got)
		}
	})
}

func TestErrorInAReply(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		const message = "The disks are full."
		r.simulator.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 5, Status: 500, Message: message})
		_, bySDK := c.turn(question{stream: req.Stream})
		_, byAGX := r.replay(req)
		if bySDK == nil || byAGX == nil {
			r.Fatalf("the SDK gave %v, and AGX %v", bySDK, byAGX)
		}
		if got := agx.AsError(byAGX); !strings.Contains(saidBy(bySDK), message) || got.Message != message || got.Kind != agx.KindServer {
			r.Errorf("the SDK gave %v, and AGX %v", bySDK, byAGX)
		}
	})
}

package agx_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/check"
)

func TestZeroTemperatureIsSentAndUnsetIsNot(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		req := greeting()
		w.succeed(t, r, req)
		check.Lacks(t, r.lastBody(), "temperature", "top_p")
		req.Temperature = new(0.0)
		wantInOrder(t, string(w.succeed(t, r, req).RequestParams), `"temperature":0`)
		wantInOrder(t, r.lastBody(), `"temperature":0`)
	}, "openai:gpt-4o", onOlderClaude, onChat)
}

func TestSettingsThatAModelRefusesAreChangedWithAWarning(t *testing.T) {
	const dropped, adjusted = agx.WarnSettingDropped, agx.WarnSettingAdjusted
	effort := func(name string) *agx.Reasoning { return &agx.Reasoning{Effort: name} }
	for _, c := range []struct {
		model        string
		req          agx.Request
		sent, unsent string
		warning      agx.WarningCode
	}{
		{model: "openai-chat:gpt-5", req: agx.Request{Temperature: new(0.7), MaxTokens: 200}, sent: `"max_completion_tokens":200`, unsent: "temperature", warning: dropped},
		{model: onResponses, req: agx.Request{TopP: new(0.7)}, unsent: "top_p", warning: dropped},
		{model: onResponses, req: agx.Request{Temperature: new(0.7), Reasoning: effort("none")}, sent: `"temperature":0.7`},
		{model: onResponses, req: agx.Request{MaxTokens: 1}, sent: `"max_output_tokens":16`, warning: adjusted},
		{model: onResponses, req: agx.Request{Stop: []string{"END"}}, unsent: "END", warning: dropped},
		{model: onResponses, req: agx.Request{Reasoning: &agx.Reasoning{BudgetTokens: 8000}}, sent: `"effort":"medium"`, unsent: "8000", warning: adjusted},
		{model: "openai:gpt-6.2-sol", req: agx.Request{Reasoning: effort("none")}, sent: `"effort":"low"`, warning: adjusted},
		{model: "openai:gpt-4o", req: agx.Request{Reasoning: effort("high")}, unsent: "effort", warning: dropped},
		{model: "openai:unheard-of", req: agx.Request{Temperature: new(1.9), Reasoning: effort("max")}, sent: `"temperature":1.9`},
		{model: onOlderClaude, req: agx.Request{Temperature: new(1.4)}, sent: `"temperature":1,`, warning: adjusted},
		{model: onOlderClaude, req: agx.Request{Temperature: new(0.5), TopP: new(0.5)}, sent: "temperature", unsent: "top_p", warning: dropped},
		{model: onOlderClaude, req: agx.Request{Temperature: new(0.5), Reasoning: &agx.Reasoning{BudgetTokens: 2000}}, sent: `"budget_tokens":2000`, unsent: "temperature", warning: dropped},
		{model: onOlderClaude, req: agx.Request{Reasoning: effort("high"), MaxTokens: 4000}, sent: `"budget_tokens":3000`, unsent: "effort", warning: adjusted},
		{model: onOlderClaude, req: agx.Request{Reasoning: &agx.Reasoning{BudgetTokens: 2000}, MaxTokens: 500}, unsent: "thinking", warning: dropped},
		{model: "claude-opus-4-5", req: agx.Request{Reasoning: effort("low")}, sent: `"budget_tokens":2048`, unsent: "adaptive"},
		{model: "claude-opus-4-5", req: agx.Request{Reasoning: effort("max")}, sent: `"effort":"high"`, warning: adjusted},
		{model: "openai:gpt-5.1", req: agx.Request{Reasoning: effort("max")}, sent: `"effort":"high"`, warning: adjusted},
		{model: "openai:gpt-5.4", req: agx.Request{Temperature: new(0.0)}, sent: `"temperature":0`},
		{model: onClaude, req: agx.Request{Tools: stockTool, ToolChoice: "stock"}, unsent: "tool_choice", warning: dropped},
		{model: onClaude, req: agx.Request{MaxTokens: 1 << 20}, sent: `"max_tokens":128000`, warning: adjusted},
		{model: onClaude, req: agx.Request{Reasoning: effort("none")}, sent: "between_tools"},
		{model: onClaude, req: agx.Request{ServiceTier: "flex"}, unsent: "flex", warning: dropped},
		{model: onClaude, req: agx.Request{Cache: &agx.Cache{TTL: "30m"}}, sent: `"ttl":"5m"`, warning: adjusted},
		{model: onChat, req: agx.Request{Stop: []string{"a1", "a2", "a3", "a4", "a5"}}, sent: "a4", unsent: "a5", warning: dropped},
		{model: "ollama:llama3:8b", req: agx.Request{Tools: stockTool, ToolChoice: "none"}, sent: `"llama3:8b"`, unsent: "tool", warning: adjusted},
	} {
		eachWay(t, func(t *testing.T, w way) {
			r := newRig(t)
			c.req.Messages = greeting().Messages
			wantWarnings(t, w.succeed(t, r, c.req).Warnings, slices.DeleteFunc([]agx.WarningCode{c.warning}, func(code agx.WarningCode) bool { return code == "" })...)
			wantInOrder(t, r.lastBody(), c.sent)
			if c.unsent != "" {
				check.Lacks(t, r.lastBody(), c.unsent)
			}
		}, c.model)
	}
}

func TestEveryListedModelTakesAnySettings(t *testing.T) {
	r := newRig(t)
	reasonings := []*agx.Reasoning{nil, {Effort: "none"}, {Effort: "minimal"}, {Effort: "xhigh"}, {Effort: "max"}, {BudgetTokens: 1}, {BudgetTokens: 1 << 20}}
	for _, m := range catalog.Default().Models() {
		if m.Type != agx.TypeText || m.Closes == "past" {
			continue
		}
		m.Name = strings.Replace(m.Name, "bedrock:", "bedrock:us.", 1) // many are served only through a profile
		for i, reasoning := range reasonings {
			_, err := r.Do(t.Context(), &agx.Request{
				Model: m.Name, Messages: []agx.Message{agx.User("Hi"), agx.Assistant("Well,")}, Reasoning: reasoning, MaxTokens: []int{0, 1, 1 << 20}[i%3],
				Temperature: new(1.5), TopP: new(0.5), Tools: stockTool, ToolChoice: "required", Cache: &agx.Cache{TTL: "24h"},
			})
			if err != nil {
				t.Errorf("%s with %+v: %v", m.Name, reasoning, err)
			}
		}
	}
}

func TestMalformedRequestIsRefusedWithItsPath(t *testing.T) {
	r := newRig(t)
	for path, req := range map[string]agx.Request{
		"temperature":            {Temperature: new(2.5)},
		"maxTokens":              {MaxTokens: -1},
		"reasoning.effort":       {Reasoning: &agx.Reasoning{Effort: "huge"}},
		"cache.ttl":              {Cache: &agx.Cache{TTL: "soon"}},
		"toolChoice":             {Tools: stockTool, ToolChoice: "price"},
		"tools[1].name":          {Tools: slices.Repeat(stockTool, 2)},
		"conversation":           {Conversation: "c1"},
		"input[1]":               {Input: []string{"a", ""}},
		"providerOptions.claude": {ProviderOptions: map[string]json.RawMessage{"claude": []byte("[]")}},
	} {
		req.Messages = greeting().Messages
		check.Equal(t, "path", way{model: onChat}.fail(t, r, req, agx.KindInvalidInput).Path, path)
	}
	check.Equal(t, "calls", r.calls(), 0)
}

func TestClosingModelIsWarnedOfAndNotSwapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := agxtest.Script(agxtest.Reply{}, agxtest.Reply{}, agxtest.Reply{})
		provider.Info = agx.ModelInfo{Closes: time.Now().AddDate(1, 0, 0).Format(time.DateOnly), Successor: "newer"}
		for _, want := range [][]string{{"[]"}, {"is reported to close", "newer"}, {"was due to close", "newer"}} {
			res := way{model: "older"}.succeed(t, provider.Client(), greeting())
			wantInOrder(t, fmt.Sprint(res.Warnings), want...)
			check.Equal(t, "model", res.Object.Model, "older")
			time.Sleep(300 * 24 * time.Hour)
		}
	})
}

func TestTheWarningOfAClosingNamesTheCommandThatCompares(t *testing.T) {
	const command = " on your own calls: agx eval --from-store --from-model older --model "
	for want, info := range map[string]agx.ModelInfo{
		"them" + command + "newer":        {Successor: "newer", Provider: "script"},
		"them" + command + "script:newer": {Successor: "newer", Provider: "maker"},
		"them" + command + "vertex:newer": {Successor: "vertex:newer", Provider: "vertex"},
		"another" + command + "MODEL":     {Provider: "maker"},
	} {
		vectors := &agx.Response{Embeddings: [][]float32{{1}}}
		provider := agxtest.Script(agxtest.Reply{Text: "Hello"}, agxtest.Reply{Response: vectors})
		provider.Info = info
		provider.Info.Closes = "past"
		res := way{model: "older"}.succeed(t, provider.Client(), greeting())
		_, advice, _ := strings.Cut(res.Warnings[0].Message, "; to compare ")
		check.Equal(t, "advice", advice, want)

		res, err := provider.Client().Do(t.Context(), &agx.Request{Model: "older", Input: []string{"Hi"}})
		check.NoError(t, err)
		check.Contains(t, res.Warnings[0].Message, "shut down")
		check.Lacks(t, res.Warnings[0].Message, "agx eval")
	}
}

func TestRequestBytesAreStableAndOnlyGrow(t *testing.T) {
	const parameters = `{"type":"object","properties":{"zebra":{"type":"string"},"apple":{"type":"number"}}}`
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t)
		req := saying(agx.System(strings.Repeat("Be brief. ", 2000)), agx.User("Hi"), callTurn("fn.stock:7", "fn.stock:7"), agx.User("Go on"))
		req.Model = w.model
		req.Cache = &agx.Cache{}
		for _, name := range []string{"c", "a", "b"} {
			req.Tools = append(req.Tools, agx.Tool{Name: name, Parameters: json.RawMessage(parameters)})
		}
		bodies := map[string]bool{}
		for range 50 {
			shown, err := r.Preview(t.Context(), &req)
			check.NoError(t, err)
			bodies[string(shown.Body)] = true
		}
		check.Equal(t, "different bodies", len(bodies), 1)

		first := w.succeed(t, r, req)
		before := r.lastBody()
		wantInOrder(t, before, `"c"`, parameters, `"a"`, `"b"`)
		req.Messages = append(req.Messages, first.Messages[0], agx.User("More"))
		second := w.succeed(t, r, req)
		prefix := strings.TrimSuffix(before, "]}")
		check.Equal(t, "the start of the second request", r.lastBody()[:len(prefix)], prefix)
		check.Equal(t, "tokens that the first call read from the cache", first.Usage.CacheReadInputTokens, 0)
		if second.Usage.CacheReadInputTokens == 0 {
			t.Errorf("the second call read nothing from the cache: %+v", second.Usage)
		}
	})
}

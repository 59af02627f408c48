package provider_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/openaichat"
)

func withOptions(model, options string) *agx.Request {
	provider, _, _ := strings.Cut(model, ":")
	req := hello(model)
	req.ProviderOptions = map[string]json.RawMessage{provider: []byte(options)}
	return req
}

func TestProviderOptionsAreMerged(t *testing.T) {
	client := answering(t, "")
	for _, model := range testkit.Models {
		req := withOptions(model, `{"new":{"b":1.50,"a":2},"tools":[{"type":"hosted"}],"store":null}`)
		req.Tools = []agx.Tool{{Name: "own"}}
		sent, err := client.Preview(t.Context(), req)
		check.NoError(t, err)
		check.Contains(t, sent.Body, `"new":{"b":1.50,"a":2}`, `"name":"own"`, `},{"type":"hosted"}]`)
		check.Equal(t, "a key set to null", jsonx.Value(sent.Body).Get("store"), nil)
		for _, reserved := range []string{`{"model":"other"}`, `{"stream":true}`, `{"input":[],"messages":[]}`} {
			if _, err := client.Preview(t.Context(), withOptions(model, reserved)); !errors.Is(err, agx.KindInvalidInput) {
				t.Errorf("%s with %s: the error is %v", model, reserved, err)
			}
		}
	}
}

func TestRequestParamsHaveTheSpecsNames(t *testing.T) {
	for _, model := range []string{"openai:gpt-4o", "claude:claude-haiku-4-5", chatModel} {
		client, _ := simulated(t)
		req := hello(model)
		req.Temperature = new(0.0)
		req.MaxTokens = 200
		req.Stream = true
		req.Schema = []byte(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)
		params := jsonx.Value(do(t, client, req).RequestParams)
		check.Contains(t, params, `"temperature":0`, `"max_output_tokens":200`, `"text":{"format":{"type":"json_schema"`)
		check.Equal(t, "the other keys", string(params.Without("model", "temperature", "max_output_tokens", "text")), "{}")
	}
}

func TestRequestParamsHoldNoSecrets(t *testing.T) {
	req := withOptions(chatModel, `{"api_key":"hidden","servers":[{"authorization_token":"hidden"}],"seed":7,"author":"Ada"}`)
	params := do(t, answering(t, `{"choices":[{"message":{"content":"Hi"}}]}`), req).RequestParams
	check.Equal(t, "params", string(params), `{"model":"local-model","api_key":"****","servers":"****","seed":7,"author":"Ada"}`)
}

// Previews send nothing, so the presets' real addresses are never reached.
func TestPresetsShapeTheRequest(t *testing.T) {
	shapes := map[string]struct{ has, lacks string }{
		"ollama":     {`"max_tokens":50`, "tool_choice"},
		"llamacpp":   {"[System message]", `"role":"system"`},
		"vllm":       {"[System message]", `"role":"system"`},
		"groq":       {`"include_usage":true`, `"reasoning":`},
		"deepseek":   {`"reasoning_content":""`, "json_schema"},
		"mistral":    {`"tool_call_id":"`, "a_long_call_id"},
		"openrouter": {`"cache_control":`, "prompt_cache_key"},
		"gemini":     {`"reasoning":"Hm"`, `"store"`},
		"xai":        {`"tool_choice":"required"`, `"stop"`},
	}
	check.Equal(t, "presets", len(openaichat.Presets()), len(shapes))
	for _, preset := range openaichat.Presets() {
		provider := openaichat.New(openaichat.Config{BaseURL: preset.BaseURL, Quirks: preset.Quirks})
		client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{preset.Name: provider}})
		check.NoError(t, err)
		dialect := provider.Model("m").Dialect
		origin := &agx.Origin{API: dialect.API, Host: dialect.Host, Model: "m", Data: []byte(`{"field":"reasoning"}`)}
		sent, err := client.Preview(t.Context(), &agx.Request{
			Model: "m", MaxTokens: 50, Stream: true, Stop: []string{"END"}, Cache: &agx.Cache{},
			Tools: []agx.Tool{{Name: "f"}}, ToolChoice: "required", Schema: []byte(`{"type":"object","properties":{}}`),
			Messages: []agx.Message{agx.User("Hello."), {Role: agx.RoleAssistant, Content: []agx.Part{
				{Type: agx.PartReasoning, Text: "Hm", Origin: origin},
				{Type: agx.PartToolCall, Name: "f", CallID: "a_long_call_id", Arguments: "{}"},
			}}, agx.ToolResult("a_long_call_id", "done"), agx.System("Be brief."), agx.User("Go on.")},
		})
		check.NoError(t, err)
		check.NoError(t, testkit.CheckWire("/chat/completions", jsonx.Value(sent.Body)))
		check.Equal(t, "address", sent.URL, preset.BaseURL+"/chat/completions")
		check.Contains(t, sent.Body, shapes[preset.Name].has)
		if strings.Contains(string(sent.Body), shapes[preset.Name].lacks) {
			t.Errorf("%s is sent %s: %s", preset.Name, shapes[preset.Name].lacks, sent.Body)
		}
		detected := openaichat.New(openaichat.Config{BaseURL: preset.BaseURL + "/"}).Model("m").Dialect
		if preset.KeyVariable != "" {
			check.Equal(t, preset.Name+", known by its address", detected, dialect)
		}
	}
}

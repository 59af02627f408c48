package messages

import (
	"cmp"
	"encoding/json"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

var requestKeys = inbound.Keys{
	Known: []string{
		"model", "messages", "system", "max_tokens", "stream", "temperature", "top_p", "stop_sequences", "tools",
		"tool_choice", "thinking", "output_config", "output_format", "cache_control", "service_tier", "metadata",
	},
	Guarded: []string{"container", "mcp_servers", "speed", "inference_geo"},
}

var clientPaths = map[string]string{
	"maxTokens": "max_tokens", "topP": "top_p", "stop": "stop_sequences", "toolChoice": "tool_choice",
	"reasoning": "thinking", "reasoning.budgetTokens": "thinking.budget_tokens",
	"reasoning.effort": "output_config.effort",
	"schema":           "output_config.format.schema", "cache.ttl": "cache_control.ttl", "serviceTier": "service_tier",
}

// maxToolName is the length of the longest name that this API takes.
const maxToolName = 128

// Read reads a client's request, or its request for a count of tokens.
func Read(body []byte, limits agx.Limits) (*inbound.Request, error) {
	in, err := inbound.Parse(inbound.Messages, body, limits)
	if err != nil {
		return nil, err
	}
	in.Paths = clientPaths
	in.SortKeys(&requestKeys)
	readSettings(in)
	readReasoning(in)
	readFormat(in)
	readTools(in)
	readToolChoice(in)
	readSystem(in)
	readHistory(in)
	return in, in.Finish()
}

func readSettings(in *inbound.Request) {
	body := in.Body()
	req := &in.Read
	req.Model = body.Get("model").Needed().Text()
	req.Stream = body.Get("stream").True()
	req.Temperature = body.Get("temperature").Number()
	req.TopP = body.Get("top_p").Number()
	req.Stop = body.Get("stop_sequences").Texts()
	req.Cache = inbound.CacheMark(body.Get("cache_control"))
	if limit := body.Get("max_tokens"); limit.Present() {
		req.MaxTokens = max(limit.Count(), 1) // 0 only warms the cache, and to AGX it is no limit at all
	}
	req.ServiceTier = body.Get("service_tier").Text()
	if req.ServiceTier == "standard_only" {
		req.ServiceTier = "standard"
	}

	in.Session = body.Get("metadata").Get("user_id").Text()
	in.SetMetadata("user", in.Session)
}

// defaultEffort is that of Anthropic's models.
const defaultEffort = "high"

func readReasoning(in *inbound.Request) {
	thinking := in.Body().Get("thinking")
	effort := in.Body().Get("output_config").Get("effort").Text()
	switch thinking.Get("type").Text() {
	case "disabled", "between_tools":
		in.Read.Reasoning = &agx.Reasoning{Effort: "none"}
	case "enabled":
		in.Read.Reasoning = &agx.Reasoning{Effort: effort, BudgetTokens: thinking.Get("budget_tokens").Count()}
	default:
		if thinking.Present() || effort != "" {
			in.Read.Reasoning = &agx.Reasoning{Effort: cmp.Or(effort, defaultEffort)}
			in.ThinksIfAble = true
		}
	}
}

func readFormat(in *inbound.Request) {
	format := in.Body().Get("output_format") // its place while it was in beta
	for key, value := range in.Body().Get("output_config").Members() {
		switch key {
		case "effort":
		case "format":
			format = value
		default:
			in.Pass(value)
		}
	}
	if format.Present() {
		in.Read.Schema = json.RawMessage(format.Get("schema").Needed().Object())
		in.SchemaBinds = true
	}
}

func readTools(in *inbound.Request) {
	for tool := range in.Body().Get("tools").Items() {
		if kind := tool.Get("type").Text(); kind != "" && kind != "custom" {
			in.Tools.ListVendors(tool)
			continue
		}
		name := tool.Get("name").Needed().Text()
		flat := in.Declare(tool, inbound.Tool{Name: name}, agx.Tool{
			Description: tool.Get("description").Text(),
			Parameters:  json.RawMessage(tool.Get("input_schema").Object()),
			Strict:      tool.Get("strict").True(),
			Cache:       inbound.CacheMark(tool.Get("cache_control")),
		})
		raw := tool.Object()
		if !takesName(name) {
			raw = raw.With("name", jsonx.Quote(flat))
		}
		in.Tools.List(tool, raw)
	}
}

func takesName(name string) bool { return ids.Plain(name) && len(name) <= maxToolName }

// nativeName returns the name under which a native provider was given a tool.
func nativeName(tools *inbound.Toolbox, flat string) string {
	if name := tools.Find(flat).Name; takesName(name) {
		return name
	}
	return flat
}

func readToolChoice(in *inbound.Request) {
	choice := in.Body().Get("tool_choice")
	if !choice.Present() {
		return
	}
	switch kind := choice.Get("type").Needed().Text(); kind {
	case "auto", "none":
		in.Read.ToolChoice = kind
	case "any":
		in.ForceAny(choice)
	case "tool":
		in.Force(choice, "", choice.Get("name").Needed().Text())
	default:
		in.Pass(choice)
	}
	if choice.Get("disable_parallel_tool_use").True() {
		in.Read.ParallelToolCalls = new(false)
	}
}

package chat

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

var requestKeys = inbound.Keys{
	Known: slices.Concat(openaiapi.SharedKeys, []string{
		"messages", "max_tokens", "max_completion_tokens", "stop", "seed", "reasoning_effort", "response_format", "tools",
		"tool_choice", "functions", "function_call", "n", "cache_control",
	}),
	Guarded:  []string{"audio", "prediction", "access_programs"},
	Optional: []string{"store", "web_search_options", "search_parameters", "enable_search", "search_settings"},
}

var clientPaths = map[string]string{
	"maxTokens": "max_tokens", "topP": "top_p", "toolChoice": "tool_choice", "reasoning": "reasoning_effort",
	"reasoning.effort": "reasoning_effort", "schema": "response_format.json_schema.schema", "serviceTier": "service_tier",
}

// Read reads a client's request.
func Read(body []byte, limits agx.Limits) (*inbound.Request, error) {
	in, err := inbound.Parse(inbound.Chat, body, limits)
	if err != nil {
		return nil, err
	}
	in.Paths = clientPaths
	in.SortKeys(&requestKeys)
	readSettings(in)
	readTools(in)
	readToolChoice(in)
	readHistory(in)
	return in, in.Finish()
}

func readSettings(in *inbound.Request) {
	openaiapi.ReadSettings(in)
	body := in.Body()
	req := &in.Read
	req.MaxTokens = cmp.Or(body.Get("max_completion_tokens").Count(), readTokenLimit(body.Get("max_tokens")))
	req.Stop = slices.DeleteFunc(body.Get("stop").Texts(), func(stop string) bool { return stop == "" })
	req.Seed = body.Get("seed").Integer()
	req.Cache = cmp.Or(inbound.CacheMark(body.Get("cache_control")), req.Cache)
	body.Get("stream_options").Get("include_usage").Flag()
	openaiapi.ReadEffort(in, body.Get("reasoning_effort"))

	format := body.Get("response_format")
	if details := format.Get("json_schema"); details.Present() {
		openaiapi.ReadFormat(in, format, details)
	} else {
		openaiapi.ReadFormat(in, format, format)
	}

	if choices := body.Get("n"); choices.Count() > 1 {
		in.Guard(choices, "n")
		in.Require(choices, "the provider has another API, which gives one choice")
	}
	if body.Get("audio").Present() {
		in.Require(body.Get("audio"), "the provider has another API, which does not speak")
	}
}

// readTokenLimit takes -1 for no limit, as local servers do.
func readTokenLimit(limit inbound.Value) int {
	if string(limit.Raw()) == "-1" {
		return 0
	}
	return limit.Count()
}

func readTools(in *inbound.Request) {
	for tool := range in.Body().Get("tools").Items() {
		switch tool.Get("type").Text() {
		case "function", "":
			readFunction(in, tool, tool.Get("function").Needed())
		case "custom":
			readCustomTool(in, tool)
		default:
			in.Tools.ListVendors(tool)
		}
	}
	for function := range in.Body().Get("functions").Items() {
		readFunction(in, function, function)
	}
	if usesFunctions(in) {
		in.Read.ParallelToolCalls = new(false) // such a reply has room for one call
	}
}

// usesFunctions reports whether the client has the API's first form of tools. Providers are sent the later one.
func usesFunctions(in *inbound.Request) bool {
	return in.Setting("functions").First() != nil && in.Setting("tools").First() == nil
}

func readFunction(in *inbound.Request, entry, function inbound.Value) {
	tool := openaiapi.ReadFunction(function)
	tool.Cache = inbound.CacheMark(entry.Get("cache_control"))
	name := function.Get("name").Needed().Text()
	flat := in.Declare(entry, inbound.Tool{Name: name}, tool)

	raw := entry.Object()
	if !entry.Get("function").Present() {
		raw = jsonx.Value(`{"type":"function"}`).With("function", raw)
	}
	if flat != name {
		raw = raw.With("function", function.Object().With("name", jsonx.Quote(flat)))
	}
	in.Tools.List(entry, raw)
}

// readCustomTool makes a function of it for every provider, since few servers on this API have custom tools.
func readCustomTool(in *inbound.Request, entry inbound.Value) {
	custom := entry.Get("custom").Needed()
	function := inbound.CustomFunction(custom.Get("description").Text(), custom.Get("format").Get("grammar"))
	tool := inbound.Tool{Name: custom.Get("name").Needed().Text(), Form: inbound.Custom}
	function.Name = in.Declare(entry, tool, function)

	var w jsonx.Writer
	writeTool(&w, &function)
	in.Tools.List(entry, w.Buf)
}

func readToolChoice(in *inbound.Request) {
	choice := in.Body().Get("tool_choice")
	if !choice.Present() {
		choice = in.Body().Get("function_call")
	}
	switch {
	case !choice.Present():
	case choice.Kind() == '"':
		readMode(in, choice)
	case choice.Get("type").Is("allowed_tools"):
		allowed := map[string]bool{}
		for tool := range choice.Get("allowed_tools").Get("tools").Items() {
			allowed[in.Tools.Flat("", chosenName(tool))] = true
		}
		in.Narrow(allowed)
		readMode(in, choice.Get("allowed_tools").Get("mode").Needed())
	default:
		in.Force(choice, "", chosenName(choice))
	}
}

func readMode(in *inbound.Request, mode inbound.Value) {
	switch word := mode.Text(); word {
	case "auto", "none":
		in.Read.ToolChoice = word
	case "required", "any":
		in.ForceAny(mode)
	default:
		mode.Fail("expected auto, none, required or a tool")
	}
}

func chosenName(choice inbound.Value) string {
	return cmp.Or(
		choice.Get("function").Get("name").Text(),
		choice.Get("custom").Get("name").Text(),
		choice.Get("name").Text(),
		choice.Get("type").Text(),
	)
}

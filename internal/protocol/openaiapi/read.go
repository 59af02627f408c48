package openaiapi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// SharedKeys are those that [ReadSettings] reads.
var SharedKeys = []string{
	"model", "stream", "stream_options", "temperature", "top_p", "service_tier", "parallel_tool_calls", "metadata", "user",
	"safety_identifier", CacheKey,
}

// ReadSettings reads what a client's request has in common on Responses and Chat Completions.
func ReadSettings(in *inbound.Request) {
	body := in.Body()
	req := &in.Read
	req.Model = body.Get("model").Needed().Text()
	req.Stream = body.Get("stream").True()
	req.Temperature = body.Get("temperature").Number()
	req.TopP = body.Get("top_p").Number()
	req.ServiceTier = body.Get("service_tier").Text()
	req.ParallelToolCalls = body.Get("parallel_tool_calls").Flag()

	for key, value := range body.Get("metadata").Members() {
		in.SetMetadata(key, value.Raw().TextOrCompact())
	}
	in.SetMetadata("user", cmp.Or(body.Get("user").Text(), body.Get("safety_identifier").Text()))

	// A client that has a key for the cache counts on one, and Anthropic's is off unless it is asked for.
	in.Session = body.Get(CacheKey).Text()
	if in.Session != "" {
		req.Cache = &agx.Cache{}
	}
}

// ReadEffort reads a reasoning effort. A word that AGX does not know is left to a native provider.
func ReadEffort(in *inbound.Request, effort inbound.Value) {
	if slices.Contains(modelrules.Efforts, effort.Text()) {
		in.Read.Reasoning = &agx.Reasoning{Effort: effort.Text()}
	} else {
		in.Pass(effort)
	}
}

// ReadFormat reads an output format. Its schema and its strict flag are members of details.
func ReadFormat(in *inbound.Request, format, details inbound.Value) {
	switch format.Get("type").Text() {
	case "", "text":
	case "json_object", "json_schema":
		in.Read.Type = agx.TypeJSON
		in.Read.Schema = json.RawMessage(details.Get("schema").Object())
		in.SchemaBinds = details.Get("strict").True()
	default:
		in.Require(format, "only a provider with the same API has this format")
	}
}

// ReadFunction reads the members that describe a function.
func ReadFunction(function inbound.Value) agx.Tool {
	return agx.Tool{
		Description: function.Get("description").Text(),
		Parameters:  json.RawMessage(function.Get("parameters").Object()),
		Strict:      function.Get("strict").True(),
	}
}

// TakesName reports whether OpenAI's APIs take a tool's name.
func TakesName(name string) bool { return ids.Plain(name) && len(name) <= ids.MaxName }

// ReadCacheMark reads the mark of a part, in OpenAI's way or in Anthropic's.
func ReadCacheMark(part inbound.Value) *agx.Cache {
	return cmp.Or(inbound.CacheMark(part.Get("prompt_cache_breakpoint")), inbound.CacheMark(part.Get("cache_control")))
}

// FileAddress returns a file's data, which may be bare base64, as an address.
func FileAddress(data, name string) string {
	const longestScheme = len("https://")
	if data == "" || media.IsDataURL(data) || slices.Contains([]byte(data[:min(len(data), longestScheme)]), ':') {
		return data
	}
	return media.Join(cmp.Or(media.SniffBase64(data), media.Label("", name), media.Binary), data)
}

// Package openaiapi holds what the Responses and Chat Completions adapters
// share: some settings, usage, and the embedding, transcription and image APIs.
package openaiapi

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/wire"
)

// BaseURL is OpenAI's own.
const BaseURL = "https://api.openai.com/v1"

var serviceTiers = map[string]string{
	"standard": "default", "default": "default", "auto": "auto", "flex": "flex", "scale": "scale",
	"priority": "priority", "fast": "fast", "ultrafast": "ultrafast",
}

// Dialect returns the rules that both APIs have.
func Dialect(api, host string) agx.Dialect {
	return agx.Dialect{
		API: api, Host: host, Schemas: agx.SchemasOpenAI, ServiceTiers: serviceTiers,
		MediaTypes:    []string{"image/jpeg", "image/png", "image/gif", "image/webp", media.PDF},
		MaxFileBase64: (50 << 20) / 3 * 4, MaxAudioBytes: 25 << 20,
		// The limit is 300,000 tokens, and no token is shorter than a byte.
		MaxInputs: 2048, MaxInputBytes: 300_000,
	}
}

// Extend adds embeddings, transcription and images to an adapter for conversations.
// Embeddings are asked for in the given format when the caller has not chosen one.
func Extend(a wire.Adapter, embeddingFormat string) wire.Adapter {
	encode, decoder := a.Encode, a.Decoder
	a.Encode = func(req *agx.Request, model agx.ModelInfo) (*wire.Message, error) {
		switch req.Type {
		case agx.TypeEmbedding:
			return encodeEmbedding(req, embeddingFormat)
		case agx.TypeTranscription:
			return encodeTranscription(req)
		case agx.TypeImage:
			return encodeImage(req)
		}
		return encode(req, model)
	}
	a.Decoder = func(reply *wire.Reply) wire.Decoder {
		switch reply.Request.Type {
		case agx.TypeEmbedding:
			return &embeddingDecoder{reply: reply}
		case agx.TypeTranscription:
			reply.Role = agx.RoleUser
			return &transcriptDecoder{reply: reply}
		case agx.TypeImage:
			return &imageDecoder{reply: reply}
		}
		return decoder(reply)
	}
	return a
}

// Effort returns the reasoning effort to send. These APIs take no budget.
func Effort(req *agx.Request, m *wire.Message) string {
	r := req.Reasoning
	if r == nil {
		return ""
	}
	effort := cmp.Or(r.Effort, "medium")
	if r.BudgetTokens > 0 {
		m.Warnings = append(m.Warnings, agx.Warning{
			Code: agx.WarnSettingAdjusted, Path: "reasoning.budgetTokens", Message: "this API takes no budget; the effort " + effort + " is sent",
		})
	}
	return effort
}

// WriteSchema writes the members of a json_schema format.
func WriteSchema(w *jsonx.Writer, req *agx.Request) {
	w.Field("name", "schema").Key("strict").Bool(!req.SchemaAsHint).Key("schema").Raw(req.Schema)
}

// WriteToolChoice writes the tool settings; writeName names a forced tool in the API's way.
func WriteToolChoice(w *jsonx.Writer, req *agx.Request, writeName func()) {
	if !wire.HasTools(req) {
		return
	}
	switch req.ToolChoice {
	case "", "auto", "none", "required":
		w.Optional("tool_choice", req.ToolChoice)
	default:
		w.Key("tool_choice").Open('{').Field("type", "function")
		writeName()
		w.Close('}')
	}
	if req.ParallelToolCalls != nil {
		w.Key("parallel_tool_calls").Bool(*req.ParallelToolCalls)
	}
}

// WriteCache steers requests that begin alike to the same cache, which is otherwise automatic.
func WriteCache(w *jsonx.Writer, req *agx.Request, model *agx.ModelInfo) {
	if req.Cache == nil {
		return
	}
	w.Field("prompt_cache_key", "agx-"+ids.Call(model.Name+req.Messages[0].Text()))
	if ttl := req.Cache.TTL; ttl != "" && slices.Index(model.CacheTTLs, ttl) != 0 {
		w.Key("prompt_cache_options").Open('{').Field("ttl", ttl).Close('}')
	}
}

// Tier returns a reply's service tier under AGX's name for it.
func Tier(value jsonx.Value) string {
	if value.Is("default") || value.Is("auto") || value.Is("on_demand") {
		return "standard"
	}
	return value.Text()
}

// Arguments returns a call's arguments, which some servers send as an object.
func Arguments(value jsonx.Value, scratch *[]byte) []byte {
	if value.Kind() == '{' {
		return jsonx.Compact(value)
	}
	s := jsonx.Scan(value)
	return s.Text(scratch)
}

// ReadUsage reads usage in any of OpenAI's shapes, and makes its input figures disjoint.
func ReadUsage(usage jsonx.Value, res *agx.Response) {
	var prompt, output, total, read, written, reasoning int
	var billing agx.Billing
	for key, value := range usage.Fields() {
		switch string(key) {
		case "prompt_tokens", "input_tokens":
			prompt = max(prompt, value.Count())
		case "completion_tokens", "output_tokens":
			output = max(output, value.Count())
		case "total_tokens":
			total = value.Count()
		case "prompt_tokens_details", "input_tokens_details", "input_token_details":
			read, written = max(read, value.Get("cached_tokens").Count()), max(written, value.Get("cache_write_tokens").Count())
			billing.AudioTokens, billing.ImageTokens = value.Get("audio_tokens").Count(), value.Get("image_tokens").Count()
			billing.LongCacheWriteTokens = value.Get("cache_write_tokens_details").Get("ttl_12h_tokens").Count()
		case "cache_write_tokens_details":
			billing.LongCacheWriteTokens = value.Get("ttl_12h_tokens").Count()
		case "completion_tokens_details", "output_tokens_details":
			reasoning = max(reasoning, value.Get("reasoning_tokens").Count())
		case "reasoning_tokens":
			reasoning = max(reasoning, value.Count())
		case "cached_tokens", "prompt_cache_hit_tokens", "num_cached_tokens", "cache_read_input_tokens":
			read = max(read, value.Count())
		case "cache_creation_input_tokens":
			written = max(written, value.Count())
		case "seconds":
			billing.AudioSeconds = value.Float()
		}
	}
	if prompt+output+total == 0 && billing.AudioSeconds == 0 {
		return
	}
	switch {
	case prompt == 0 && output == 0: // an embedding server that gives only the total
		prompt = total
	case res.Type == agx.TypeTranscription: // the total may count audio that the prompt does not
		prompt = max(prompt, total-output)
	case total > prompt+output: // some servers leave reasoning out of the output, but not out of the total
		output = total - prompt
	}
	if read+written <= prompt { // or else the server has left them out already
		prompt -= read + written
	}
	u := &res.Usage
	u.InputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens = prompt, read, written
	u.OutputTokens, u.ReasoningOutputTokens = max(output, reasoning), reasoning
	billing.AudioTokens = min(billing.AudioTokens, u.InputTokens)
	billing.ImageTokens = min(billing.ImageTokens, u.InputTokens-billing.AudioTokens)
	res.Billing = billing
}

package openaichat

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/openaiapi"
)

// Quirks holds the ways in which a server strays from the protocol. The zero value suits most.
type Quirks struct {
	// MaxCompletionTokens sends the token limit under that name. OpenAI's reasoning models get it anyway.
	MaxCompletionTokens bool `json:"max_completion_tokens,omitzero"`
	// NoStreamOptions does not ask for usage in a stream.
	NoStreamOptions bool `json:"no_stream_options,omitzero"`
	NoToolChoice    bool `json:"no_tool_choice,omitzero"`
	NoStop          bool `json:"no_stop,omitzero"`
	// NoJSONSchema puts a schema in the prompt and asks for any JSON object.
	NoJSONSchema bool `json:"no_json_schema,omitzero"`
	// NoReasoningReplay never sends reasoning back.
	NoReasoningReplay bool `json:"no_reasoning_replay,omitzero"`
	// RequireReasoningContent gives every assistant message that field when there are tools.
	RequireReasoningContent bool `json:"require_reasoning_content,omitzero"`
	NineCharCallIDs         bool `json:"nine_char_call_ids,omitzero"`
	NoUserAfterTool         bool `json:"no_user_after_tool,omitzero"`
	NoLateSystem            bool `json:"no_late_system,omitzero"`
	NoPrefill               bool `json:"no_prefill,omitzero"`
	// CacheKey and CacheControl turn on caching in OpenAI's way and in Anthropic's. Other servers cache unasked.
	CacheKey     bool `json:"cache_key,omitzero"`
	CacheControl bool `json:"cache_control,omitzero"`
}

// Preset describes a known server.
type Preset struct {
	Name, BaseURL string
	// KeyVariable is the environment variable that usually holds its key. Local servers have none.
	KeyVariable string
	Quirks      Quirks
}

var presets = []Preset{
	{"ollama", "http://localhost:11434/v1", "", Quirks{NoToolChoice: true}},
	{"llamacpp", "http://localhost:8080/v1", "", Quirks{NoLateSystem: true, NoPrefill: true}},
	{"vllm", "http://localhost:8000/v1", "", Quirks{NoLateSystem: true}},
	{"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", Quirks{NoReasoningReplay: true}},
	{"deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", Quirks{RequireReasoningContent: true, NoJSONSchema: true}},
	{"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", Quirks{
		NoStreamOptions: true, NineCharCallIDs: true, NoUserAfterTool: true, NoLateSystem: true, NoPrefill: true,
	}},
	{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", Quirks{CacheControl: true}},
	{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", Quirks{NoLateSystem: true, NoPrefill: true}},
	{"xai", "https://api.x.ai/v1", "XAI_API_KEY", Quirks{NoStop: true}},
}

// Presets lists the known servers: ollama, llamacpp, vllm, groq, deepseek, mistral, openrouter, gemini and xai.
func Presets() []Preset { return slices.Clone(presets) }

func (q Quirks) dialect(host string) agx.Dialect {
	d := openaiapi.Dialect("openai-chat", host)
	d.MaxCallID, d.MaxStops, d.NoResultMedia, d.NoFileURLs = 40, 4, true, true
	d.MediaTypes = append(d.MediaTypes, "audio/wav", "audio/mpeg")
	d.NineCharCallIDs, d.NoUserAfterTool, d.NoLateSystem, d.NoToolChoice = q.NineCharCallIDs, q.NoUserAfterTool, q.NoLateSystem, q.NoToolChoice
	if q.NoStop {
		d.MaxStops = -1
	}
	if q.NoJSONSchema {
		d.Schemas = agx.SchemasInPrompt
	}
	return d
}

package openaichat

import "slices"

// Preset describes a known server. To use one, copy its BaseURL and Quirks into a [Config].
type Preset struct {
	// Name is its type in agx.yaml, and BaseURL its usual address.
	Name, BaseURL string
	// KeyVariable is the environment variable that usually holds its key. Local servers have none.
	KeyVariable string
	// Quirks holds the ways in which it strays from the protocol.
	Quirks Quirks
}

var presets = []Preset{
	{
		Name:    "ollama",
		BaseURL: "http://localhost:11434/v1",
		Quirks:  Quirks{NoToolChoice: true},
	},
	{
		Name:    "llamacpp",
		BaseURL: "http://localhost:8080/v1",
		Quirks:  Quirks{NoLateSystem: true, NoPrefill: true, JoinTurns: true},
	},
	{
		Name:    "vllm",
		BaseURL: "http://localhost:8000/v1",
		Quirks:  Quirks{NoLateSystem: true, JoinTurns: true},
	},
	{
		Name:        "groq",
		BaseURL:     "https://api.groq.com/openai/v1",
		KeyVariable: "GROQ_API_KEY",
		Quirks:      Quirks{NoReasoningReplay: true, vendor: groq},
	},
	{
		Name:        "deepseek",
		BaseURL:     "https://api.deepseek.com/v1",
		KeyVariable: "DEEPSEEK_API_KEY",
		Quirks:      Quirks{RequireReasoningContent: true, NoJSONSchema: true, JoinTurns: true},
	},
	{
		Name:        "mistral",
		BaseURL:     "https://api.mistral.ai/v1",
		KeyVariable: "MISTRAL_API_KEY",
		Quirks: Quirks{
			NoStreamOptions: true, NineCharCallIDs: true, NoUserAfterTool: true, NoLateSystem: true, NoPrefill: true,
			vendor: mistral,
		},
	},
	{
		Name:        "openrouter",
		BaseURL:     "https://openrouter.ai/api/v1",
		KeyVariable: "OPENROUTER_API_KEY",
		Quirks:      Quirks{CacheControl: true, StatesCost: true},
	},
	{
		Name:        "gemini",
		BaseURL:     "https://generativelanguage.googleapis.com/v1beta/openai",
		KeyVariable: "GEMINI_API_KEY",
		Quirks:      Quirks{NoLateSystem: true, NoPrefill: true, JoinTurns: true, vendor: gemini},
	},
	{
		Name:        "xai",
		BaseURL:     "https://api.x.ai/v1",
		KeyVariable: "XAI_API_KEY",
		Quirks:      Quirks{NoStop: true, vendor: xai, StatesCost: true},
	},
}

// Presets returns a copy of the list of known servers: ollama, llamacpp,
// vllm, groq, deepseek, mistral, openrouter, gemini and xai.
func Presets() []Preset { return slices.Clone(presets) }

// arePresets reports whether the quirks show a server to be one of the known ones.
func (q Quirks) arePresets() bool {
	return q.vendor != nil || slices.ContainsFunc(presets, func(p Preset) bool { return p.Quirks == q })
}

// quirksAt returns the quirks of the preset that an address proves a server to be, or none.
func quirksAt(baseURL string) Quirks {
	for _, preset := range presets {
		// Any program may listen on a local preset's port, so of those only Ollama's own is taken as proof.
		isLocal := preset.KeyVariable == ""
		if preset.BaseURL == baseURL && (!isLocal || preset.Name == "ollama") {
			return preset.Quirks
		}
	}
	return Quirks{}
}

package agx

import (
	"encoding/json"
	"io"
)

// RequestType says what a request asks for.
type RequestType string

// The request types. When Request.Type is empty, Input makes it an embedding,
// File a transcription, Schema a JSON request, and anything else text.
const (
	TypeText          RequestType = "text"
	TypeVision        RequestType = "vision"
	TypeJSON          RequestType = "json"
	TypeImage         RequestType = "image"
	TypeEmbedding     RequestType = "embedding"
	TypeTranscription RequestType = "transcription"
)

// Request is any request to a model. A Client never changes one.
// Optional numbers are pointers, so that 0 is sent: write new(0.0).
type Request struct {
	Type RequestType `json:"type,omitzero"`
	// Model is a name, an alias, or provider:name.
	Model string `json:"model,omitzero"`
	// Fallback lists the models to try, in order, when Model fails.
	Fallback []string `json:"fallback,omitempty"`
	// Conversation is the id of a stored conversation that Messages continue.
	Conversation string    `json:"conversation,omitzero"`
	Messages     []Message `json:"messages,omitempty"`
	// Files become parts of the last user message.
	Files []File `json:"files,omitempty"`

	// Schema is the JSON Schema that the reply must fit.
	Schema json.RawMessage `json:"schema,omitzero"`
	// Corrections is how many times a reply that does not fit Schema may go back to the model.
	Corrections int `json:"corrections,omitzero"`
	// SchemaAsHint asks the provider not to enforce Schema. The reply is
	// validated all the same. A Client sets it when the provider's subset
	// cannot express the schema.
	SchemaAsHint bool `json:"schemaAsHint,omitzero"`

	Tools []Tool `json:"tools,omitempty"`
	// ToolChoice is "auto", "none", "required" or a tool's name.
	ToolChoice        string `json:"toolChoice,omitzero"`
	ParallelToolCalls *bool  `json:"parallelToolCalls,omitzero"`

	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"topP,omitzero"`
	// MaxTokens is unset at 0.
	MaxTokens int        `json:"maxTokens,omitzero"`
	Stop      []string   `json:"stop,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitzero"`
	// Cache turns on the provider's prompt caching.
	Cache       *Cache `json:"cache,omitzero"`
	ServiceTier string `json:"serviceTier,omitzero"`

	Stream bool `json:"stream,omitzero"`
	// StreamCallback receives each event of Client.Do, and implies Stream.
	StreamCallback func(Event) `json:"-"`
	// RetryMidStream allows a retry or a fallback after deltas were delivered.
	// The reader must then handle StreamReset.
	RetryMidStream bool `json:"retryMidStream,omitzero"`
	// Strict refuses a request whose history or settings would have to be changed.
	Strict bool `json:"strict,omitzero"`

	// Input holds the texts to embed.
	Input      []string `json:"input,omitzero"`
	Dimensions int      `json:"dimensions,omitzero"`
	// EncodingFormat is "float" or "base64" on the wire. The response holds floats.
	EncodingFormat string `json:"encoding_format,omitzero"`

	// File is the audio to transcribe.
	File     *File  `json:"file,omitzero"`
	Language string `json:"language,omitzero"`
	Prompt   string `json:"prompt,omitzero"`
	// ResponseFormat is "json", "text", "srt", "vtt", "verbose_json" or "diarized_json".
	ResponseFormat string `json:"response_format,omitzero"`

	Image *ImageOptions `json:"image,omitzero"`

	// Metadata is stored with the conversation and is not sent to the provider.
	Metadata map[string]string `json:"metadata,omitempty"`
	// ProviderOptions holds, by provider name, an object to merge into that provider's wire request.
	ProviderOptions map[string]json.RawMessage `json:"providerOptions,omitempty"`

	Extra Extra `json:"-"`
}

// File is an attachment. Its content is the first of Data, Reader, Base64 and
// URL that is set, and its media type comes from its bytes.
type File struct {
	Data []byte `json:"buffer,omitempty"`
	// Reader is read to its end, once.
	Reader io.Reader `json:"-"`
	Base64 string    `json:"base64,omitzero"`
	// URL is handed to the provider. AGX never fetches it.
	URL string `json:"url,omitzero"`
	// Path is read by the agx command only. In Go, use ReadFile.
	Path      string `json:"path,omitzero"`
	Name      string `json:"originalname,omitzero"`
	MediaType string `json:"mimetype,omitzero"`
	Extra     Extra  `json:"-"`
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Parameters is the JSON Schema of the arguments, an object.
	Parameters json.RawMessage `json:"parameters,omitzero"`
	// Strict has the provider enforce Parameters.
	Strict bool  `json:"strict,omitzero"`
	Extra  Extra `json:"-"`
}

// Reasoning asks a model to think. Each field stands in for the other on a model that takes only one.
type Reasoning struct {
	// Effort is "none", "minimal", "low", "medium", "high", "xhigh" or "max".
	Effort       string `json:"effort,omitzero"`
	BudgetTokens int    `json:"budgetTokens,omitzero"`
	Extra        Extra  `json:"-"`
}

// Cache holds the options of prompt caching.
type Cache struct {
	// TTL is a lifetime such as "1h". Empty is the provider's default.
	TTL   string `json:"ttl,omitzero"`
	Extra Extra  `json:"-"`
}

// ImageOptions holds the options of an image request.
type ImageOptions struct {
	N       int    `json:"n,omitzero"`
	Size    string `json:"size,omitzero"`
	Quality string `json:"quality,omitzero"`
	Format  string `json:"format,omitzero"`
	// Mask is transparent where the first image is to be edited.
	Mask  *File `json:"mask,omitzero"`
	Extra Extra `json:"-"`
}

func (r *Request) resolvedType() RequestType {
	switch {
	case r.Type != "" && (r.Type != TypeText && r.Type != TypeVision || len(r.Schema) == 0):
		return r.Type
	case r.Input != nil:
		return TypeEmbedding
	case r.File != nil:
		return TypeTranscription
	case len(r.Schema) > 0:
		return TypeJSON
	}
	return TypeText
}

func (t RequestType) conversational() bool { return t == TypeText || t == TypeVision || t == TypeJSON }

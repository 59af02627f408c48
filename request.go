package agx

import "encoding/json"

// RequestType says what a request asks for.
type RequestType string

// The request types. When Request.Type is empty, Input makes it an embedding,
// File a transcription, Schema a JSON request, and anything else text.
const (
	TypeText          RequestType = "text"          // a conversation's next turn
	TypeVision        RequestType = "vision"        // the same; any conversation may have images
	TypeJSON          RequestType = "json"          // a turn that is one JSON value
	TypeImage         RequestType = "image"         // a new image, or an edit of the attached ones
	TypeEmbedding     RequestType = "embedding"     // a vector for each of Input
	TypeTranscription RequestType = "transcription" // the words in File
)

// The words that a request's settings allow.
var (
	requestTypes    = []string{"text", "vision", "json", "image", "embedding", "transcription"}
	toolChoices     = []string{"auto", "none", "required"}
	responseFormats = []string{"json", "text", "srt", "vtt", "verbose_json", "diarized_json"}
	encodingFormats = []string{"float", "base64"}
)

func (t RequestType) conversational() bool { return t == TypeText || t == TypeVision || t == TypeJSON }

// Request is any request to a model. Most need only Model and Messages. A Client never changes one.
//
// A setting that is left at its zero value is not sent, so the provider's default holds. Optional numbers are
// pointers, so that 0 can be sent: write new(0.0). A setting that the model would refuse is dropped or adjusted,
// with a warning, and so is one that belongs to another type of request.
type Request struct {
	// Type may be left out, except for an image or for JSON with no Schema.
	Type RequestType `json:"type,omitzero"`
	// Model is a name, an alias, a pool or provider:name. Empty means the one that last answered in Conversation,
	// or else the client's default.
	Model string `json:"model,omitzero"`
	// Fallback lists the models to try, in order, when Model fails. They may be on any provider.
	// They are not tried after bad input, a refusal, JSON that was cut short, or cancellation.
	// A model whose calls keep failing is moved to the end of the list for a while.
	Fallback []string `json:"fallback,omitempty"`
	// Conversation is the id of a stored conversation that Messages continue. It needs a store's recorder.
	Conversation string `json:"conversation,omitzero"`
	// Affinity is the key by which requests stick to one member of a [Pool]. When it is empty, the key is the start of
	// the history, stored or not: its leading system messages and its first user message. It is never sent to a provider.
	// Where several users share a Client, begin it with the user's name, so that one cannot move another's conversation.
	Affinity string `json:"affinity,omitzero"`
	// Messages is the conversation so far, oldest first. It may have come from any model.
	Messages []Message `json:"messages,omitempty"`
	// Files become parts of the last user message.
	Files []File `json:"files,omitempty"`

	// Schema is the JSON Schema that the reply must fit. The reply is validated against it as it is written.
	Schema json.RawMessage `json:"schema,omitzero"`
	// Corrections is how many times, up to 10, a reply that does not fit Schema may
	// go back to the model. Each is paid for, and a stream's reader gets StreamReset.
	Corrections int `json:"corrections,omitzero"`
	// SchemaAsHint asks the provider not to enforce Schema. The reply is
	// validated all the same. A Client sets it when the provider's subset
	// cannot express the schema.
	SchemaAsHint bool `json:"schemaAsHint,omitzero"`

	// Tools lists the functions that the model may call, and the hosted tools that its provider may run.
	// The Client runs none of them; package agent runs the functions.
	Tools []Tool `json:"tools,omitempty"`
	// ToolChoice is "auto", "none", "required" or a tool's name.
	ToolChoice string `json:"toolChoice,omitzero"`
	// ParallelToolCalls, when false, allows at most one tool call in a reply.
	ParallelToolCalls *bool `json:"parallelToolCalls,omitzero"`

	// Temperature is from 0 to 2.
	Temperature *float64 `json:"temperature,omitzero"`
	// TopP is from 0 to 1.
	TopP *float64 `json:"topP,omitzero"`
	// MaxTokens bounds the reply, with its reasoning. It is unset at 0.
	MaxTokens int `json:"maxTokens,omitzero"`
	// Stop lists texts at which the model stops. None may be empty.
	Stop []string `json:"stop,omitempty"`
	// Seed asks for the same reply to the same request, as far as the provider can. Not every API takes one.
	Seed *int64 `json:"seed,omitzero"`
	// Reasoning asks the model to think, or not to. Nil leaves that to the model.
	Reasoning *Reasoning `json:"reasoning,omitzero"`
	// Cache turns on the provider's prompt caching. A part or a tool can have a mark of its own.
	Cache *Cache `json:"cache,omitzero"`
	// ServiceTier trades price for speed, as with "flex" or "priority", where the provider has that tier.
	ServiceTier string `json:"serviceTier,omitzero"`

	// Stream has the provider stream its reply even to Client.Do, which keeps
	// a long one from timing out. Client.Stream does so anyway.
	Stream bool `json:"stream,omitzero"`
	// StreamCallback receives each event of Client.Do, on the caller's goroutine, and implies Stream.
	StreamCallback func(Event) `json:"-"`
	// RetryMidStream allows a retry or a fallback after deltas were delivered.
	// The reader must then handle StreamReset.
	RetryMidStream bool `json:"retryMidStream,omitzero"`
	// Strict refuses a request of which anything would be ignored or changed: a key, a
	// setting, a file's label or the history. The error's Code is that of the warning.
	Strict bool `json:"strict,omitzero"`
	// NoReplyCache has the provider answer even if the client has a store's reply cache, and keeps the reply out of that.
	NoReplyCache bool `json:"noReplyCache,omitzero"`

	// Input holds the texts to embed. None may be empty.
	Input []string `json:"input,omitzero"`
	// Dimensions shortens the vectors, on a model that can.
	Dimensions int `json:"dimensions,omitzero"`
	// EncodingFormat is "float" or "base64" on the wire. The response holds floats.
	EncodingFormat string `json:"encoding_format,omitzero"`

	// File is the audio to transcribe.
	File *File `json:"file,omitzero"`
	// Language is the audio's, as in "en". Empty has the model detect it.
	Language string `json:"language,omitzero"`
	// Prompt guides a transcription, as with the spelling of names.
	Prompt string `json:"prompt,omitzero"`
	// ResponseFormat is "json", "text", "srt", "vtt", "verbose_json" or "diarized_json".
	// The last two fill Message.Segments.
	ResponseFormat string `json:"response_format,omitzero"`

	// Image holds the options of an image request, whose prompt is the last user message.
	Image *ImageOptions `json:"image,omitzero"`

	// Metadata is stored with the conversation and is not sent to the provider.
	Metadata map[string]string `json:"metadata,omitempty"`
	// ProviderOptions holds, by provider name, an object to merge into that provider's wire request. It can set
	// what Request has no field for. A null removes a key, and "tools" adds the provider's own tools.
	ProviderOptions map[string]json.RawMessage `json:"providerOptions,omitempty"`

	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// resolvedType returns the request's type, from its fields if it does not say. A schema makes text into JSON.
func (r *Request) resolvedType() RequestType {
	isTextWithSchema := (r.Type == TypeText || r.Type == TypeVision) && len(r.Schema) > 0
	switch {
	case r.Type != "" && !isTextWithSchema:
		return r.Type
	case r.Type == "" && r.Input != nil:
		return TypeEmbedding
	case r.Type == "" && r.File != nil:
		return TypeTranscription
	case len(r.Schema) > 0:
		return TypeJSON
	}
	return TypeText
}

// Tool is a function that the model may call or, if it has Hosted, a tool that the provider runs.
type Tool struct {
	// Name is 1 to 64 letters, digits, '_' and '-', and is unique in the request.
	Name string `json:"name"`
	// Description tells the model what the tool does, and when to use it.
	Description string `json:"description,omitzero"`
	// Parameters is the JSON Schema of the arguments, an object. Leave it out for a tool with none.
	// One that the provider would refuse is adjusted, with a warning, and the calls are mapped back to it.
	Parameters json.RawMessage `json:"parameters,omitzero"`
	// Strict has the provider enforce Parameters. If it cannot, the tool is sent non-strict, with a warning.
	Strict bool `json:"strict,omitzero"`
	// Cache marks the tools up to this one as a prefix to cache, as Part.Cache does.
	Cache *Cache `json:"cache,omitzero"`
	// Hosted makes it a hosted tool, which has none of the fields above. As JSON, its keys are the tool's own.
	Hosted *HostedTool `json:"-"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// Reasoning asks a model to think. Each field stands in for the other on a
// model that takes only one. With neither, the effort is "medium".
type Reasoning struct {
	// Effort is "none", "minimal", "low", "medium", "high", "xhigh" or "max".
	Effort string `json:"effort,omitzero"`
	// BudgetTokens is how many tokens it may think for. They count towards Request.MaxTokens.
	BudgetTokens int `json:"budgetTokens,omitzero"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// Cache holds the options of prompt caching. The zero value turns it on with the provider's defaults.
type Cache struct {
	// TTL is a lifetime such as "1h". The model gets the longest that it offers and that is no longer.
	// Empty is the provider's default.
	TTL string `json:"ttl,omitzero"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// ImageOptions holds the options of an image request. A zero field leaves the choice to the provider.
type ImageOptions struct {
	// N is how many images to make, up to 10.
	N int `json:"n,omitzero"`
	// Size is as in "1024x1024".
	Size string `json:"size,omitzero"`
	// Quality is the model's own word, such as "low" or "high".
	Quality string `json:"quality,omitzero"`
	// Format is "png", "jpeg" or "webp".
	Format string `json:"format,omitzero"`
	// Mask is transparent where the first image is to be edited.
	Mask *File `json:"mask,omitzero"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

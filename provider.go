package agx

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// Provider speaks one API. A Client does the rest: it repairs each request by
// the ModelInfo before Send sees it, and retries, validates and prices.
type Provider interface {
	// Model says what a model accepts and costs. The zero ModelInfo accepts everything.
	Model(name string) ModelInfo
	// Send makes one call. It ends with a StreamCompleted event that holds the
	// response, or with an error; an *Error may hold the partial response.
	// Before that it may yield deltas and done events, and the Client supplies
	// those that it leaves out. It must return soon after ctx ends.
	//
	// The request's Type is set, its Model has no provider prefix, its Files
	// have become parts, and its ProviderOptions hold this provider's entry only.
	Send(ctx context.Context, req *Request) iter.Seq2[Event, error]
}

// Previewer is a Provider that can show a request without sending it.
type Previewer interface {
	Preview(ctx context.Context, req *Request) (*WireRequest, error)
}

// WireRequest is an HTTP request as a provider would send it, with its secrets masked.
type WireRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// Body is the JSON body, or a summary of the fields of an upload.
	Body     json.RawMessage `json:"body"`
	Warnings []Warning       `json:"warnings"`
}

// HTTPOptions configures how a provider's requests are made.
type HTTPOptions struct {
	// Client makes the requests. Leave its Timeout unset: it would end healthy long streams.
	Client *http.Client
	// Key supplies keys that change or differ by request, in place of APIKey. It may return "" to send none.
	Key func(context.Context) (string, error)
	// KeyHeader is the header for the key, in place of the API's own. "Authorization" gets a bearer token.
	KeyHeader string
	Headers   map[string]string
	// FirstByteTimeout defaults to ten minutes, and IdleTimeout, the silence within a reply, to five.
	FirstByteTimeout, IdleTimeout time.Duration
	// MaxEventBytes defaults to 64 MiB, and MaxReplyBytes to 256 MiB.
	MaxEventBytes, MaxReplyBytes int
}

// ModelInfo says what a model accepts and costs. A zero field sets no limit, and a nil Price is unknown, not free.
type ModelInfo struct {
	// Name is the canonical name, which dated snapshots share.
	Name string `json:"name"`
	// Provider is the provider that serves it by default.
	Provider string   `json:"provider,omitzero"`
	Aliases  []string `json:"aliases,omitempty"`
	// Type is TypeText, TypeImage, TypeEmbedding or TypeTranscription.
	Type RequestType `json:"type,omitzero"`

	ContextWindow   int `json:"context_window,omitzero"`
	MaxInputTokens  int `json:"max_input_tokens,omitzero"`
	MaxOutputTokens int `json:"max_output_tokens,omitzero"`

	// Sampling says when the model takes temperature and topP.
	Sampling Sampling `json:"sampling,omitzero"`
	// Thinking says how the model is told to reason.
	Thinking         Thinking `json:"thinking,omitzero"`
	ReasonsByDefault bool     `json:"reasons_by_default,omitzero"`
	// RefusedEfforts lists the values of Reasoning.Effort that it does not take.
	RefusedEfforts []string `json:"refused_efforts,omitempty"`
	// ThinkingOff is Claude's thinking type for the effort "none", when that is not "disabled".
	ThinkingOff string `json:"thinking_off,omitzero"`
	// NoPrefill says that a history must not end on an assistant turn.
	NoPrefill    bool `json:"no_prefill,omitzero"`
	NoForcedTool bool `json:"no_forced_tool,omitzero"`
	// CacheTTLs lists the cache lifetimes that can be asked for, the default first.
	CacheTTLs []string `json:"cache_ttls,omitempty"`
	// NoDimensions says that an embedding's size is fixed.
	NoDimensions bool `json:"no_dimensions,omitzero"`

	// Closes is the day on which the model is shut down, as in 2027-01-14, or "past".
	Closes    string `json:"closes,omitzero"`
	Successor string `json:"successor,omitzero"`
	Price     *Price `json:"price,omitzero"`

	// Dialect holds the rules of the API through which the model is reached.
	Dialect Dialect `json:"-"`
}

// Sampling says when a model takes temperature and topP. Empty means always.
type Sampling string

// The restrictions on sampling.
const (
	SamplingNever           Sampling = "never"
	SamplingUnlessReasoning Sampling = "unless_reasoning"
)

// Thinking says how a model is told to reason. Empty means that Reasoning is passed on as it is.
type Thinking string

// The ways to ask for reasoning.
const (
	ThinkingNone     Thinking = "none"
	ThinkingByEffort Thinking = "effort"
	ThinkingByBudget Thinking = "budget"
	ThinkingByEither Thinking = "either"
)

// SchemaSupport says how an API takes a JSON Schema. Empty means as it is written.
type SchemaSupport string

// The kinds of support for schemas.
const (
	SchemasOpenAI SchemaSupport = "openai" // OpenAI's strict subset
	SchemasClaude SchemaSupport = "claude" // Anthropic's subset
	// SchemasInPrompt puts the schema in a system message and asks for any JSON object.
	SchemasInPrompt SchemaSupport = "prompt"
)

// Dialect holds the rules that an API sets for every model. A zero field sets none.
type Dialect struct {
	// API and Host identify the provider in an Origin.
	API, Host string
	// NoEmbedding, NoTranscription and NoImage rule out those types of request.
	NoEmbedding, NoTranscription, NoImage bool

	// MaxCallID is the longest call id. PlainCallIDs allows only letters,
	// digits, '_' and '-'; NineCharCallIDs only nine letters and digits.
	MaxCallID                     int
	PlainCallIDs, NineCharCallIDs bool
	// NoBlankText refuses text that is only white space.
	NoBlankText bool
	// NoLateSystem allows system messages at the start only.
	NoLateSystem bool
	// NoUserAfterTool needs an assistant turn between a result and a user turn.
	NoUserAfterTool bool
	// NoResultMedia allows only text in a tool's result.
	NoResultMedia bool

	// MediaTypes lists what can be attached, beside text files. An entry that ends in '/' or '.' is a prefix.
	MediaTypes []string
	// NoFileURLs refuses a file, though not an image, by its address.
	NoFileURLs bool
	// MaxImageBase64 and MaxFileBase64 bound an attachment's base64 text.
	MaxImageBase64, MaxFileBase64 int

	Schemas SchemaSupport
	// MinOutputTokens is the least token limit. DefaultOutputTokens is sent when the API requires one.
	MinOutputTokens, DefaultOutputTokens int
	MaxTemperature                       float64
	// OneSampler refuses temperature together with topP.
	OneSampler bool
	// MaxStops bounds the stop sequences; -1 allows none.
	MaxStops     int
	NoToolChoice bool
	// ServiceTiers maps each tier that can be asked for to the API's word for it.
	ServiceTiers map[string]string

	// MaxInputs and MaxInputBytes bound one call for embeddings; a longer list is split.
	MaxInputs, MaxInputBytes int
	MaxAudioBytes            int
}

func (m *ModelInfo) owns(origin *Origin) bool {
	return origin != nil && origin.API == m.Dialect.API && origin.Host == m.Dialect.Host && origin.Model == m.Name
}

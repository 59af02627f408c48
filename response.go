package agx

import (
	"encoding/json"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Response is the reply to any request. As JSON, a transcription is its bare
// user message and an embedding is {"embeddings","model","usage"}.
type Response struct {
	// Type is the request's type.
	Type RequestType `json:"-"`
	// Messages holds the model's turn, ready to append to a conversation.
	Messages []Message `json:"messages"`
	// Embeddings holds one vector for each input, in order.
	Embeddings [][]float32 `json:"embeddings"`
	Usage      Usage       `json:"usage"`
	// Billing holds what a price depends on beyond Usage. It is not stored.
	Billing Billing `json:"-"`
	// RequestParams holds the settings that were really sent.
	RequestParams json.RawMessage `json:"request_params"`
	Object        ResponseObject  `json:"response_object"`
	Warnings      []Warning       `json:"warnings"`
	// Cost is nil when the price or the usage is unknown.
	Cost *Cost `json:"cost"`
	// Conversation is the id under which the reply was stored.
	Conversation string `json:"conversation"`
	Extra        Extra  `json:"-"`
}

// Usage counts tokens. The three input figures are disjoint, so their sum is the prompt.
type Usage struct {
	InputTokens              int `json:"input_tokens"`
	CacheCreationInputTokens int `json:"cache_creation_input_tokens"`
	CacheReadInputTokens     int `json:"cache_read_input_tokens"`
	// OutputTokens includes ReasoningOutputTokens.
	OutputTokens          int    `json:"output_tokens"`
	ReasoningOutputTokens int    `json:"reasoning_output_tokens"`
	ServiceTier           string `json:"service_tier"`
	Extra                 Extra  `json:"-"`
}

// Billing holds the shares of a Usage that have prices of their own.
type Billing struct {
	// LongCacheWriteTokens is the share of cache writes with the provider's longer lifetime.
	LongCacheWriteTokens int
	// AudioTokens and ImageTokens are shares of the input.
	AudioTokens, ImageTokens int
	AudioSeconds             float64
	// Premium names a surcharge in Price.Tiers that applies on top of the service tier.
	Premium string
}

// Status says whether a reply is whole.
type Status string

// The statuses.
const (
	StatusCompleted  Status = "completed"
	StatusIncomplete Status = "incomplete"
	StatusFailed     Status = "failed"
)

// StopReason says why a model stopped.
type StopReason string

// The stop reasons.
const (
	StopEnd           StopReason = "stop"
	StopToolCalls     StopReason = "tool_calls"
	StopLength        StopReason = "length"
	StopRefusal       StopReason = "refusal"
	StopContentFilter StopReason = "content_filter"
	// StopPause asks for the reply to be sent back, so that the provider's own tools can go on.
	StopPause StopReason = "pause"
)

// ResponseObject describes a reply.
type ResponseObject struct {
	// ID is the provider's.
	ID     string `json:"id"`
	Object string `json:"object"`
	// CreatedAt is in Unix seconds.
	CreatedAt int64  `json:"created_at"`
	Status    Status `json:"status"`
	// Provider and Model say who answered.
	Provider   string     `json:"provider,omitzero"`
	Model      string     `json:"model,omitzero"`
	StopReason StopReason `json:"stop_reason,omitzero"`
	Extra      Extra      `json:"-"`
}

// Cost is the price of a reply, fixed when it was made.
type Cost struct {
	USD   USD   `json:"usd"`
	Extra Extra `json:"-"`
}

// Text joins the text and JSON parts of the reply.
func (r *Response) Text() string {
	text := make([]string, 0, 1)
	for _, m := range r.Messages {
		text = append(text, m.Text())
	}
	return strings.Join(text, "")
}

// ToolCalls returns the calls to run. A reply that was cut short or failed has
// none, though its messages may hold the beginning of one.
func (r *Response) ToolCalls() []Part {
	if o := r.Object; (o.Status != StatusCompleted && o.Status != "") || o.StopReason == StopRefusal {
		return nil
	}
	var calls []Part
	for _, m := range r.Messages {
		for _, p := range m.Content {
			if p.Type == PartToolCall {
				calls = append(calls, p)
			}
		}
	}
	return calls
}

// PromptTokens returns the size of the prompt, cached or not.
func (u Usage) PromptTokens() int {
	return u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens
}

// Add returns the sum of two usages, with the later one's service tier.
func (u Usage) Add(later Usage) Usage {
	later.InputTokens += u.InputTokens
	later.CacheCreationInputTokens += u.CacheCreationInputTokens
	later.CacheReadInputTokens += u.CacheReadInputTokens
	later.OutputTokens += u.OutputTokens
	later.ReasoningOutputTokens += u.ReasoningOutputTokens
	return later
}

// MarshalJSON implements [json.Marshaler].
func (u Usage) MarshalJSON() ([]byte, error) {
	var w jsonx.Writer
	u.write(&w)
	return w.Buf, nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (u *Usage) UnmarshalJSON(data []byte) error {
	type fields Usage
	return jsonx.UnmarshalOpen(data, (*fields)(u), &u.Extra)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *ResponseObject) UnmarshalJSON(data []byte) error {
	type fields ResponseObject
	return jsonx.UnmarshalOpen(data, (*fields)(o), &o.Extra)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cost) UnmarshalJSON(data []byte) error {
	type fields Cost
	return jsonx.UnmarshalOpen(data, (*fields)(c), &c.Extra)
}

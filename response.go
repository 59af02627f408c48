package agx

import (
	"encoding/json"
	"strings"
)

// Response is the reply to any request, from any provider. It is the caller's to keep and to change.
// As JSON, a transcription is its bare user message and an embedding is {"embeddings","model","usage"}.
type Response struct {
	// Type is the request's type.
	Type RequestType `json:"-"`
	// Messages holds the model's turn, ready to append to a conversation. From
	// a provider there is exactly one message, except in an embedding, which has none.
	Messages []Message `json:"messages"`
	// Embeddings holds one vector for each input, in order.
	Embeddings [][]float32 `json:"embeddings"`
	// Usage adds up every call that was made for this reply: those that failed
	// after the model had begun, corrective turns and batches too.
	Usage Usage `json:"usage"`
	// Billing holds what the price of the last call depends on beyond its usage. It is not stored.
	Billing Billing `json:"-"`
	// RequestParams holds the settings that were really sent, under the same names for every API, with secrets masked.
	RequestParams json.RawMessage `json:"request_params"`
	// Object says who answered, whether the reply is whole, and why the model stopped.
	Object ResponseObject `json:"response_object"`
	// Warnings lists what was repaired, dropped or adjusted. It is empty when the request went as it was written.
	Warnings []Warning `json:"warnings"`
	// Cost covers the same calls as Usage. It is nil when the price or the usage of any of them is unknown.
	Cost *Cost `json:"cost"`
	// Conversation is the id under which the reply was stored, if a store's recorder did so.
	Conversation string `json:"conversation"`
	// ReplyCacheHit says that it came from a store's reply cache, and so has no Usage and a Cost of zero.
	// Its Object and RequestParams are those of the call that paid for it.
	ReplyCacheHit bool `json:"reply_cache_hit"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// Text joins the text and JSON parts of the reply. It leaves out reasoning.
func (r *Response) Text() string {
	texts := make([]string, 0, 1)
	for _, m := range r.Messages {
		texts = append(texts, m.Text())
	}
	return strings.Join(texts, "")
}

// ToolCalls returns the calls to run, or nil. A reply that was cut short, refused
// or failed has none, though its messages may hold the beginning of one.
func (r *Response) ToolCalls() []Part {
	isWhole := r.Object.Status == StatusCompleted || r.Object.Status == ""
	if !isWhole || r.Object.StopReason == StopRefusal {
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

// Status says whether a reply is whole.
type Status string

// The statuses.
const (
	StatusCompleted  Status = "completed"  // the model said all that it meant to
	StatusIncomplete Status = "incomplete" // it was stopped, and the StopReason says by what
	StatusFailed     Status = "failed"     // only in an Error's Partial
)

// StopReason says why a model stopped, in the same words for every provider.
type StopReason string

// The stop reasons.
const (
	StopEnd           StopReason = "stop"           // it had finished, or met a stop sequence
	StopToolCalls     StopReason = "tool_calls"     // it waits for the results of its calls
	StopLength        StopReason = "length"         // the token limit or the context window cut it short
	StopRefusal       StopReason = "refusal"        // it declined, and the text says why
	StopContentFilter StopReason = "content_filter" // the provider's filter cut it short
	// StopPause asks for the reply to be sent back, so that the provider's own tools can go on.
	StopPause StopReason = "pause"
	// StopUnknown stands for a reason that AGX does not know. Nothing says that such a reply is whole.
	StopUnknown StopReason = "unknown"
)

// ResponseObject describes a reply.
type ResponseObject struct {
	// ID is the provider's id for the reply. Some servers give none.
	ID string `json:"id"`
	// Object is always "response".
	Object string `json:"object"`
	// CreatedAt is in Unix seconds.
	CreatedAt int64 `json:"created_at"`
	// Status says whether the reply is whole.
	Status Status `json:"status"`
	// Provider is the name of the one that answered, which after a fallback is not the one first asked.
	Provider string `json:"provider,omitzero"`
	// Model is the model as that provider names it, often with a date.
	Model string `json:"model,omitzero"`
	// StopReason is empty for an embedding, and for a reply that failed before the model stopped.
	StopReason StopReason `json:"stop_reason,omitzero"`
	// ProviderStopReason is the provider's own word for why the model stopped, as it came, or empty if it gave none.
	// On the Responses API it is the reason why a response is incomplete, or else its status.
	ProviderStopReason string `json:"provider_stop_reason,omitzero"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

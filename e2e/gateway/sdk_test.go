package gateway

import (
	"errors"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	prompt     = "Is it \"warm\" in Zürich ☀️ today?"
	followUp   = "And tomorrow?"
	toolOutput = "21 °C"
)

var (
	properties = map[string]any{"city": map[string]any{"type": "string"}}
	schema     = map[string]any{
		"type": "object", "properties": properties, "required": []string{"city"}, "additionalProperties": false,
	}
)

// question is what a test asks for, in terms that fit every protocol. A zero field asks for nothing.
type question struct {
	model     string
	stream    bool
	tools     []string
	reasoning bool
	json      bool
	// system asks for caching too.
	system string
	// png is the base64 of an image that goes with the prompt.
	png       string
	maxTokens int64
	// returnsDetails has a Chat client send reasoning_details back, which the SDK does not do by itself.
	returnsDetails bool
	// returnsWords has it send the reasoning's words back too, as a client of a compatible server does.
	returnsWords bool
}

// conversation is held through an SDK. Each turn sends the earlier replies back, each with a result for each of its
// calls, or else with the follow-up.
type conversation interface {
	turn() (reading, error)
}

func (v *visit) converse(client api, q question) conversation {
	switch client {
	case chatAPI:
		return startChat(v, q)
	case responsesAPI:
		return startResponses(v, q)
	}
	return startMessages(v, q)
}

// reading is what a client made of a reply, in terms that fit every protocol.
type reading struct {
	Model     string
	Text      string
	Reasoning string
	Calls     []call
	Stop      agx.StopReason
	Tokens    tokens
}

type call struct{ ID, Name, Arguments string }

// tokens is a reply's usage. Prompt includes CacheRead and CacheWrite, and Output includes Reasoning.
type tokens struct{ Prompt, CacheRead, CacheWrite, Output, Reasoning int64 }

func (v *visit) openAI() *openai.Client {
	client := openai.NewClient(
		option.WithBaseURL(baseURL+"/v1"),
		option.WithAPIKey(testkit.Key),
		option.WithHTTPClient(&http.Client{Transport: v}),
		option.WithMaxRetries(0),
	)
	return &client
}

func (v *visit) anthropic() *anthropic.Client {
	client := anthropic.NewClient(
		anthropicoption.WithoutEnvironmentDefaults(),
		anthropicoption.WithBaseURL(baseURL),
		anthropicoption.WithAPIKey(testkit.Key),
		anthropicoption.WithHTTPClient(&http.Client{Transport: v}),
		anthropicoption.WithMaxRetries(0),
	)
	return &client
}

// stream is what both SDKs return for a streamed call.
type stream[E any] interface {
	Next() bool
	Current() E
	Err() error
	Close() error
}

// drain visits every event, closes the stream and returns its error.
func drain[E any](s stream[E], visit func(E)) error {
	defer s.Close()
	for s.Next() {
		visit(s.Current())
	}
	return s.Err()
}

// failure is what a client made of an error reply.
type failure struct {
	Status        int
	Type, Message string
}

// failureOf returns zero for an error that is not of an SDK's own type.
func failureOf(err error) failure {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return failure{Status: e.StatusCode, Type: e.Type, Message: e.Message}
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return failure{Status: e.StatusCode, Type: string(e.Type()), Message: e.Message}
	}
	return failure{}
}

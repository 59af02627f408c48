package agxtest

import (
	"net/http"
	"time"

	"github.com/agx-framework/agx/internal/sim"
)

// SimulatorOptions configures a [Simulator]. The zero value is ready to use.
type SimulatorOptions struct {
	// ParallelCalls makes the model call every offered tool at once instead of
	// only the first, unless the request forces one or forbids parallel calls.
	ParallelCalls bool

	// Delay is the pause between the events of a stream. The default is none.
	// A reply that is not streamed is never delayed.
	Delay time.Duration

	// Record keeps every request for [Simulator.Requests], with its whole body,
	// for as long as the simulator lives.
	Record bool

	// Answer, if set, writes the model's turn for each valid request to the
	// five conversation APIs. Returning nil leaves the turn to the simulator.
	// Token limits and stop sequences still apply. It may be called from
	// several goroutines at once.
	Answer func(Prompt) *Answer

	// Batch, if set, says what becomes of a batch. It is asked each time that a
	// client polls one which has not ended. Without it, the first poll finds
	// every line answered. It may be called for several batches at once.
	Batch func(Batch) BatchPlan
}

// Prompt is what [SimulatorOptions.Answer] sees of a request. It has the same
// form whichever API was called.
type Prompt struct {
	// API is "responses", "messages", "chat", "gemini" or "converse". It is
	// "messages" for Claude's own format on Vertex AI and Bedrock too.
	API string
	// Model is the name in the request or its path, with no provider prefix.
	Model string
	// System is all the system text, joined by blank lines.
	System string
	// Text is the text of the last user message. Tool results do not count as one.
	Text string
	// Tools names the offered tools, in order, without the hosted ones.
	Tools []string
	// Results holds those of the tools called since the last user message. It is
	// empty on the model's first turn after that message.
	Results []PromptResult
	// Turns counts the assistant turns in the whole history.
	Turns int
}

// PromptResult is what a tool returned to the model.
type PromptResult struct {
	// Name is the tool's name.
	Name string
	// Output is the text of the result, without any attachments.
	Output string
	// IsError marks a failed call. Responses and Chat Completions cannot say
	// so, and there it is always false.
	IsError bool
}

// Answer is one turn of the model: text, tool calls or both.
type Answer struct {
	// Text is what the model says. It is sent as it is, even if the request has
	// a schema that it does not fit.
	Text string
	// Calls are the tool calls that follow Text.
	Calls []Call
}

// Call is a tool call in an [Answer] or a [Reply].
type Call struct {
	// Name is the tool to call. It need not be one that was offered.
	Name string

	// Arguments is a JSON object. When it is empty, a [Simulator] makes up
	// arguments that fit the tool's schema, and a [Provider] sends {}.
	Arguments string
}

// RecordedRequest is a request as the simulator received it.
type RecordedRequest struct {
	// Path is the URL's path, unescaped and without the query.
	Path string
	// Header holds every header, with the API key unmasked.
	Header http.Header
	// Body is the JSON or the multipart form, byte for byte.
	Body []byte
}

// Simulator stands in for the HTTP APIs of OpenAI, Anthropic, Google and Amazon
// Bedrock. It is safe for concurrent use.
//
// It serves, whole and streamed, every path that ends in /responses, /messages,
// /chat/completions, /embeddings, /audio/transcriptions, /images/generations
// or /images/edits, and counts tokens at /messages/count_tokens and
// /responses/input_tokens. For the Gemini API and Vertex AI, it serves
// /models/{model} with :generateContent, :streamGenerateContent, :embedContent,
// :batchEmbedContents, :predict, :rawPredict and :streamRawPredict. For Bedrock,
// it serves /anthropic/v1/messages, and /model/{id} with /converse,
// /converse-stream, /invoke and /invoke-with-response-stream. It has OpenAI's
// batch API at /files and /batches, and Anthropic's at /messages/batches.
//
// It takes any model name and any key, or none, and checks no request's
// signature. A request that the real API would refuse gets that API's status
// and error body; rules that depend on the model apply to the families that it
// knows.
//
// An answer follows from the request alone. Offered tools, the model calls the
// forced or else the first one, with arguments that fit its schema. Once it
// has results, or without tools, it answers with a value that fits the
// requested schema, or with a sentence that quotes what it was given. It
// reasons only when asked to. Offered web search or code execution, it uses
// each once for a user's message, and cites a page at example.com. A token is
// four bytes, and it remembers only its batches and which prompts are cached.
type Simulator struct {
	server *sim.Server
}

// NewSimulator returns a simulator. It starts nothing and needs no closing.
func NewSimulator(options SimulatorOptions) *Simulator {
	return &Simulator{server: sim.New(sim.Options{
		ParallelCalls: options.ParallelCalls,
		Delay:         options.Delay,
		Record:        options.Record,
		Answer:        options.answer,
		Batch:         options.plan,
	})}
}

// answer calls the user's function, and converts between this package's types and the simulator's own.
func (o SimulatorOptions) answer(p sim.Prompt) *sim.Answer {
	if o.Answer == nil {
		return nil
	}

	prompt := Prompt{API: p.API, Model: p.Model, System: p.System, Text: p.Text, Tools: p.Tools, Turns: p.Turns}
	for _, result := range p.Results {
		prompt.Results = append(prompt.Results, PromptResult(result))
	}
	answer := o.Answer(prompt)
	if answer == nil {
		return nil
	}

	turn := &sim.Answer{Text: answer.Text}
	for _, call := range answer.Calls {
		turn.Calls = append(turn.Calls, sim.Call(call))
	}
	return turn
}

// ServeHTTP implements [http.Handler]. To reach the simulator from another
// process, pass it to httptest.NewServer.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.server.ServeHTTP(w, r) }

// Client returns a client that hands every request to the simulator, whatever
// its host, without opening a socket. Events arrive as they are written.
func (s *Simulator) Client() *http.Client { return &http.Client{Transport: s.server} }

// Requests returns the requests so far, oldest first and refused ones
// included. It is empty unless [SimulatorOptions.Record] is set.
func (s *Simulator) Requests() []RecordedRequest {
	var all []RecordedRequest
	for _, req := range s.server.Requests() {
		all = append(all, RecordedRequest(req))
	}
	return all
}

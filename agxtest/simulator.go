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

	// Delay is the pause between the events of a stream.
	Delay time.Duration

	// Record keeps every request for [Simulator.Requests].
	Record bool

	// Answer, if set, writes the model's turn for each valid request to the
	// three conversation APIs. Returning nil leaves the turn to the simulator.
	// Token limits and stop sequences still apply. It may be called from
	// several goroutines at once.
	Answer func(Prompt) *Answer
}

// Prompt is what [SimulatorOptions.Answer] sees of a request.
type Prompt struct {
	API     string         // "responses", "messages" or "chat"
	Model   string         // as the request names it
	System  string         // all system text, joined by blank lines
	Text    string         // of the last user message
	Tools   []string       // the names of the offered tools
	Results []PromptResult // of the tools called since the last user message
	Turns   int            // the assistant turns so far
}

// PromptResult is what a tool returned to the model.
type PromptResult struct {
	Name    string // of the tool
	Output  string // the text of the result
	IsError bool   // only the Messages API can tell
}

// Answer is one turn of the model: text, tool calls or both.
type Answer struct {
	Text  string
	Calls []Call
}

// Call is a tool call in an [Answer].
type Call struct {
	// Name is the tool to call. It need not be one that was offered.
	Name string

	// Arguments is a JSON object. When it is empty the simulator makes up
	// arguments that fit the tool's schema.
	Arguments string
}

// RecordedRequest is a request as the simulator received it.
type RecordedRequest struct {
	Path   string // without the query
	Header http.Header
	Body   []byte
}

// Simulator stands in for the HTTP APIs of OpenAI and Anthropic. It is safe
// for concurrent use.
//
// It serves, whole and streamed, every path that ends in /responses, /messages,
// /chat/completions, /embeddings, /audio/transcriptions, /images/generations
// or /images/edits. It takes any model name and any key, or none. A request
// that the real API would refuse gets that API's status and error body; rules
// that depend on the model apply to the families that it knows.
//
// An answer follows from the request alone. Offered tools, the model calls the
// forced or else the first one, with arguments that fit its schema. Once it
// has results, or without tools, it answers with a value that fits the
// requested schema, or with a sentence that quotes what it was given. It
// reasons only when asked to. A token is four bytes, and the only thing that
// it remembers is which prompts are cached.
type Simulator struct {
	server *sim.Server
}

// NewSimulator returns a simulator. It starts nothing and needs no closing.
func NewSimulator(options SimulatorOptions) *Simulator {
	return &Simulator{sim.New(sim.Options{
		ParallelCalls: options.ParallelCalls,
		Delay:         options.Delay,
		Record:        options.Record,
		Answer:        options.script,
	})}
}

func (o SimulatorOptions) script(p sim.Prompt) *sim.Answer {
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

// ServeHTTP implements [http.Handler], for use behind a real listener.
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

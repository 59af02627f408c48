package responses

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

var requestKeys = inbound.Keys{
	Known: slices.Concat(openaiapi.SharedKeys, []string{
		"input", "instructions", "max_output_tokens", "reasoning", "text", "tools", "tool_choice", "previous_response_id",
		"store", "include", "client_metadata",
	}),
	// A key that is also known is guarded only in another spelling, which the reader would not see.
	Guarded:  []string{"conversation", "prompt", "access_programs", "previous_response_id"},
	Optional: []string{"background", "background_options"},
}

var clientPaths = map[string]string{
	"maxTokens": "max_output_tokens", "topP": "top_p", "toolChoice": "tool_choice", "schema": "text.format.schema",
	"serviceTier": "service_tier", "messages": "input",
}

// Memory holds the replies that a client may refer to by their ids. Its methods report false for one that it lacks.
type Memory interface {
	// Reply returns the message that has a reply's id, or the provider's id for one of its items.
	Reply(id string) (reply agx.Message, found bool, err error)
	// History returns the conversation up to and with a reply.
	History(id string) (history []agx.Message, found bool, err error)
}

// reader reads one client's request. This file has its settings, read_tools.go its tools, read_items.go its input, and
// read_stored.go what it only refers to.
type reader struct {
	*inbound.Request
	memory Memory
	// replies holds those that have been looked up, by their ids.
	replies map[string]agx.Message
	// referred holds the parts of those that the input has had.
	referred map[ownID]bool
	// repeatedBytes counts what the descriptions of namespaces have added to those of their tools.
	repeatedBytes int
	// continuesUnseen says that the provider holds the start of the history, and calls holds the ids of those seen.
	continuesUnseen bool
	calls           map[string]bool
}

func newReader(in *inbound.Request, memory Memory) *reader {
	return &reader{
		Request:  in,
		memory:   memory,
		replies:  map[string]agx.Message{},
		referred: map[ownID]bool{},
		calls:    map[string]bool{},
	}
}

// Read reads a client's request, or its request for a count of tokens.
func Read(body []byte, limits agx.Limits, memory Memory) (*inbound.Request, error) {
	in, err := inbound.Parse(inbound.Responses, body, limits)
	if err != nil {
		return nil, err
	}
	in.Paths = clientPaths
	in.SortKeys(&requestKeys)

	r := newReader(in, memory)
	r.readSettings()
	r.readTools()
	r.readInstructions()
	r.readPrevious()
	r.readInput()
	r.readToolChoice() // it may name a tool that the input has declared
	return in, in.Finish()
}

// IsStored reports whether the client may later refer to its reply.
func IsStored(in *inbound.Request) bool { return in.Setting("store").Kind() != 'f' }

// PreviousReply returns the id of the gateway's reply that a request continues by name, or "".
func PreviousReply(in *inbound.Request) string {
	id, _ := parseID(in.Setting("previous_response_id").Text())
	return id.reply
}

func (r *reader) readSettings() {
	openaiapi.ReadSettings(r.Request)
	body := r.Body()
	r.Read.MaxTokens = body.Get("max_output_tokens").Count()
	body.Get("store").Flag()
	body.Get("include").Texts()

	for key, value := range body.Get("reasoning").Members() {
		switch {
		case key == "effort":
			openaiapi.ReadEffort(r.Request, value)
		case key == "summary" || key == "generate_summary": // reasoning is always shown, as far as its maker allows
		case jsonx.FoldKey(key) == "mode": // its "pro" multiplies the work
			r.Pass(value)
			if !value.Is("standard") {
				r.Guard(value, "reasoning.mode", "reasoning")
			}
		default:
			r.Pass(value)
		}
	}
	for key, value := range body.Get("text").Members() {
		if key == "format" {
			openaiapi.ReadFormat(r.Request, value, value)
		} else {
			r.Pass(value)
		}
	}
	for _, key := range [...]string{"conversation", "prompt"} {
		if stored := body.Get(key); stored.Present() {
			r.Require(stored, "the provider has another API, and cannot read what this one has stored")
			r.continuesUnseen = true
		}
	}
}

// instructionsID is the id of the message that holds a request's instructions, which the next does not inherit.
const instructionsID = "instructions"

func (r *reader) readInstructions() {
	instructions := r.Body().Get("instructions")
	if text := instructions.Text(); text != "" {
		r.Add(instructions, agx.Message{ID: instructionsID, Role: agx.RoleSystem, Content: []agx.Part{inbound.Text(text)}})
	}
}

func (r *reader) readToolChoice() {
	choice := r.Body().Get("tool_choice")
	switch {
	case !choice.Present():
	case choice.Kind() == '"':
		r.readMode(choice)
	case choice.Get("type").Is("allowed_tools"):
		allowed := map[string]bool{}
		for tool := range choice.Get("tools").Items() {
			allowed[r.Tools.Flat(tool.Get("namespace").Text(), chosenName(tool))] = true
		}
		r.Narrow(allowed)
		r.readMode(choice.Get("mode").Needed())
	default:
		r.Force(choice, choice.Get("namespace").Text(), chosenName(choice))
	}
}

func (r *reader) readMode(mode inbound.Value) {
	switch word := mode.Text(); word {
	case "auto", "none":
		r.Read.ToolChoice = word
	case "required":
		r.ForceAny(mode)
	default:
		mode.Fail("expected auto, none, required or a tool")
	}
}

func chosenName(choice inbound.Value) string {
	kind := choice.Get("type").Needed().Text()
	if kind == "mcp" { // its name is that of the server's tool
		return kind
	}
	return cmp.Or(choice.Get("name").Text(), kind)
}

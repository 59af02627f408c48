package sim

import (
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// Prompt is what a script sees of a request.
type Prompt struct {
	API     string
	Model   string
	System  string
	Text    string
	Tools   []string
	Results []Result
	Turns   int
}

// Result is what a tool returned.
type Result struct {
	Name    string
	Output  string
	IsError bool
}

const noLimit = -1

// conversation is a request of any of the three APIs, reduced to what decides the answer.
type conversation struct {
	Prompt
	seed     digest
	prefixes []prefix // the prompt after each of its pieces

	parameters map[string]*tree.Node // of each tool
	forcedTool string
	noCalls    bool
	oneCall    bool

	schema   *tree.Node
	jsonMode bool
	reasons  bool
	limit    int // on output tokens
	stops    []string

	lastRole string
}

func newConversation(protocol api, root *tree.Node) conversation {
	return conversation{
		Prompt:     Prompt{API: string(protocol), Model: root.Str("model")},
		seed:       seedOf(root),
		parameters: map[string]*tree.Node{},
		limit:      noLimit,
	}
}

// whole returns the prompt as read so far.
func (c *conversation) whole() prefix {
	if len(c.prefixes) == 0 {
		return prefix{}
	}
	return c.prefixes[len(c.prefixes)-1]
}

func (c *conversation) addPiece(piece *tree.Node) {
	c.prefixes = append(c.prefixes, c.whole().extend(piece))
}

func (c *conversation) addTool(name string, parameters *tree.Node) {
	c.Tools = append(c.Tools, name)
	c.parameters[name] = parameters
}

func (c *conversation) offers(name string) bool {
	_, ok := c.parameters[name]
	return ok
}

func (c *conversation) addSystem(text string) {
	if c.System != "" && text != "" {
		c.System += "\n\n"
	}
	c.System += text
}

// addUser opens a new exchange, unless the message only carries the files
// that a tool returned, which some APIs cannot take inside the result.
func (c *conversation) addUser(text string, hasMedia bool) {
	if c.lastRole == "tool" && (hasMedia || blank(text)) {
		return
	}
	c.Text, c.Results, c.lastRole = text, nil, "user"
}

func (c *conversation) addAssistant() {
	if c.lastRole != "assistant" {
		c.Turns++
	}
	c.lastRole = "assistant"
}

func (c *conversation) addResult(result Result) {
	c.Results, c.lastRole = append(c.Results, result), "tool"
}

// textOf joins the text of content, which is a string or a list of parts.
func textOf(content *tree.Node) (text string, hasMedia bool) {
	if content.Kind() == tree.String {
		return content.Str(), false
	}
	var texts []string
	for _, part := range content.Items() {
		switch kind := part.Str("type"); {
		case among(kind, "text input_text output_text"):
			texts = append(texts, part.Str("text"))
		case among(kind, "image document image_url file input_audio input_image input_file"):
			hasMedia = true
		}
	}
	return strings.Join(texts, "\n"), hasMedia
}

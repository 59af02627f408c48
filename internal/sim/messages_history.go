package sim

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// The Messages API first merges adjacent messages of one role into a turn, and then holds the turns to these rules:
//
//   - Every tool call is answered at the very start of the next turn, once, and nothing else is answered.
//   - A system turn stands between a user's turn and the assistant's, on the models that take one at all.
//   - A thinking block comes back with the signature that it was issued with. On newer models, all that stood before
//     its turn must be unchanged too.
//   - If the last turn is the assistant's, the model carries on from it. That is a prefill, which newer models refuse.

// claudeTurn is a run of messages with one role.
type claudeTurn struct {
	role   string
	first  *tree.Node // the message that an error about the whole turn names
	blocks []*tree.Node
}

// isSpacer reports whether a block is white space beside the model's other text.
// The API writes such blocks between citations, and takes them back although it refuses any other blank text.
func (t claudeTurn) isSpacer(block *tree.Node) bool {
	text := block.Str("text")
	if t.role != "assistant" || text == "" || !blank(text) {
		return false
	}
	return slices.ContainsFunc(t.blocks, func(other *tree.Node) bool { return !blank(other.Str("text")) })
}

// blocksOf returns content as blocks, since a string means one text block.
func blocksOf(content *tree.Node) []*tree.Node {
	if content.Str() == "" {
		return content.Items()
	}
	block := tree.New(tree.Object)
	block.Add("type", tree.Scalar(tree.String, "text"))
	block.Add("text", content)
	return []*tree.Node{block}
}

// addBlock adds a tool or a block to the prompt. place is the role of its turn, or "tools" or "system".
func (m *messagesRequest) addBlock(place string, block *tree.Node) {
	m.addPiece(block)
	m.readCacheControl(block)

	// A client may drop earlier thinking without spoiling the signatures that follow.
	if !among(block.Str("type"), "thinking redacted_thinking") {
		m.binding.key = m.binding.key.with(place)
		m.binding = m.binding.extend(block)
	}
}

func (m *messagesRequest) readSystem() {
	system := m.optional(m.root, "system", tree.Array, tree.String)
	for _, block := range blocksOf(system) {
		m.requiredChoice(block, "type", "text")
		m.checkText("system", block)
		m.addBlock("system", block)
		m.addSystem(block.Str("text"))
	}
}

func (m *messagesRequest) readTurns() {
	turns := m.mergeTurns()

	var previous claudeTurn
	for i, turn := range turns {
		m.pairResults(previous, turn)
		m.readBlocks(turn)

		switch turn.role {
		case "assistant":
			m.addAssistant()
		case "user":
			m.addUser(turn.text(), false)
		default:
			beforeAssistant := i == len(turns)-1 || turns[i+1].role == "assistant"
			m.readSystemTurn(turn, previous.role == "user" && beforeAssistant)
		}
		previous = turn
	}

	m.pairResults(previous, claudeTurn{}) // no call may be left waiting at the end
	if previous.role == "assistant" {
		m.checkPrefill(previous)
	}
}

func (m *messagesRequest) mergeTurns() []claudeTurn {
	list := m.required(m.root, "messages", tree.Array)
	messages := list.Items()
	if len(messages) == 0 {
		m.refuseAt(list, "at least one message is required")
	}

	var turns []claudeTurn
	for i, message := range messages {
		m.allowOnly(message, "role content")
		role := m.requiredChoice(message, "role", "user assistant system")
		blocks := blocksOf(m.required(message, "content", tree.Array, tree.String))

		isPrefill := i == len(messages)-1 && role == "assistant"
		if len(blocks) == 0 && !isPrefill {
			m.refuseAt(message, "all messages must have non-empty content except for the optional final assistant message")
		}

		if len(turns) == 0 || turns[len(turns)-1].role != role {
			turns = append(turns, claudeTurn{role: role, first: message})
		}
		current := &turns[len(turns)-1]
		current.blocks = append(current.blocks, blocks...)
	}
	return turns
}

func (m *messagesRequest) readBlocks(turn claudeTurn) {
	beforeTurn := m.binding.key
	for _, block := range turn.blocks {
		if !turn.isSpacer(block) {
			m.checkBlock(turn.role, block, beforeTurn)
		}
		m.addBlock(turn.role, block)
	}
}

func (t claudeTurn) text() string {
	var texts []string
	for _, block := range t.blocks {
		if block.Str("type") == "text" {
			texts = append(texts, block.Str("text"))
		}
	}
	return strings.Join(texts, "\n")
}

func (m *messagesRequest) readSystemTurn(turn claudeTurn, wellPlaced bool) {
	switch {
	case !m.model.takesSystemRole():
		m.refuse("messages: Unexpected role \"system\". The Messages API accepts a top-level `system` parameter, " +
			"not \"system\" as an input message role.")
	case !wellPlaced:
		m.refuseAt(turn.first,
			"role 'system' must follow a 'user' message, and precede an 'assistant' message or end the array")
	}
	for _, block := range turn.blocks {
		m.addSystem(block.Str("text"))
	}
}

// checkPrefill takes an assistant's turn that ends the history.
func (m *messagesRequest) checkPrefill(turn claudeTurn) {
	// A turn of the provider's own tools can pause, and is sent back to be continued. That is no prefill.
	isHostedCall := func(block *tree.Node) bool { return strings.HasSuffix(block.Str("type"), "_tool_use") }
	if len(turn.blocks) == 0 || slices.ContainsFunc(turn.blocks, isHostedCall) {
		return
	}

	lastText := turn.blocks[len(turn.blocks)-1].Str("text")
	switch {
	case m.model.refusesPrefill(), m.model.known() && m.thinkingOn():
		m.refuse("This model does not support assistant message prefill. The conversation must end with a user message.")
	case strings.TrimRight(lastText, " \t\r\n") != lastText:
		m.refuse("messages: final assistant content cannot end with trailing whitespace")
	}
}

// pairResults checks that a turn opens with one result for each call of the turn before, and notes the results.
// A result that follows any other block does not answer its call, which is then reported as having none.
func (m *messagesRequest) pairResults(previous, turn claudeTurn) {
	waiting, toolNames := previous.calls()

	atStart := true
	for _, block := range turn.blocks {
		if block.Str("type") != "tool_result" {
			atStart = false
			continue
		}

		id := block.Str("tool_use_id")
		name, called := toolNames[id]
		position := slices.Index(waiting, id)
		switch {
		case !called:
			m.refuseAt(block, "unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
				"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", id)
		case position < 0:
			m.refuseAt(block, "each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", id)
		case atStart:
			waiting = slices.Delete(waiting, position, position+1)
		}

		output, _ := textOf(block.Get("content"))
		m.addResult(Result{Name: name, Output: output, IsError: block.Get("is_error").True()})
	}

	if len(waiting) > 0 {
		m.refuseAt(previous.first, "`tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
			"Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
			strings.Join(waiting, ", "))
	}
}

// calls returns the ids of a turn's tool calls in order, and the tool that each one names.
func (t claudeTurn) calls() (ids []string, toolNames map[string]string) {
	toolNames = map[string]string{}
	for _, block := range t.blocks {
		if block.Str("type") == "tool_use" {
			ids = append(ids, block.Str("id"))
			toolNames[block.Str("id")] = block.Str("name")
		}
	}
	return ids, toolNames
}

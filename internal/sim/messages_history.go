package sim

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// claudeTurn is a run of messages with one role, which the API merges.
type claudeTurn struct {
	role   string
	first  *tree.Node
	blocks []*tree.Node
}

// spacesText reports whether block is white space beside the model's other
// text. The API writes such blocks between citations, and takes them back.
func (t claudeTurn) spacesText(block *tree.Node) bool {
	text := block.Str("text")
	return t.role == "assistant" && text != "" && blank(text) &&
		slices.ContainsFunc(t.blocks, func(other *tree.Node) bool { return !blank(other.Str("text")) })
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

func (m *messagesRequest) readSystem() {
	system := m.may(m.root, "system", tree.Array, tree.String)
	for _, block := range blocksOf(system) {
		m.oneOf(m.need(block, "type", tree.String), "text")
		m.checkText("system", block)
		m.addBlock("system", block)
		m.addSystem(block.Str("text"))
	}
}

func (m *messagesRequest) mergeTurns() []claudeTurn {
	list := m.need(m.root, "messages", tree.Array)
	messages := list.Items()
	if len(messages) == 0 {
		m.reject(list, "at least one message is required")
	}
	var turns []claudeTurn
	for i, message := range messages {
		m.only(message, "role content")
		role := m.need(message, "role", tree.String)
		m.oneOf(role, "user assistant system")
		blocks := blocksOf(m.need(message, "content", tree.Array, tree.String))
		if len(blocks) == 0 && (i < len(messages)-1 || role.Str() != "assistant") {
			m.reject(message, "all messages must have non-empty content except for the optional final assistant message")
		}
		if len(turns) == 0 || turns[len(turns)-1].role != role.Str() {
			turns = append(turns, claudeTurn{role: role.Str(), first: message})
		}
		last := &turns[len(turns)-1]
		last.blocks = append(last.blocks, blocks...)
	}
	return turns
}

func (m *messagesRequest) readTurns() {
	turns := m.mergeTurns()
	var previous claudeTurn
	for i, turn := range turns {
		m.pair(previous, turn)
		before := m.history.key
		for _, block := range turn.blocks {
			if !turn.spacesText(block) {
				m.checkBlock(turn.role, block, before)
			}
			m.addBlock(turn.role, block)
		}
		switch turn.role {
		case "assistant":
			m.addAssistant()
		case "user":
			m.readUser(turn)
		default:
			m.readSystemTurn(turn, previous.role == "user" && (i == len(turns)-1 || turns[i+1].role == "assistant"))
		}
		previous = turn
	}
	m.pair(previous, claudeTurn{})
	if previous.role == "assistant" {
		m.checkPrefill(previous)
	}
}

func (m *messagesRequest) readUser(turn claudeTurn) {
	var texts []string
	for _, block := range turn.blocks {
		if block.Str("type") == "text" {
			texts = append(texts, block.Str("text"))
		}
	}
	m.addUser(strings.Join(texts, "\n"), false)
}

func (m *messagesRequest) readSystemTurn(turn claudeTurn, wellPlaced bool) {
	if !m.model.takesSystemRole() {
		m.refuse("", "", "messages: Unexpected role \"system\". The Messages API accepts a top-level `system` parameter, not \"system\" as an input message role.")
	} else if !wellPlaced {
		m.reject(turn.first, "role 'system' must follow a 'user' message, and precede an 'assistant' message or end the array")
	}
	for _, block := range turn.blocks {
		m.addSystem(block.Str("text"))
	}
}

func (m *messagesRequest) checkPrefill(turn claudeTurn) {
	if len(turn.blocks) == 0 {
		return
	}
	last := turn.blocks[len(turn.blocks)-1]
	text := last.Str("text")
	paused := slices.ContainsFunc(turn.blocks, func(b *tree.Node) bool { return strings.HasSuffix(b.Str("type"), "_tool_use") })
	switch {
	case paused: // a turn of the provider's own tools, sent back to be continued
	case m.model.refusesPrefill() || m.model.known() && m.thinkingOn():
		m.refuse("", "", "This model does not support assistant message prefill. The conversation must end with a user message.")
	case strings.TrimRight(text, " \t\r\n") != text:
		m.refuse("", "", "messages: final assistant content cannot end with trailing whitespace")
	}
}

// pair checks that turn opens with one result for each call of the turn before.
func (m *messagesRequest) pair(previous, turn claudeTurn) {
	var waiting []string
	names := map[string]string{}
	for _, block := range previous.blocks {
		if block.Str("type") == "tool_use" {
			waiting = append(waiting, block.Str("id"))
			names[block.Str("id")] = block.Str("name")
		}
	}
	leading := true
	for _, block := range turn.blocks {
		if block.Str("type") != "tool_result" {
			leading = false
			continue
		}
		id := block.Str("tool_use_id")
		name, called := names[id]
		switch at := slices.Index(waiting, id); {
		case !called:
			m.reject(block, "unexpected `tool_use_id` found in `tool_result` blocks: %s. Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", id)
		case at < 0:
			m.reject(block, "each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", id)
		case leading:
			waiting = slices.Delete(waiting, at, at+1)
		}
		output, _ := textOf(block.Get("content"))
		m.addResult(Result{Name: name, Output: output, IsError: block.Get("is_error").True()})
	}
	if len(waiting) > 0 {
		m.reject(previous.first, "`tool_use` ids were found without `tool_result` blocks immediately after: %s. Each `tool_use` block must have a corresponding `tool_result` block in the next message.", strings.Join(waiting, ", "))
	}
}

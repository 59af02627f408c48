package sim

import (
	"math"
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
			m.checkBlock(turn.role, block, before)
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

func (m *messagesRequest) checkBlock(role string, block *tree.Node, history digest) {
	kind := m.need(block, "type", tree.String).Str()
	if among(kind, "tool_use thinking redacted_thinking") && role != "assistant" ||
		among(kind, "tool_result image") && role != "user" ||
		kind == "document" && role != "user" && m.newVersion {
		m.reject(block, "`%s` blocks are not permitted in `%s` messages", kind, role)
	}
	switch kind {
	case "text":
		m.checkText("messages", block)
		if m.newVersion && role == "user" && len(block.Get("citations").Items()) > 0 {
			m.reject(block.Get("citations"), "Extra inputs are not permitted")
		}
	case "image":
		m.checkImage(block)
	case "document":
		m.checkDocument(block)
	case "tool_use":
		m.checkToolUse(block)
	case "tool_result":
		m.checkToolResult(block)
	case "thinking":
		m.checkThinking(block, history)
	case "redacted_thinking":
		m.reject(block, "Invalid `data` in `redacted_thinking` block") // the simulator issues none
	default:
		hosted := strings.HasSuffix(kind, "_tool_use") || strings.HasSuffix(kind, "_tool_result")
		if !hosted && !m.lenient && !among(kind, "search_result container_upload tool_reference") {
			m.reject(block, "Input tag '%s' found using 'type' does not match any of the expected tags", kind)
		}
	}
}

func (m *messagesRequest) checkText(place string, block *tree.Node) {
	m.only(block, "type text citations cache_control")
	if text := m.need(block, "text", tree.String).Str(); text == "" {
		m.refuse("", "", "%s: text content blocks must be non-empty", place)
	} else if blank(text) {
		m.refuse("", "", "%s: text content blocks must contain non-whitespace text", place)
	}
}

func (m *messagesRequest) checkToolUse(block *tree.Node) {
	m.only(block, "type id name input caller toolset_name cache_control")
	id := m.need(block, "id", tree.String)
	m.identifier(id, math.MaxInt)
	m.sized(m.need(block, "name", tree.String), 200)
	m.need(block, "input", tree.Object)
	if m.callIDs[id.Str()] {
		m.reject(block, "`tool_use` ids must be unique")
	}
	m.callIDs[id.Str()] = true
}

func (m *messagesRequest) checkToolResult(block *tree.Node) {
	m.only(block, "type tool_use_id content is_error status toolset_name cache_control")
	content := m.may(block, "content", tree.Array, tree.String)
	if block.Get("is_error").True() && len(blocksOf(content)) == 0 {
		m.reject(block, "content cannot be empty if `is_error` is true")
	}
	for _, inner := range content.Items() {
		m.checkBlock("user", inner, digest{})
	}
}

func (m *messagesRequest) checkThinking(block *tree.Node, history digest) {
	m.only(block, "type thinking signature")
	text, signature := m.need(block, "thinking", tree.String), m.need(block, "signature", tree.String)
	boundTo, ok := unseal(signature.Str(), text.Str())
	forgiven := m.root.Str("thinking", "block_binding", "prefix_mismatch_behavior") == "drop_block"
	if !ok {
		m.reject(block, "Invalid `signature` in `thinking` block")
	} else if m.model.bindsSignatures() && boundTo != (digest{}) && boundTo != history && !forgiven {
		m.reject(block, "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".")
	}
}

func (m *messagesRequest) checkImage(block *tree.Node) {
	const maxEncoded = 10 << 20
	m.only(block, "type source transformations cache_control")
	source := m.readSource(block, "base64 url file")
	if source.Str("type") != "base64" {
		return
	}
	label, data := m.need(source, "media_type", tree.String), m.need(source, "data", tree.String).Str()
	m.oneOf(label, imageTypes)
	switch actual, ok := sniffBase64(data); {
	case len(data) > maxEncoded:
		m.reject(source, "image exceeds 10 MB maximum: %d bytes > %d bytes", len(data), maxEncoded)
	case !ok:
		m.reject(source, "invalid base64 data")
	case !among(actual, imageTypes):
		m.refuse("", "", "Could not process image")
	case actual != label.Str():
		m.reject(source, "The image was specified using the %s media type, but the image appears to be a %s image", label.Str(), actual)
	}
}

func (m *messagesRequest) checkDocument(block *tree.Node) {
	m.only(block, "type source title context citations cache_control")
	switch source := m.readSource(block, "base64 text content url file"); source.Str("type") {
	case "text":
		m.oneOf(m.need(source, "media_type", tree.String), "text/plain")
		m.need(source, "data", tree.String)
	case "base64":
		m.oneOf(m.need(source, "media_type", tree.String), "application/pdf")
		if actual, ok := sniffBase64(m.need(source, "data", tree.String).Str()); !ok || actual != "application/pdf" {
			m.reject(source, "The PDF specified was not valid.")
		}
	}
}

func (m *messagesRequest) readSource(block *tree.Node, kinds string) *tree.Node {
	source := m.need(block, "source", tree.Object)
	m.oneOf(m.need(source, "type", tree.String), kinds)
	if source.Str("type") == "url" && !strings.HasPrefix(m.need(source, "url", tree.String).Str(), "http") {
		m.refuse("", "", "Only HTTPS URLs are supported.")
	}
	return source
}

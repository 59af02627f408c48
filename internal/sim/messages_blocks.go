package sim

import (
	"math"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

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

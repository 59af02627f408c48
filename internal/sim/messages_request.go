package sim

import (
	"math"
	"net/http"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// messagesRequest reads a request to Anthropic's Messages API.
type messagesRequest struct {
	checker
	conversation
	root       *tree.Node
	model      claudeModel
	newVersion bool // 2026-10-21
	subset     claudeSubset

	history     prefix // what signatures are bound to: the prompt without its thinking
	breakpoints []breakpoint
	callIDs     map[string]bool
}

// breakpoint is a place up to which the prompt is to be cached.
type breakpoint struct {
	pieces int
	hour   bool
}

func readMessages(req Request) *messagesRequest {
	m := &messagesRequest{callIDs: map[string]bool{}}
	m.checker = checker{claude: true, lenient: req.Header.Get("Anthropic-Beta") != ""}
	m.readVersion(req.Header)
	m.root = m.parse(req.Body)
	m.conversation = newConversation(apiMessages, m.root)
	m.model = parseClaudeModel(m.Model)
	m.subset.standardOnly = m.model.version >= 56

	m.readSettings()
	m.readThinking()
	m.readSampling()
	m.readTools()
	m.readToolChoice()
	m.readFormat()
	m.readSystem()
	m.readTurns()
	m.markCache(m.root)
	if len(m.breakpoints) > 4 {
		m.refuse("", "", "A maximum of 4 blocks with cache_control may be provided. Found %d.", len(m.breakpoints))
	}
	if window, _ := m.model.limits(); m.whole().tokens > window && !m.lenient {
		m.refuse("", "", "prompt is too long: %d tokens > %d maximum", m.whole().tokens, window)
	}
	return m
}

func (m *messagesRequest) readVersion(header http.Header) {
	switch version := header.Get("Anthropic-Version"); version {
	case "":
		m.refuse("", "", "anthropic-version: header is required")
	case "2023-01-01", "2023-06-01":
	case "2026-10-21":
		m.newVersion = true
	default:
		m.refuse("", "", "anthropic-version: %q is not a valid version", version)
	}
}

func (m *messagesRequest) readSettings() {
	fields := `model messages max_tokens cache_control container diagnostics inference_geo metadata output_config
		service_tier speed stop_sequences stream system thinking tool_choice tools`
	if !m.newVersion {
		fields += " temperature top_p top_k"
	}
	m.only(m.root, fields)
	m.sized(m.need(m.root, "model", tree.String), 256)
	m.may(m.root, "stream", tree.Bool)
	m.only(m.may(m.root, "metadata", tree.Object), "user_id")
	m.oneOf(m.root.Get("service_tier"), "auto standard_only")

	limit := m.need(m.root, "max_tokens", tree.Number)
	m.integer(limit, 0, math.Inf(1))
	m.limit = limit.Int(0)
	if _, most := m.model.limits(); m.limit > most && !m.lenient {
		m.reject(limit, "%d > %d, which is the maximum allowed number of output tokens for %s", m.limit, most, m.Model)
	}
	stops := m.may(m.root, "stop_sequences", tree.Array)
	m.stops = stops.Strings()
	for _, stop := range m.stops {
		if blank(stop) {
			m.reject(stops, "each stop sequence must contain non-whitespace")
		}
	}
}

func (m *messagesRequest) thinkingOn() bool {
	return among(m.root.Str("thinking", "type"), "enabled adaptive")
}

func (m *messagesRequest) readThinking() {
	config := m.may(m.root, "output_config", tree.Object)
	m.only(config, "effort format")
	m.oneOf(config.Get("effort"), "low medium high xhigh max")
	if config.Str("effort") == "xhigh" && m.model.version == 46 {
		m.refuse("", "", "This model does not support effort level 'xhigh'. Supported levels: high, low, max, medium.")
	}
	thinking := m.may(m.root, "thinking", tree.Object)
	if thinking == nil {
		m.reasons = config.Get("effort").Given()
		return
	}
	m.reasons = m.thinkingOn()
	kind := m.need(thinking, "type", tree.String).Str()
	if !among(kind, m.model.thinkingTypes()) {
		m.refuse("", "", `"thinking.type.%s" is not supported for this model. Use one of %s.`, kind, quoteAll(m.model.thinkingTypes()))
	}
	m.oneOf(thinking.Get("display"), "summarized omitted")
	switch kind {
	case "enabled":
		m.only(thinking, "type budget_tokens display")
		budget := m.need(thinking, "budget_tokens", tree.Number)
		m.integer(budget, 1024, math.Inf(1))
		if budget.Int(0) >= m.limit && !m.lenient {
			m.refuse("", "", "`max_tokens` must be greater than `thinking.budget_tokens`.")
		}
	case "adaptive":
		m.only(thinking, "type display")
	default:
		m.only(thinking, "type")
	}
}

func (m *messagesRequest) readSampling() {
	temperature, topP, topK := m.root.Get("temperature"), m.root.Get("top_p"), m.root.Get("top_k")
	m.decimal(temperature, 1)
	m.decimal(topP, 1)
	m.integer(topK, 0, math.Inf(1))
	custom := ""
	switch {
	case temperature.Float(1) != 1:
		custom = "temperature"
	case topK.Given():
		custom = "top_k"
	case topP.Float(1) < 0.95, topP.Float(1) < 0.99 && m.model.refusesSampling():
		custom = "top_p"
	}
	switch {
	case custom != "" && m.model.refusesSampling():
		m.refuse("", "", "`%s` is deprecated for this model.", custom)
	case custom != "" && m.model.known() && m.thinkingOn():
		m.refuse("", "", "`%s` may only be left at its default when thinking is enabled.", custom)
	case temperature.Given() && topP.Given() && m.model.version > 40:
		m.refuse("", "", "`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
	}
}

func (m *messagesRequest) readTools() {
	tools := m.may(m.root, "tools", tree.Array)
	for _, tool := range tools.Items() {
		m.addBlock("tools", tool)
		if kind := tool.Str("type"); kind != "" && kind != "custom" {
			if kind == "function" {
				m.reject(tool, "Input tag 'function' found using 'type' does not match any of the expected tags")
			}
			continue // a tool that the provider defines, which the simulator never calls
		}
		m.only(tool, "type name description input_schema cache_control strict eager_input_streaming allowed_callers defer_loading input_examples")
		name, schema := m.need(tool, "name", tree.String), m.need(tool, "input_schema", tree.Object)
		m.identifier(name, 128)
		m.oneOf(m.need(schema, "type", tree.String), "object")
		if firstKeyword(schema, "oneOf allOf anyOf") != "" {
			m.reject(schema, "input_schema does not support oneOf, allOf, or anyOf at the top level")
		}
		if m.offers(name.Str()) {
			m.reject(tools, "Tool names must be unique.")
		}
		if tool.Get("strict").True() {
			m.subset.tools++
			m.checkStrict(schema)
		}
		m.addTool(name.Str(), schema)
	}
}

func (m *messagesRequest) checkStrict(schema *tree.Node) {
	if problem := m.subset.problem(schema); problem != "" {
		m.reject(schema, "%s", problem)
	}
	if excess := m.subset.excess(); excess != "" {
		m.refuse("", "", "%s", excess)
	}
}

func (m *messagesRequest) readToolChoice() {
	choice := m.may(m.root, "tool_choice", tree.Object)
	if choice == nil {
		return
	}
	kind := m.need(choice, "type", tree.String)
	m.oneOf(kind, "auto any tool none")
	m.oneCall = choice.Get("disable_parallel_tool_use").True()
	switch kind.Str() {
	case "none":
		m.only(choice, "type")
		m.noCalls = true
	case "tool":
		m.only(choice, "type name disable_parallel_tool_use")
		m.force(m.need(choice, "name", tree.String).Str())
	default:
		m.only(choice, "type disable_parallel_tool_use")
	}
	switch {
	case !among(kind.Str(), "any tool"):
	case len(m.root.Get("tools").Items()) == 0:
		m.refuse("", "", "tool_choice.%s may only be specified while providing tools", kind.Str())
	case m.model.refusesForcedTools():
		m.reject(choice, `type "tool" and "any" are not supported for this model.`)
	case m.root.Str("thinking", "type") == "enabled":
		m.refuse("", "", "Thinking may not be enabled when tool_choice forces tool use.")
	}
}

func (m *messagesRequest) force(name string) {
	for _, tool := range m.root.Get("tools").Items() {
		if tool.Str("name") == name {
			m.forcedTool, m.noCalls = name, !m.offers(name)
			return
		}
	}
	m.refuse("", "", "Tool '%s' not found in provided tools", name)
}

func (m *messagesRequest) readFormat() {
	format := m.may(m.root.Get("output_config"), "format", tree.Object)
	if format == nil {
		return
	}
	m.only(format, "type schema")
	m.oneOf(m.need(format, "type", tree.String), "json_schema")
	m.schema = m.need(format, "schema", tree.Object)
	m.checkStrict(m.schema)
}

// addBlock adds a tool or a block to the prompt.
func (m *messagesRequest) addBlock(role string, block *tree.Node) {
	m.addPiece(block)
	m.markCache(block)
	if !among(block.Str("type"), "thinking redacted_thinking") {
		m.history.key = m.history.key.with(role)
		m.history = m.history.extend(block)
	}
}

func (m *messagesRequest) markCache(owner *tree.Node) {
	control := m.may(owner, "cache_control", tree.Object)
	if control == nil {
		return
	}
	m.only(control, "type ttl")
	m.oneOf(m.need(control, "type", tree.String), "ephemeral")
	m.oneOf(control.Get("ttl"), "5m 1h")
	mark := breakpoint{pieces: len(m.prefixes), hour: control.Str("ttl") == "1h"}
	if n := len(m.breakpoints); n == 0 || m.breakpoints[n-1] != mark {
		m.breakpoints = append(m.breakpoints, mark)
	}
}

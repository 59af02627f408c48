package sim

import (
	"net/http"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const minThinkingBudget = 1024

const (
	messagesFields wordList = `model messages max_tokens cache_control container diagnostics inference_geo metadata
		output_config service_tier speed stop_sequences stream system thinking tool_choice tools`
	// samplingFields are gone from the newest version of the API.
	samplingFields wordList = "temperature top_p top_k"
)

// messagesRequest reads a request to Anthropic's Messages API. This file reads its settings. The tools, the history,
// the blocks in it and their images have a file each.
type messagesRequest struct {
	checker
	conversation
	root       *tree.Node
	host       claudeHost
	model      claudeModel
	newVersion bool // the header asks for 2026-10-21
	subset     claudeSubset
	tier       string // the service tier that answers, if it is not the standard one

	binding prefix // what a signature is bound to: the prompt so far, without its thinking
	callIDs map[string]bool
	images  []sentImage
}

// readMessages always returns a request, whose err says whether it is refused.
func readMessages(req Request, host claudeHost) *messagesRequest {
	m := newMessagesRequest(req)
	m.host = host
	m.checkFields()
	m.readOutputLimit()
	m.readStops()
	m.readPrompt()
	m.checkWindow()
	return m
}

func newMessagesRequest(req Request) *messagesRequest {
	m := &messagesRequest{
		checker: checker{claude: true, beta: req.Header.Get("Anthropic-Beta") != ""},
		callIDs: map[string]bool{},
	}
	m.readVersion(req.Header)
	m.root = m.parse(req.Body)
	m.conversation = newConversation(apiMessages, m.root)
	m.model = parseClaudeModel(m.Model)
	m.subset.knownKeywordsOnly = m.model.refusesUnknownKeywords()
	return m
}

// readPrompt reads the prompt, and the settings that bear on it.
func (m *messagesRequest) readPrompt() {
	m.readEffort()
	m.readThinking()
	m.checkSampling()

	// The prompt is the tools, the system text and the messages, in that order.
	m.readTools()
	m.readToolChoice()
	m.readFormat()
	m.readSystem()
	m.readTurns()

	m.readCacheControl(&m.checker, m.root) // one on the request as a whole marks the prompt's end
	m.checkClaudeBreakpoints(&m.checker)
	m.checkImageLimits()
}

func (m *messagesRequest) readVersion(header http.Header) {
	switch version := header.Get("Anthropic-Version"); version {
	case "2023-01-01", oldClaudeVersion:
		m.newVersion = false
	case newClaudeVersion:
		m.newVersion = true
	case "":
		m.refuse("anthropic-version: header is required")
	default:
		m.refuse("anthropic-version: %q is not a valid version", version)
	}
}

func (m *messagesRequest) checkFields() {
	fields := messagesFields
	if !m.newVersion {
		fields += " " + samplingFields
	}
	m.allowOnly(m.root, fields)

	m.checkLength(m.required(m.root, "model", tree.String), maxModelName)
	m.optional(m.root, "stream", tree.Bool)
	m.allowOnly(m.optional(m.root, "metadata", tree.Object), "user_id")
	m.checkChoice(m.root.Get("service_tier"), "auto standard_only")

	container := m.optional(m.root, "container", tree.String, tree.Object)
	m.allowOnly(container, "id skills")
	m.optional(container, "id", tree.String)
}

func (m *messagesRequest) streams() bool { return m.root.Get("stream").True() }

func (m *messagesRequest) readOutputLimit() {
	maxTokens := m.required(m.root, "max_tokens", tree.Number)
	m.checkInteger(maxTokens, 0, unbounded)
	m.outputLimit = maxTokens.Int(0)

	if _, most := m.model.limits(); m.outputLimit > most && !m.beta {
		m.refuseAt(maxTokens, "%d > %d, which is the maximum allowed number of output tokens for %s",
			m.outputLimit, most, m.Model)
	}
}

func (m *messagesRequest) readStops() {
	stops := m.optional(m.root, "stop_sequences", tree.Array)
	m.stops = stops.Strings()
	for _, stop := range m.stops {
		if blank(stop) {
			m.refuseAt(stops, "each stop sequence must contain non-whitespace")
		}
	}
}

// readEffort takes an effort as asking for reasoning. readThinking follows, and may overrule that.
func (m *messagesRequest) readEffort() {
	config := m.optional(m.root, "output_config", tree.Object)
	m.allowOnly(config, "effort format")

	effort := config.Get("effort")
	m.checkChoice(effort, "low medium high xhigh max")
	switch supported := m.model.efforts(); {
	case !effort.Given():
		return
	case supported == "":
		m.refuse("This model does not support the effort parameter.")
	case !supported.has(effort.Str()):
		m.refuse("This model does not support effort level '%s'. Supported levels: %s.",
			effort.Str(), strings.ReplaceAll(string(supported), " ", ", "))
	}
	m.reasons = !m.model.is("opus", 45) // which thinks only with a budget
}

func (m *messagesRequest) thinkingOn() bool {
	return among(m.root.Str("thinking", "type"), "enabled adaptive")
}

func (m *messagesRequest) readThinking() {
	thinking := m.optional(m.root, "thinking", tree.Object)
	if thinking == nil {
		return
	}
	m.reasons = m.thinkingOn()

	kind := m.required(thinking, "type", tree.String).Str()
	if allowed := m.model.thinkingTypes(); !allowed.has(kind) {
		m.refuse(`"thinking.type.%s" is not supported for this model. Use one of %s.`, kind, allowed.quoted())
	}
	m.checkChoice(thinking.Get("display"), "summarized omitted")

	switch kind {
	case "enabled":
		m.allowOnly(thinking, "type budget_tokens display")
		m.checkBudget(m.required(thinking, "budget_tokens", tree.Number))
	case "adaptive":
		m.allowOnly(thinking, "type display")
	default:
		m.allowOnly(thinking, "type")
	}
}

func (m *messagesRequest) checkBudget(budget *tree.Node) {
	m.checkInteger(budget, minThinkingBudget, unbounded)
	if m.outputLimit != noLimit && budget.Int(0) >= m.outputLimit && !m.beta {
		m.refuse("`max_tokens` must be greater than `thinking.budget_tokens`.")
	}
}

func (m *messagesRequest) checkSampling() {
	temperature := m.root.Get("temperature")
	topP := m.root.Get("top_p")
	m.checkDecimal(temperature, 1)
	m.checkDecimal(topP, 1)
	m.checkInteger(m.root.Get("top_k"), 0, unbounded)

	switch changed := m.changedSampling(); {
	case changed != "" && m.model.refusesSampling():
		m.refuse("`%s` is deprecated for this model.", changed)
	case changed != "" && m.model.known() && m.thinkingOn():
		m.refuse("`%s` may only be left at its default when thinking is enabled.", changed)
	case temperature.Given() && topP.Given() && m.model.refusesTemperatureWithTopP():
		m.refuse("`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
	}
}

// changedSampling names a sampling setting that is not at its default, or returns "". A top_p near 1 passes for it.
func (m *messagesRequest) changedSampling() string {
	leastTopP := 0.95
	if m.model.refusesSampling() {
		leastTopP = 0.99
	}

	switch {
	case m.root.Get("temperature").Float(1) != 1:
		return "temperature"
	case m.root.Get("top_k").Given():
		return "top_k"
	case m.root.Get("top_p").Float(1) < leastTopP:
		return "top_p"
	}
	return ""
}

func (m *messagesRequest) readFormat() {
	format := m.optional(m.root.Get("output_config"), "format", tree.Object)
	if format == nil {
		return
	}
	m.allowOnly(format, "type schema")
	m.requiredChoice(format, "type", "json_schema")
	m.schema = m.required(format, "schema", tree.Object)
	m.checkStrict(m.schema)
}

func (m *messagesRequest) checkStrict(schema *tree.Node) {
	reason := m.subset.add(schema)
	if reason != "" {
		m.refuseAt(schema, "%s", reason)
	}
	if excess := m.subset.checkTotals(); excess != "" {
		m.refuse("%s", excess)
	}
}

func (m *messagesRequest) checkWindow() {
	window, _ := m.model.limits()
	if size := m.wholePrompt().tokens; size > window && !m.beta {
		m.refuse("prompt is too long: %d tokens > %d maximum", size, window)
	}
}

package sim

import (
	"cmp"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// claudeMessage is a whole reply.
type claudeMessage struct {
	ID      string        `json:"id"`
	Type    string        `json:"type"`
	Role    string        `json:"role"`
	Model   string        `json:"model"`
	Content []claudeBlock `json:"content"`
	claudeStop
	Usage       claudeUsage `json:"usage"`
	Diagnostics alwaysNull  `json:"diagnostics"`
}

// claudeStop is what a stream holds back until its end.
type claudeStop struct {
	Reason    *string          `json:"stop_reason"`
	Sequence  *string          `json:"stop_sequence"`
	Details   alwaysNull       `json:"stop_details"`
	Container *claudeContainer `json:"container"`
}

// claudeBlock is a content block, or a delta of one.
type claudeBlock struct {
	Type        string                        `json:"type"`
	Text        *string                       `json:"text,omitzero"`
	Citations   *nullableList[claudeCitation] `json:"citations,omitzero"` // null on a text that has none
	Citation    *claudeCitation               `json:"citation,omitzero"`
	Thinking    *string                       `json:"thinking,omitzero"`
	Signature   *string                       `json:"signature,omitzero"`
	ID          string                        `json:"id,omitzero"`
	Name        string                        `json:"name,omitzero"`
	Input       *tree.Node                    `json:"input,omitzero"`
	Caller      *tree.Node                    `json:"caller,omitzero"`
	UseID       string                        `json:"tool_use_id,omitzero"`
	Content     *tree.Node                    `json:"content,omitzero"`
	PartialJSON *string                       `json:"partial_json,omitzero"`

	arguments string // Input as a stream sends it, where it may be cut short
}

// claudeUsage counts the tokens that were read from the cache, or written to it, apart from Input.
type claudeUsage struct {
	Input      int               `json:"input_tokens"`
	CacheWrite int               `json:"cache_creation_input_tokens"`
	CacheRead  int               `json:"cache_read_input_tokens"`
	Writes     *claudeCacheWrite `json:"cache_creation,omitzero"`
	Output     int               `json:"output_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	ServiceTier string             `json:"service_tier,omitzero"`
	ServerTools *claudeServerTools `json:"server_tool_use"`
	Geography   alwaysNull         `json:"inference_geo"`
	Speed       alwaysNull         `json:"speed"`
}

type claudeCacheWrite struct {
	FiveMinutes int `json:"ephemeral_5m_input_tokens"`
	OneHour     int `json:"ephemeral_1h_input_tokens"`
}

// messages is the endpoint of the Messages API.
func (s *Server) messages(req Request) (reply, *apiError) {
	m := readMessages(req, hostAnthropic)
	return s.answerMessages(m, m.Model, m.streams())
}

// answerMessages takes the name that the reply gives its model.
func (s *Server) answerMessages(m *messagesRequest, model string, streams bool) (reply, *apiError) {
	if m.err != nil {
		return reply{}, m.err
	}

	t := s.answer(&m.conversation)
	message := claudeMessage{
		ID:         m.seed.id("msg_", shortID),
		Type:       "message",
		Role:       "assistant",
		Model:      model,
		Content:    m.content(t),
		claudeStop: claudeStop{Reason: new(claudeStopReason(t)), Sequence: orNull(t.stopSequence)},
		Usage:      m.usage(&s.cache, t),
	}
	message.Container = m.container(t.used)
	if streams {
		return reply{events: message.events()}, nil
	}
	return jsonReply(message), nil
}

func claudeStopReason(t turn) string {
	switch {
	case t.cut:
		return "max_tokens"
	case t.stopSequence != "":
		return "stop_sequence"
	case len(t.Calls) > 0:
		return "tool_use"
	default:
		return "end_turn"
	}
}

func (m *messagesRequest) content(t turn) []claudeBlock {
	var blocks []claudeBlock
	if t.reasoning != "" {
		blocks = append(blocks, m.thinkingBlock(t.reasoning))
	}
	blocks = append(blocks, m.hostedBlocks(t.used)...)
	if t.Text != "" {
		blocks = append(blocks, claudeBlock{Type: "text", Text: &t.Text, Citations: new(m.citations(t.used))})
	}
	for i, call := range t.Calls {
		blocks = append(blocks, toolUseBlock(m.seed.nth(i).id("toolu_", shortID), call))
	}
	return blocks
}

// thinkingBlock signs the text that it shows, which may be none. checkThinking checks the block when it comes back.
func (m *messagesRequest) thinkingBlock(reasoning string) claudeBlock {
	shown := m.model.shownThinking(reasoning, m.root.Str("thinking", "display"))

	var boundTo digest
	if m.model.bindsSignatures() {
		boundTo = m.binding.key
	}
	return claudeBlock{Type: "thinking", Thinking: &shown, Signature: new(seal(shown, boundTo))}
}

func toolUseBlock(id string, call Call) claudeBlock {
	input := cmp.Or(objectIn(call.Arguments), tree.New(tree.Object)) // a whole reply cannot hold broken arguments
	return claudeBlock{
		Type:      "tool_use",
		ID:        id,
		Name:      call.Name,
		Input:     input,
		Caller:    tree.Leading(`{"type":"direct"}`),
		arguments: call.Arguments,
	}
}

func (m *messagesRequest) usage(cache *promptCache, t turn) claudeUsage {
	use := m.useClaudeCache(cache, m.model)
	written := use.short + use.long
	usage := claudeUsage{
		Input:       m.inputTokens() + t.used.tokens() - use.read - written,
		CacheWrite:  written,
		CacheRead:   use.read,
		Writes:      &claudeCacheWrite{FiveMinutes: use.short, OneHour: use.long},
		Output:      t.outputTokens(),
		ServiceTier: cmp.Or(m.tier, "standard"),
		ServerTools: serverToolUse(t.used),
	}
	usage.Details.Thinking = tokensIn(t.reasoning)
	return usage
}

package sim

import (
	"github.com/agx-framework/agx/internal/sim/tree"
)

// alwaysNull is a key that the API always sends, for a feature that is not simulated.
type alwaysNull *struct{}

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

type claudeStop struct {
	Reason    *string    `json:"stop_reason"`
	Sequence  *string    `json:"stop_sequence"`
	Details   alwaysNull `json:"stop_details"`
	Container alwaysNull `json:"container"`
}

// claudeBlock is a content block, or a delta of one.
type claudeBlock struct {
	Type        string      `json:"type"`
	Text        *string     `json:"text,omitzero"`
	Citations   *alwaysNull `json:"citations,omitzero"`
	Thinking    *string     `json:"thinking,omitzero"`
	Signature   *string     `json:"signature,omitzero"`
	ID          string      `json:"id,omitzero"`
	Name        string      `json:"name,omitzero"`
	Input       *tree.Node  `json:"input,omitzero"`
	Caller      *tree.Node  `json:"caller,omitzero"`
	PartialJSON *string     `json:"partial_json,omitzero"`

	arguments string // as streamed, where they may be cut short
}

type claudeUsage struct {
	Input      int               `json:"input_tokens"`
	CacheWrite int               `json:"cache_creation_input_tokens"`
	CacheRead  int               `json:"cache_read_input_tokens"`
	Writes     *claudeCacheWrite `json:"cache_creation,omitzero"`
	Output     int               `json:"output_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	ServiceTier string     `json:"service_tier,omitzero"`
	ServerTools alwaysNull `json:"server_tool_use"`
	Geography   alwaysNull `json:"inference_geo"`
	Speed       alwaysNull `json:"speed"`
}

type claudeCacheWrite struct {
	FiveMinutes int `json:"ephemeral_5m_input_tokens"`
	OneHour     int `json:"ephemeral_1h_input_tokens"`
}

// claudeEvent is a stream event whose delta, if it has one, is a D.
type claudeEvent[D any] struct {
	Type    string         `json:"type"`
	Message *claudeMessage `json:"message,omitzero"`
	Index   *int           `json:"index,omitzero"`
	Block   *claudeBlock   `json:"content_block,omitzero"`
	Delta   *D             `json:"delta,omitzero"`
	Usage   *claudeUsage   `json:"usage,omitzero"`
}

type blockEvent = claudeEvent[claudeBlock]

func (e claudeEvent[D]) event() event {
	return event{name: e.Type, data: encode(e), closing: e.Type == "message_stop"}
}

func (s *Server) messages(req Request) (reply, *apiError) {
	m := readMessages(req)
	if m.refusal != nil {
		return reply{}, m.refusal
	}
	t := s.answer(&m.conversation)
	message := claudeMessage{
		ID: m.seed.id("msg_", 24), Type: "message", Role: "assistant", Model: m.Model,
		Content:    m.content(t),
		claudeStop: claudeStop{Reason: new(claudeStopReason(t)), Sequence: orNull(t.stopSequence)},
		Usage:      m.usage(&s.cache, t),
	}
	if m.root.Get("stream").True() {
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
	if shown := t.reasoning; shown != "" {
		if display := m.root.Str("thinking", "display"); display == "omitted" || display == "" && m.model.hidesThinking() {
			shown = ""
		}
		var boundTo digest
		if m.model.bindsSignatures() {
			boundTo = m.history.key
		}
		blocks = append(blocks, claudeBlock{Type: "thinking", Thinking: &shown, Signature: new(seal(shown, boundTo))})
	}
	if t.Text != "" {
		blocks = append(blocks, claudeBlock{Type: "text", Text: &t.Text, Citations: new(alwaysNull)})
	}
	for i, call := range t.Calls {
		input, _ := tree.Parse([]byte(call.Arguments))
		if input.Kind() != tree.Object {
			input = tree.New(tree.Object)
		}
		blocks = append(blocks, claudeBlock{
			Type: "tool_use", ID: m.seed.nth(i).id("toolu_", 24), Name: call.Name, Input: input, arguments: call.Arguments,
			Caller: tree.Leading(`{"type":"direct"}`),
		})
	}
	return blocks
}

func (m *messagesRequest) usage(cache *promptCache, t turn) claudeUsage {
	u := claudeUsage{Output: t.outputTokens(), Writes: &claudeCacheWrite{}, ServiceTier: "standard"}
	u.Details.Thinking = tokensIn(t.reasoning)
	var marked []prefix
	reach := 0
	for _, mark := range m.breakpoints {
		marked, reach = append(marked, m.prefixes[mark.pieces-1]), mark.pieces
	}
	u.CacheRead = cache.use(m.Model, m.prefixes[:reach], marked, m.model.cacheMinimum())
	for i, p := range marked {
		written := p.tokens - u.CacheRead - u.CacheWrite
		if written <= 0 || p.tokens < m.model.cacheMinimum() {
			continue
		}
		u.CacheWrite += written
		if m.breakpoints[i].hour {
			u.Writes.OneHour += written
		} else {
			u.Writes.FiveMinutes += written
		}
	}
	const framing = 3 // tokens that open the reply, and are never cached
	u.Input = m.whole().extend(m.schema).tokens + framing - u.CacheRead - u.CacheWrite
	return u
}

func (m claudeMessage) events() []event {
	opening, closing := m, m.Usage
	opening.Content, opening.claudeStop = nil, claudeStop{}
	opening.Usage.Output, opening.Usage.Details.Thinking = min(1, m.Usage.Output), 0
	closing.Writes, closing.ServiceTier = nil, ""

	events := []event{blockEvent{Type: "message_start", Message: &opening}.event()}
	for i, block := range m.Content {
		start, pieces := block.split()
		events = append(events, blockEvent{Type: "content_block_start", Index: &i, Block: &start}.event())
		if i == 0 {
			events = append(events, blockEvent{Type: "ping"}.event())
		}
		for _, piece := range pieces {
			events = append(events, blockEvent{Type: "content_block_delta", Index: &i, Delta: &piece}.event())
		}
		events = append(events, blockEvent{Type: "content_block_stop", Index: &i}.event())
	}
	return append(events,
		claudeEvent[claudeStop]{Type: "message_delta", Delta: &m.claudeStop, Usage: &closing}.event(),
		blockEvent{Type: "message_stop"}.event())
}

// split returns the empty block that a stream starts with, and its deltas.
func (b claudeBlock) split() (start claudeBlock, pieces []claudeBlock) {
	start = b
	switch b.Type {
	case "text":
		start.Text = new("")
		for piece := range deltas(*b.Text) {
			pieces = append(pieces, claudeBlock{Type: "text_delta", Text: &piece})
		}
	case "thinking":
		start.Thinking, start.Signature = new(""), new("")
		for piece := range deltas(*b.Thinking) {
			pieces = append(pieces, claudeBlock{Type: "thinking_delta", Thinking: &piece})
		}
		pieces = append(pieces, claudeBlock{Type: "signature_delta", Signature: b.Signature})
	default:
		start.Input = tree.New(tree.Object)
		pieces = append(pieces, claudeBlock{Type: "input_json_delta", PartialJSON: new("")})
		if b.arguments == "{}" {
			break // the API sends nothing more for a call without arguments
		}
		for piece := range deltas(b.arguments) {
			pieces = append(pieces, claudeBlock{Type: "input_json_delta", PartialJSON: &piece})
		}
	}
	return start, pieces
}

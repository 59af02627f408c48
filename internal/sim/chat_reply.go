package sim

// completion is a whole reply, or one chunk of a stream.
type completion struct {
	ID          string       `json:"id"`
	Object      string       `json:"object"`
	Created     int64        `json:"created"`
	Model       string       `json:"model"`
	ServiceTier string       `json:"service_tier"`
	Choices     []chatChoice `json:"choices"`
	Usage       *chatUsage   `json:"usage,omitzero"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitzero"`
	Delta        *chatDelta   `json:"delta,omitzero"`
	Logprobs     *struct{}    `json:"logprobs"`
	FinishReason *string      `json:"finish_reason"`
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   *string    `json:"content"`
	Reasoning string     `json:"reasoning_content,omitzero"`
	Calls     []chatCall `json:"tool_calls,omitzero"`
	Refusal   *string    `json:"refusal"`
}

type chatDelta struct {
	Role      string     `json:"role,omitzero"`
	Content   *string    `json:"content,omitzero"`
	Reasoning string     `json:"reasoning_content,omitzero"`
	Calls     []chatCall `json:"tool_calls,omitzero"`
}

type chatCall struct {
	Index    *int         `json:"index,omitzero"`
	ID       string       `json:"id,omitzero"`
	Type     string       `json:"type,omitzero"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name,omitzero"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	Input         int                 `json:"prompt_tokens"`
	Output        int                 `json:"completion_tokens"`
	Total         int                 `json:"total_tokens"`
	InputDetails  openAIInputDetails  `json:"prompt_tokens_details"`
	OutputDetails openAIOutputDetails `json:"completion_tokens_details"`
}

func (s *Server) chat(req Request) (reply, *apiError) {
	r := readChat(req.Body)
	if r.refusal != nil {
		return reply{}, r.refusal
	}
	t := s.answer(&r.conversation)
	usage := chatUsage{Output: t.outputTokens(), OutputDetails: openAIOutputDetails{tokensIn(t.reasoning)}}
	usage.Input, usage.InputDetails = r.inputUsage(&s.cache)
	usage.Total = usage.Input + usage.Output

	message, finish := chatMessage{Role: "assistant", Content: &t.Text, Reasoning: t.reasoning}, "stop"
	for i, call := range t.Calls {
		message.Calls = append(message.Calls, chatCall{ID: r.seed.nth(i).id("call_", 24), Type: "function", Function: chatFunction(call)})
		message.Content, finish = orNull(t.Text), "tool_calls"
	}
	if t.cut {
		finish = "length"
	}
	whole := completion{
		ID: r.seed.id("chatcmpl-", 29), Object: "chat.completion", Created: createdAt, Model: r.Model, ServiceTier: r.serviceTier(),
		Choices: []chatChoice{{Message: &message, FinishReason: &finish}},
		Usage:   &usage,
	}
	if r.streams() {
		return reply{events: whole.events(r.root.Get("stream_options", "include_usage").True())}, nil
	}
	return jsonReply(whole), nil
}

func (c completion) events(includeUsage bool) []event {
	var events []event
	chunk := c
	chunk.Object, chunk.Usage = "chat.completion.chunk", nil
	add := func(delta chatDelta, finish *string) {
		chunk.Choices = []chatChoice{{Delta: &delta, FinishReason: finish}}
		events = append(events, event{data: encode(chunk), closing: finish != nil})
	}

	message := c.Choices[0].Message
	add(chatDelta{Role: message.Role, Content: new("")}, nil)
	for piece := range deltas(message.Reasoning) {
		add(chatDelta{Reasoning: piece}, nil)
	}
	if message.Content != nil {
		for piece := range deltas(*message.Content) {
			add(chatDelta{Content: &piece}, nil)
		}
	}
	for i, call := range message.Calls {
		add(chatDelta{Calls: []chatCall{{Index: &i, ID: call.ID, Type: call.Type, Function: chatFunction{Name: call.Function.Name}}}}, nil)
		for piece := range deltas(call.Function.Arguments) {
			add(chatDelta{Calls: []chatCall{{Index: &i, Function: chatFunction{Arguments: piece}}}}, nil)
		}
	}
	add(chatDelta{}, c.Choices[0].FinishReason)
	if includeUsage {
		chunk.Choices, chunk.Usage = nil, c.Usage
		events = append(events, event{data: encode(chunk)})
	}
	return append(events, doneEvent())
}

package sim

import (
	"cmp"

	"github.com/agx-framework/agx/internal/sim/tree"
)

type response struct {
	ID                string            `json:"id"`
	Object            string            `json:"object"`
	AccessPrograms    alwaysNull        `json:"access_programs"`
	CreatedAt         int64             `json:"created_at"`
	Status            string            `json:"status"`
	Error             *openAIError      `json:"error"`
	Incomplete        *incompleteReason `json:"incomplete_details"`
	Instructions      *tree.Node        `json:"instructions"`
	MaxOutputTokens   *tree.Node        `json:"max_output_tokens"`
	Model             string            `json:"model"`
	Output            []outputItem      `json:"output"`
	ParallelToolCalls bool              `json:"parallel_tool_calls"`
	Reasoning         *tree.Node        `json:"reasoning"`
	ServiceTier       string            `json:"service_tier"`
	Store             bool              `json:"store"`
	Temperature       float64           `json:"temperature"`
	Text              *tree.Node        `json:"text"`
	ToolChoice        *tree.Node        `json:"tool_choice"`
	Tools             []*tree.Node      `json:"tools"`
	TopP              float64           `json:"top_p"`
	Usage             *responseUsage    `json:"usage"`
	Metadata          *tree.Node        `json:"metadata"`
}

type incompleteReason struct {
	Reason string `json:"reason"`
}

type responseUsage struct {
	Input         int                 `json:"input_tokens"`
	InputDetails  openAIInputDetails  `json:"input_tokens_details"`
	Output        int                 `json:"output_tokens"`
	OutputDetails openAIOutputDetails `json:"output_tokens_details"`
	Total         int                 `json:"total_tokens"`
}

// outputItem leaves a nil list out and writes an empty one.
type outputItem struct {
	ID        string       `json:"id"`
	Type      string       `json:"type"`
	Status    string       `json:"status,omitzero"`
	Role      string       `json:"role,omitzero"`
	Content   []outputPart `json:"content,omitzero"`
	Encrypted string       `json:"encrypted_content,omitzero"`
	Summary   []outputPart `json:"summary,omitzero"`
	Arguments *string      `json:"arguments,omitzero"`
	CallID    string       `json:"call_id,omitzero"`
	Name      string       `json:"name,omitzero"`
}

type outputPart struct {
	Type        string     `json:"type"`
	Annotations []struct{} `json:"annotations,omitzero"`
	Logprobs    []struct{} `json:"logprobs,omitzero"`
	Text        string     `json:"text"`
}

type responseEvent struct {
	Type         string      `json:"type"`
	Sequence     int         `json:"sequence_number"`
	Response     *response   `json:"response,omitzero"`
	ItemID       string      `json:"item_id,omitzero"`
	OutputIndex  *int        `json:"output_index,omitzero"`
	ContentIndex *int        `json:"content_index,omitzero"`
	SummaryIndex *int        `json:"summary_index,omitzero"`
	Item         *outputItem `json:"item,omitzero"`
	Part         *outputPart `json:"part,omitzero"`
	Delta        string      `json:"delta,omitzero"`
	Text         string      `json:"text,omitzero"`
	Name         string      `json:"name,omitzero"`
	Arguments    *string     `json:"arguments,omitzero"`
	Logprobs     []struct{}  `json:"logprobs,omitzero"`
}

func (s *Server) responses(req Request) (reply, *apiError) {
	r := readResponses(req.Body)
	if r.refusal != nil {
		return reply{}, r.refusal
	}
	t := s.answer(&r.conversation)
	usage := responseUsage{Output: t.outputTokens(), OutputDetails: openAIOutputDetails{tokensIn(t.reasoning)}}
	usage.Input, usage.InputDetails = r.inputUsage(&s.cache)
	usage.Total = usage.Input + usage.Output
	echo := func(key, fallback string) *tree.Node { return cmp.Or(r.root.Get(key), tree.Leading(fallback)) }
	res := response{
		ID: r.seed.id("resp_", 32), Object: "response", CreatedAt: createdAt, Status: "completed", Model: r.Model,
		Output: r.output(t), Usage: &usage, ServiceTier: r.serviceTier(),
		Instructions:      r.root.Get("instructions"),
		MaxOutputTokens:   r.root.Get("max_output_tokens"),
		ParallelToolCalls: !r.oneCall,
		Reasoning:         echo("reasoning", `{"effort":null,"summary":null}`),
		Store:             !r.root.Get("store").False(),
		Temperature:       r.root.Get("temperature").Float(1),
		Text:              echo("text", `{"format":{"type":"text"}}`),
		ToolChoice:        echo("tool_choice", `"auto"`),
		Tools:             r.root.Get("tools").Items(),
		TopP:              r.root.Get("top_p").Float(1),
		Metadata:          echo("metadata", "{}"),
	}
	if t.cut {
		res.Status, res.Incomplete = "incomplete", &incompleteReason{"max_output_tokens"}
	}
	if r.streams() {
		return reply{events: res.events()}, nil
	}
	return jsonReply(res), nil
}

func (r *responsesRequest) output(t turn) []outputItem {
	var items []outputItem
	if t.reasoning != "" {
		item := outputItem{ID: r.seed.id("rs_", 32), Type: "reasoning", Encrypted: seal("reasoning", r.seed), Summary: []outputPart{}}
		if r.root.Get("reasoning", "summary").Given() {
			item.Summary = append(item.Summary, outputPart{Type: "summary_text", Text: t.reasoning})
		}
		items = append(items, item)
	}
	if t.Text != "" {
		part := outputPart{Type: "output_text", Annotations: []struct{}{}, Logprobs: []struct{}{}, Text: t.Text}
		items = append(items, outputItem{ID: r.seed.id("msg_", 32), Type: "message", Status: "completed", Role: "assistant", Content: []outputPart{part}})
	}
	for i, call := range t.Calls {
		seed := r.seed.nth(i)
		items = append(items, outputItem{ID: seed.id("fc_", 32), Type: "function_call", Status: "completed", Arguments: &call.Arguments, CallID: seed.id("call_", 24), Name: call.Name})
	}
	if last := len(items) - 1; t.cut && last >= 0 && items[last].Status != "" {
		items[last].Status = "incomplete"
	}
	return items
}

type responseStream []event

func (s *responseStream) add(name string, e responseEvent) {
	e.Type, e.Sequence = "response."+name, len(*s)
	*s = append(*s, event{name: e.Type, data: encode(e), closing: among(name, "completed incomplete")})
}

func (r response) events() []event {
	var s responseStream
	opening := r
	opening.Status, opening.Output, opening.Usage, opening.Incomplete = "in_progress", nil, nil, nil
	s.add("created", responseEvent{Response: &opening})
	s.add("in_progress", responseEvent{Response: &opening})
	for i, item := range r.Output {
		s.add("output_item.added", responseEvent{OutputIndex: &i, Item: new(item.emptied())})
		at := responseEvent{ItemID: item.ID, OutputIndex: &i}
		for _, part := range item.Summary {
			at.SummaryIndex = new(0)
			s.addPart(at, "reasoning_summary_part", "reasoning_summary_text", part)
		}
		for _, part := range item.Content {
			at.ContentIndex = new(0)
			s.addPart(at, "content_part", "output_text", part)
		}
		if item.Arguments != nil {
			s.addDeltas(at, "function_call_arguments", *item.Arguments)
			at.Name, at.Arguments = item.Name, item.Arguments
			s.add("function_call_arguments.done", at)
		}
		s.add("output_item.done", responseEvent{OutputIndex: &i, Item: &item})
	}
	s.add(r.Status, responseEvent{Response: &r})
	return s
}

// emptied returns the item as it is first announced.
func (item outputItem) emptied() outputItem {
	switch item.Type {
	case "reasoning":
		item.Summary, item.Encrypted = []outputPart{}, ""
	case "message":
		item.Status, item.Content = "in_progress", []outputPart{}
	default:
		item.Status, item.Arguments = "in_progress", new("")
	}
	return item
}

func (s *responseStream) addPart(at responseEvent, partName, textName string, part outputPart) {
	empty, ofPart, ofText := part, at, at
	empty.Text, ofPart.Part, ofText.Logprobs = "", &empty, part.Logprobs
	s.add(partName+".added", ofPart)
	s.addDeltas(ofText, textName, part.Text)
	ofPart.Part, ofText.Text = &part, part.Text
	s.add(textName+".done", ofText)
	s.add(partName+".done", ofPart)
}

func (s *responseStream) addDeltas(at responseEvent, name, text string) {
	for at.Delta = range deltas(text) {
		s.add(name+".delta", at)
	}
}

package main

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type responsesBody struct {
	Model           string           `json:"model"`
	MaxOutputTokens int              `json:"max_output_tokens"`
	Stream          bool             `json:"stream"`
	Input           []responsesInput `json:"input"`
	Tools           []struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"tools"`
}

// responsesInput is a message, a function call or a call's output. A message need not give its type.
type responsesInput struct {
	Type      string                 `json:"type"`
	Role      string                 `json:"role"`
	Content   content[responsesPart] `json:"content"`
	CallID    string                 `json:"call_id"`
	Name      string                 `json:"name"`
	Arguments string                 `json:"arguments"`
	Output    string                 `json:"output"`
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL string `json:"image_url"`
}

func readResponsesRequest(data []byte) (request, error) {
	var body responsesBody
	if err := json.Unmarshal(data, &body); err != nil {
		return request{}, err
	}
	sent := request{model: body.Model, maxTokens: body.MaxOutputTokens, stream: body.Stream}
	for _, t := range body.Tools {
		sent.addTool(t.Name, t.Description, t.Parameters)
	}
	for _, item := range body.Input {
		switch item.Type {
		case "function_call":
			sent.addToolCall(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			sent.addToolResult(item.CallID, item.Output)
		case "message", "":
			sent.addResponsesMessage(item)
		}
	}
	return sent, nil
}

func (r *request) addResponsesMessage(message responsesInput) {
	r.addText(message.Role, message.Content.text)
	for _, part := range message.Content.parts {
		switch part.Type {
		case "input_text", "output_text":
			r.addText(message.Role, part.Text)
		case "input_image":
			r.images = append(r.images, part.ImageURL)
		}
	}
}

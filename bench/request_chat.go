package main

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type chatBody struct {
	Model string `json:"model"`
	// The token limit has two names, and servers differ in which they take.
	MaxTokens           int           `json:"max_tokens"`
	MaxCompletionTokens int           `json:"max_completion_tokens"`
	Stream              bool          `json:"stream"`
	Messages            []chatMessage `json:"messages"`
	Tools               []struct {
		Function struct {
			Name        string         `json:"name"`
			Description string         `json:"description"`
			Parameters  jsontext.Value `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
}

type chatMessage struct {
	Role       string            `json:"role"`
	Content    content[chatPart] `json:"content"`
	ToolCallID string            `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

func readChatRequest(data []byte) (request, error) {
	var body chatBody
	if err := json.Unmarshal(data, &body); err != nil {
		return request{}, err
	}
	sent := request{model: body.Model, maxTokens: cmp.Or(body.MaxCompletionTokens, body.MaxTokens), stream: body.Stream}
	for _, t := range body.Tools {
		sent.addTool(t.Function.Name, t.Function.Description, t.Function.Parameters)
	}
	for _, message := range body.Messages {
		sent.addChatMessage(message)
	}
	return sent, nil
}

func (r *request) addChatMessage(message chatMessage) {
	if message.Role == roleTool {
		r.addToolResult(message.ToolCallID, message.Content.text)
		return
	}
	r.addText(message.Role, message.Content.text)
	for _, part := range message.Content.parts {
		switch part.Type {
		case "text":
			r.addText(message.Role, part.Text)
		case "image_url":
			r.images = append(r.images, part.ImageURL.URL)
		}
	}
	for _, toolCall := range message.ToolCalls {
		r.addToolCall(toolCall.ID, toolCall.Function.Name, toolCall.Function.Arguments)
	}
}

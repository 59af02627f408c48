package main

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type messagesBody struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Stream    bool   `json:"stream"`
	Messages  []struct {
		Role    string                 `json:"role"`
		Content content[messagesBlock] `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		InputSchema jsontext.Value `json:"input_schema"`
	} `json:"tools"`
}

// messagesBlock has the fields of a text, an image, a tool call and a tool's result, in that order.
type messagesBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`

	Source struct {
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`

	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`

	ToolUseID string                 `json:"tool_use_id"`
	Content   content[messagesBlock] `json:"content"`
}

func readMessagesRequest(data []byte) (request, error) {
	var body messagesBody
	if err := json.Unmarshal(data, &body); err != nil {
		return request{}, err
	}
	sent := request{model: body.Model, maxTokens: body.MaxTokens, stream: body.Stream}
	for _, t := range body.Tools {
		sent.addTool(t.Name, t.Description, t.InputSchema)
	}
	for _, message := range body.Messages {
		sent.addText(message.Role, message.Content.text)
		for _, block := range message.Content.parts {
			sent.addMessagesBlock(message.Role, block)
		}
	}
	return sent, nil
}

func (r *request) addMessagesBlock(role string, block messagesBlock) {
	switch block.Type {
	case "text":
		r.addText(role, block.Text)
	case "image":
		r.images = append(r.images, "data:"+block.Source.MediaType+";base64,"+block.Source.Data)
	case "tool_use":
		r.addToolCall(block.ID, block.Name, string(block.Input))
	case "tool_result":
		text := block.Content.text
		for _, inner := range block.Content.parts {
			text += inner.Text
		}
		r.addToolResult(block.ToolUseID, text)
	}
}

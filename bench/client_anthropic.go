package main

import (
	"encoding/base64"
	"encoding/json"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func anthropicCall(j job, transport *replay) call {
	client := anthropic.NewClient(option.WithBaseURL(baseURL), option.WithAPIKey(apiKey), option.WithHTTPClient(transport.client()))
	var tools []anthropic.ToolUnionParam
	for _, t := range j.tools {
		tools = append(tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.name, Description: anthropic.String(t.description),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: schemaMap(t)["properties"], Required: []string{"query"}},
		}})
	}
	return func() (result, error) {
		params := anthropic.MessageNewParams{Model: claudeModel, MaxTokens: maxTokens, Tools: tools, Messages: anthropicMessages(j)}
		if !j.stream {
			return anthropicResult(client.Messages.New(ctx, params))
		}
		var message anthropic.Message
		stream := client.Messages.NewStreaming(ctx, params)
		defer stream.Close()
		for stream.Next() {
			if err := message.Accumulate(stream.Current()); err != nil {
				return result{}, err
			}
		}
		return anthropicResult(&message, stream.Err())
	}
}

func anthropicMessages(j job) []anthropic.MessageParam {
	history := make([]anthropic.MessageParam, len(j.turns))
	for i, t := range j.turns {
		switch {
		case t.role == "user":
			history[i] = anthropic.NewUserMessage(anthropic.NewTextBlock(t.text))
		case t.role == "tool":
			history[i] = anthropic.NewUserMessage(anthropic.NewToolResultBlock(t.callID, t.text, false))
		case t.arguments != "":
			history[i] = anthropic.NewAssistantMessage(anthropic.NewToolUseBlock(t.callID, json.RawMessage(t.arguments), "tool_0"))
		default:
			history[i] = anthropic.NewAssistantMessage(anthropic.NewTextBlock(t.text))
		}
	}
	if j.images != nil {
		blocks := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(j.turns[0].text)}
		for _, image := range j.images {
			blocks = append(blocks, anthropic.NewImageBlockBase64("image/png", base64.StdEncoding.EncodeToString(image)))
		}
		history[0] = anthropic.NewUserMessage(blocks...)
	}
	return history
}

func anthropicResult(message *anthropic.Message, err error) (got result, _ error) {
	if err != nil {
		return got, err
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			got.text += block.Text
		case "tool_use":
			got.arguments += string(block.Input)
		}
	}
	return got, nil
}

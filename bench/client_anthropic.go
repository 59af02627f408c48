package main

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// prepareAnthropic drives anthropic-sdk-go on Messages.
func prepareAnthropic(j job, transport *replay) (call, error) {
	client := anthropic.NewClient(
		option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(baseURL),
		option.WithAPIKey(apiKey),
		option.WithHTTPClient(transport.httpClient()),
	)
	tools, err := anthropicTools(j.tools)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (result, error) {
		params := anthropic.MessageNewParams{
			Model:     claudeModel,
			MaxTokens: maxTokens,
			Tools:     tools,
			Messages:  anthropicMessages(j),
		}
		if j.stream {
			return anthropicStream(ctx, &client, params)
		}
		message, err := client.Messages.New(ctx, params)
		if err != nil {
			return result{}, err
		}
		return result{text: message.Content[0].Text}, nil
	}, nil
}

func anthropicTools(tools []tool) ([]anthropic.ToolUnionParam, error) {
	var params []anthropic.ToolUnionParam
	for _, t := range tools {
		var schema struct {
			Properties map[string]any `json:"properties"`
			Required   []string       `json:"required"`
		}
		if err := t.decodeSchema(&schema); err != nil {
			return nil, err
		}
		params = append(params, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        t.name,
			Description: anthropic.String(t.description),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: schema.Properties, Required: schema.Required},
		}})
	}
	return params, nil
}

func anthropicMessages(j job) []anthropic.MessageParam {
	history := make([]anthropic.MessageParam, len(j.turns))
	for i, t := range j.turns {
		switch {
		case t.role == roleUser:
			history[i] = anthropic.NewUserMessage(anthropic.NewTextBlock(t.text))
		case t.role == roleTool:
			history[i] = anthropic.NewUserMessage(anthropic.NewToolResultBlock(t.callID, t.text, false))
		case t.isToolCall():
			block := anthropic.NewToolUseBlock(t.callID, json.RawMessage(t.arguments), t.toolName)
			history[i] = anthropic.NewAssistantMessage(block)
		default:
			history[i] = anthropic.NewAssistantMessage(anthropic.NewTextBlock(t.text))
		}
	}
	if j.images != nil {
		history[0] = anthropicImageMessage(j.turns[0].text, j.images)
	}
	return history
}

func anthropicImageMessage(text string, images [][]byte) anthropic.MessageParam {
	blocks := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(text)}
	for _, image := range images {
		blocks = append(blocks, anthropic.NewImageBlockBase64("image/png", base64.StdEncoding.EncodeToString(image)))
	}
	return anthropic.NewUserMessage(blocks...)
}

func anthropicStream(ctx context.Context, client *anthropic.Client, params anthropic.MessageNewParams) (result, error) {
	stream := client.Messages.NewStreaming(ctx, params)
	defer stream.Close()

	var reply assembly
	inToolCall := false // a server's own tools stream their input too, but are not calls for the program to run
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "content_block_start":
			inToolCall = event.ContentBlock.Type == "tool_use"
			reply.text.WriteString(event.ContentBlock.Text)
		case "content_block_delta":
			reply.text.WriteString(event.Delta.Text)
			if inToolCall {
				reply.arguments.WriteString(event.Delta.PartialJSON)
			}
		}
	}
	return reply.result(), stream.Err()
}

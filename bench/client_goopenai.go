package main

import (
	"errors"
	"io"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

func goOpenAICall(j job, transport *replay) call {
	config := openai.DefaultConfig(apiKey)
	config.BaseURL, config.HTTPClient = baseURL, transport.client()
	client := openai.NewClientWithConfig(config)
	if j.batches != nil {
		return func() (result, error) { return goOpenAIEmbed(client, j) }
	}
	var tools []openai.Tool
	for _, t := range j.tools {
		tools = append(tools, openai.Tool{Type: "function", Function: &openai.FunctionDefinition{Name: t.name, Description: t.description, Parameters: t.schema}})
	}
	return func() (result, error) {
		req := openai.ChatCompletionRequest{Model: openAIModel, MaxCompletionTokens: maxTokens, Tools: tools, Messages: goOpenAIMessages(j)}
		if j.stream {
			return goOpenAIStream(client, req)
		}
		res, err := client.CreateChatCompletion(ctx, req)
		if err != nil {
			return result{}, err
		}
		return result{text: res.Choices[0].Message.Content}, nil
	}
}

func goOpenAIMessages(j job) []openai.ChatCompletionMessage {
	history := make([]openai.ChatCompletionMessage, len(j.turns))
	for i, t := range j.turns {
		if history[i] = (openai.ChatCompletionMessage{Role: t.role, Content: t.text}); t.role == "tool" {
			history[i].ToolCallID = t.callID
		} else if t.arguments != "" {
			history[i].ToolCalls = []openai.ToolCall{{ID: t.callID, Type: "function", Function: openai.FunctionCall{Name: "tool_0", Arguments: t.arguments}}}
		}
	}
	if first := &history[0]; j.images != nil {
		first.Content, first.MultiContent = "", []openai.ChatMessagePart{{Type: "text", Text: first.Content}}
		for _, image := range j.images {
			first.MultiContent = append(first.MultiContent, openai.ChatMessagePart{Type: "image_url", ImageURL: &openai.ChatMessageImageURL{URL: dataURL(image)}})
		}
	}
	return history
}

func goOpenAIStream(client *openai.Client, req openai.ChatCompletionRequest) (result, error) {
	stream, err := client.CreateChatCompletionStream(ctx, req)
	if err != nil {
		return result{}, err
	}
	defer stream.Close()
	var text, arguments strings.Builder
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return result{text: text.String(), arguments: arguments.String()}, nil
		} else if err != nil {
			return result{}, err
		}
		for _, choice := range chunk.Choices {
			text.WriteString(choice.Delta.Content)
			for _, call := range choice.Delta.ToolCalls {
				arguments.WriteString(call.Function.Arguments)
			}
		}
	}
}

func goOpenAIEmbed(client *openai.Client, j job) (got result, _ error) {
	for _, batch := range j.batches {
		res, err := client.CreateEmbeddings(ctx, openai.EmbeddingRequest{Model: embeddingModel, Input: batch, EncodingFormat: "float"})
		if err != nil {
			return got, err
		}
		got.vectors, got.lastValue = got.vectors+len(res.Data), res.Data[len(res.Data)-1].Embedding[dimensions-1]
	}
	return got, nil
}

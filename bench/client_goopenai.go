package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	openai "github.com/sashabaranov/go-openai"
)

// prepareGoOpenAI drives sashabaranov/go-openai on Chat Completions.
func prepareGoOpenAI(j job, transport *replay) (call, error) {
	config := openai.DefaultConfig(apiKey)
	config.BaseURL = baseURL
	config.HTTPClient = transport.httpClient()
	client := openai.NewClientWithConfig(config)
	if j.batches != nil {
		return goOpenAIEmbeddingsCall(client, j), nil
	}
	tools := goOpenAITools(j.tools)
	return func(ctx context.Context) (result, error) {
		req := openai.ChatCompletionRequest{
			Model:               openAIModel,
			MaxCompletionTokens: maxTokens,
			Tools:               tools,
			Messages:            goOpenAIMessages(j),
		}
		if j.stream {
			return goOpenAIStream(ctx, client, req)
		}
		res, err := client.CreateChatCompletion(ctx, req)
		if err != nil {
			return result{}, err
		}
		return result{text: res.Choices[0].Message.Content}, nil
	}, nil
}

func goOpenAITools(tools []tool) []openai.Tool {
	var params []openai.Tool
	for _, t := range tools {
		function := &openai.FunctionDefinition{
			Name:        t.name,
			Description: t.description,
			Parameters:  json.RawMessage(t.schema),
		}
		params = append(params, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	return params
}

func goOpenAIMessages(j job) []openai.ChatCompletionMessage {
	history := make([]openai.ChatCompletionMessage, len(j.turns))
	for i, t := range j.turns {
		history[i] = openai.ChatCompletionMessage{Role: t.role, Content: t.text}
		switch {
		case t.role == roleTool:
			history[i].ToolCallID = t.callID
		case t.isToolCall():
			function := openai.FunctionCall{Name: t.toolName, Arguments: t.arguments}
			history[i].ToolCalls = []openai.ToolCall{{ID: t.callID, Type: openai.ToolTypeFunction, Function: function}}
		}
	}
	if j.images != nil {
		history[0] = goOpenAIImageMessage(j.turns[0].text, j.images)
	}
	return history
}

func goOpenAIImageMessage(text string, images [][]byte) openai.ChatCompletionMessage {
	parts := []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: text}}
	for _, image := range images {
		url := &openai.ChatMessageImageURL{URL: dataURL(image)}
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: url})
	}
	return openai.ChatCompletionMessage{Role: roleUser, MultiContent: parts}
}

func goOpenAIStream(ctx context.Context, client *openai.Client, req openai.ChatCompletionRequest) (result, error) {
	stream, err := client.CreateChatCompletionStream(ctx, req)
	if err != nil {
		return result{}, err
	}
	defer stream.Close()

	var reply assembly
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return reply.result(), nil
		}
		if err != nil {
			return result{}, err
		}
		for _, choice := range chunk.Choices {
			reply.text.WriteString(choice.Delta.Content)
			for _, toolCall := range choice.Delta.ToolCalls {
				reply.arguments.WriteString(toolCall.Function.Arguments)
			}
		}
	}
}

func goOpenAIEmbeddingsCall(client *openai.Client, j job) call {
	return func(ctx context.Context) (result, error) {
		var got result
		for _, batch := range j.batches {
			req := openai.EmbeddingRequest{Model: embeddingModel, Input: batch, EncodingFormat: embeddingFormat}
			res, err := client.CreateEmbeddings(ctx, req)
			if err != nil {
				return result{}, err
			}
			got.vectors += len(res.Data)
			got.lastValue = res.Data[len(res.Data)-1].Embedding[dimensions-1]
		}
		return got, nil
	}
}

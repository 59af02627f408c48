package main

import (
	"context"

	"github.com/openai/openai-go/v3"
)

// prepareOpenAIChat drives openai-go on Chat Completions.
func prepareOpenAIChat(j job, transport *replay) (call, error) {
	client := newOpenAIClient(transport)
	if j.batches != nil {
		return openAIEmbeddingsCall(client, j), nil
	}
	tools, err := openAIChatTools(j.tools)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (result, error) {
		params := openai.ChatCompletionNewParams{
			Model:               openAIModel,
			MaxCompletionTokens: openai.Int(maxTokens),
			Tools:               tools,
			Messages:            openAIChatMessages(j),
		}
		if j.stream {
			return openAIChatStream(ctx, client, params)
		}
		res, err := client.Chat.Completions.New(ctx, params)
		if err != nil {
			return result{}, err
		}
		return result{text: res.Choices[0].Message.Content}, nil
	}, nil
}

func openAIChatTools(tools []tool) ([]openai.ChatCompletionToolUnionParam, error) {
	var params []openai.ChatCompletionToolUnionParam
	for _, t := range tools {
		function := openai.FunctionDefinitionParam{Name: t.name, Description: openai.String(t.description)}
		if err := t.decodeSchema(&function.Parameters); err != nil {
			return nil, err
		}
		params = append(params, openai.ChatCompletionFunctionTool(function))
	}
	return params, nil
}

func openAIChatMessages(j job) []openai.ChatCompletionMessageParamUnion {
	history := make([]openai.ChatCompletionMessageParamUnion, len(j.turns))
	for i, t := range j.turns {
		switch {
		case t.role == roleUser:
			history[i] = openai.UserMessage(t.text)
		case t.role == roleTool:
			history[i] = openai.ToolMessage(t.text, t.callID)
		case t.isToolCall():
			history[i] = openAIChatToolCallMessage(t)
		default:
			history[i] = openai.AssistantMessage(t.text)
		}
	}
	if j.images != nil {
		history[0] = openAIChatImageMessage(j.turns[0].text, j.images)
	}
	return history
}

func openAIChatToolCallMessage(t turn) openai.ChatCompletionMessageParamUnion {
	toolCall := &openai.ChatCompletionMessageFunctionToolCallParam{
		ID:       t.callID,
		Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: t.toolName, Arguments: t.arguments},
	}
	message := &openai.ChatCompletionAssistantMessageParam{
		ToolCalls: []openai.ChatCompletionMessageToolCallUnionParam{{OfFunction: toolCall}},
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: message}
}

func openAIChatImageMessage(text string, images [][]byte) openai.ChatCompletionMessageParamUnion {
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(text)}
	for _, image := range images {
		url := openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(image)}
		parts = append(parts, openai.ImageContentPart(url))
	}
	return openai.UserMessage(parts)
}

func openAIChatStream(
	ctx context.Context, client *openai.Client, params openai.ChatCompletionNewParams,
) (result, error) {
	stream := client.Chat.Completions.NewStreaming(ctx, params)
	defer stream.Close()

	var reply assembly
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			reply.text.WriteString(choice.Delta.Content)
			for _, toolCall := range choice.Delta.ToolCalls {
				reply.arguments.WriteString(toolCall.Function.Arguments)
			}
		}
	}
	return reply.result(), stream.Err()
}

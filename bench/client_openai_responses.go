package main

import (
	"context"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
)

// prepareOpenAIResponses drives openai-go on Responses.
func prepareOpenAIResponses(j job, transport *replay) (call, error) {
	client := newOpenAIClient(transport)
	if j.batches != nil {
		return openAIEmbeddingsCall(client, j), nil
	}
	tools, err := openAIResponsesTools(j.tools)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (result, error) {
		params := responses.ResponseNewParams{
			Model:           openAIModel,
			MaxOutputTokens: openai.Int(maxTokens),
			Store:           openai.Bool(false),
			Tools:           tools,
			Input:           responses.ResponseNewParamsInputUnion{OfInputItemList: openAIResponsesInput(j)},
		}
		if j.stream {
			return openAIResponsesStream(ctx, client, params)
		}
		res, err := client.Responses.New(ctx, params)
		if err != nil {
			return result{}, err
		}
		return result{text: res.OutputText()}, nil
	}, nil
}

func openAIResponsesTools(tools []tool) ([]responses.ToolUnionParam, error) {
	var params []responses.ToolUnionParam
	for _, t := range tools {
		function := &responses.FunctionToolParam{
			Name:        t.name,
			Description: openai.String(t.description),
			Strict:      openai.Bool(false),
		}
		if err := t.decodeSchema(&function.Parameters); err != nil {
			return nil, err
		}
		params = append(params, responses.ToolUnionParam{OfFunction: function})
	}
	return params, nil
}

func openAIResponsesInput(j job) responses.ResponseInputParam {
	input := make(responses.ResponseInputParam, len(j.turns))
	for i, t := range j.turns {
		switch {
		case t.role == roleTool:
			input[i] = responses.ResponseInputItemParamOfFunctionCallOutput(t.text)
			input[i].OfFunctionCallOutput.CallID = openai.String(t.callID)
		case t.isToolCall():
			input[i] = responses.ResponseInputItemParamOfFunctionCall(t.arguments, t.callID, t.toolName)
		default:
			input[i] = responses.ResponseInputItemParamOfMessage(t.text, responses.EasyInputMessageRole(t.role))
		}
	}
	if j.images != nil {
		input[0] = openAIResponsesImageMessage(j.turns[0].text, j.images)
	}
	return input
}

func openAIResponsesImageMessage(text string, images [][]byte) responses.ResponseInputItemUnionParam {
	parts := responses.ResponseInputMessageContentListParam{{OfInputText: &responses.ResponseInputTextParam{Text: text}}}
	for _, image := range images {
		part := &responses.ResponseInputImageParam{ImageURL: openai.String(dataURL(image)), Detail: "auto"}
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: part})
	}
	return responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser)
}

func openAIResponsesStream(
	ctx context.Context, client *openai.Client, params responses.ResponseNewParams,
) (result, error) {
	stream := client.Responses.NewStreaming(ctx, params)
	defer stream.Close()

	var reply assembly
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta":
			reply.text.WriteString(event.Delta)
		case "response.function_call_arguments.delta":
			reply.arguments.WriteString(event.Delta)
		}
	}
	return reply.result(), stream.Err()
}

package main

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	api "github.com/openai/openai-go/v3/responses"
)

func dataURL(image []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(image)
}

func schemaMap(t tool) (schema map[string]any) {
	must(0, json.Unmarshal(t.schema, &schema))
	return schema
}

func openAICall(j job, transport *replay) call {
	client := openai.NewClient(option.WithBaseURL(baseURL), option.WithAPIKey(apiKey), option.WithHTTPClient(transport.client()))
	if j.batches != nil {
		return func() (result, error) { return openAIEmbed(&client, j) }
	}
	var tools []api.ToolUnionParam
	for _, t := range j.tools {
		tools = append(tools, api.ToolUnionParam{OfFunction: &api.FunctionToolParam{
			Name: t.name, Description: openai.String(t.description), Parameters: schemaMap(t), Strict: openai.Bool(false),
		}})
	}
	return func() (result, error) {
		params := api.ResponseNewParams{
			Model: openAIModel, MaxOutputTokens: openai.Int(maxTokens), Store: openai.Bool(false), Tools: tools,
			Input: api.ResponseNewParamsInputUnion{OfInputItemList: openAIInput(j)},
		}
		if !j.stream {
			res, err := client.Responses.New(ctx, params)
			if err != nil {
				return result{}, err
			}
			return result{text: res.OutputText()}, nil
		}
		var text, arguments strings.Builder
		stream := client.Responses.NewStreaming(ctx, params)
		defer stream.Close()
		for stream.Next() {
			switch event := stream.Current(); event.Type {
			case "response.output_text.delta":
				text.WriteString(event.Delta)
			case "response.function_call_arguments.delta":
				arguments.WriteString(event.Delta)
			}
		}
		return result{text: text.String(), arguments: arguments.String()}, stream.Err()
	}
}

func openAIInput(j job) api.ResponseInputParam {
	input := make(api.ResponseInputParam, len(j.turns))
	for i, t := range j.turns {
		switch {
		case t.role == "tool":
			input[i] = api.ResponseInputItemParamOfFunctionCallOutput(t.text)
			input[i].OfFunctionCallOutput.CallID = openai.String(t.callID)
		case t.arguments != "":
			input[i] = api.ResponseInputItemParamOfFunctionCall(t.arguments, t.callID, "tool_0")
		default:
			input[i] = api.ResponseInputItemParamOfMessage(t.text, api.EasyInputMessageRole(t.role))
		}
	}
	if j.images != nil {
		content := api.ResponseInputMessageContentListParam{{OfInputText: &api.ResponseInputTextParam{Text: j.turns[0].text}}}
		for _, image := range j.images {
			content = append(content, api.ResponseInputContentUnionParam{OfInputImage: &api.ResponseInputImageParam{ImageURL: openai.String(dataURL(image)), Detail: "auto"}})
		}
		input[0] = api.ResponseInputItemParamOfMessage(content, api.EasyInputMessageRoleUser)
	}
	return input
}

func openAIEmbed(client *openai.Client, j job) (got result, _ error) {
	for _, batch := range j.batches {
		res, err := client.Embeddings.New(ctx, openai.EmbeddingNewParams{
			Model: embeddingModel, EncodingFormat: "float", Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: batch},
		})
		if err != nil {
			return got, err
		}
		got.vectors, got.lastValue = got.vectors+len(res.Data), float32(res.Data[len(res.Data)-1].Embedding[dimensions-1])
	}
	return got, nil
}

package live

import (
	"testing"

	"github.com/openai/openai-go/v3"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// chatConversation is in Chat Completions, through OpenAI's SDK.
type chatConversation struct {
	sdkSettings
	history []openai.ChatCompletionMessageParamUnion
}

func (c *chatConversation) send(t *testing.T, turn sdkTurn) sdkReply {
	t.Helper()
	next := openai.UserMessage(turn.words)
	if turn.callID != "" {
		next = openai.ToolMessage(turn.result, turn.callID)
	}
	c.history = append(c.history, next)

	res := c.complete(t, c.params(t, turn))
	if len(res.Choices) != 1 {
		t.Fatalf("the reply has the choices %+v, want one", res.Choices)
	}
	choice := res.Choices[0]
	c.history = append(c.history, choice.Message.ToParam())

	reply := sdkReply{
		text:         choice.Message.Content,
		stop:         agx.StopReason(choice.FinishReason),
		inputTokens:  res.Usage.PromptTokens,
		outputTokens: res.Usage.CompletionTokens,
	}
	for _, call := range choice.Message.ToolCalls {
		made := sdkCall{id: call.ID, name: call.Function.Name, arguments: call.Function.Arguments}
		reply.calls = append(reply.calls, made)
	}
	return reply
}

func (c *chatConversation) params(t *testing.T, turn sdkTurn) openai.ChatCompletionNewParams {
	t.Helper()
	params := openai.ChatCompletionNewParams{
		Model:               c.model,
		Messages:            c.history,
		MaxCompletionTokens: openai.Int(sdkTokenLimit),
	}
	if turn.tool != nil {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name:        turn.tool.Name,
			Description: openai.String(turn.tool.Description),
			Parameters:  schemaObject(t, turn.tool.Parameters),
		}))
	}
	if turn.mustCall {
		params.ToolChoice.OfAuto = openai.String("required")
	}
	if turn.schema != nil {
		format := openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Schema: schemaObject(t, turn.schema)}
		params.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{JSONSchema: format}
	}
	return params
}

// complete returns the whole reply, which for a stream the SDK's accumulator adds up.
func (c *chatConversation) complete(t *testing.T, params openai.ChatCompletionNewParams) *openai.ChatCompletion {
	t.Helper()
	if !c.streamed {
		res, err := c.site.openAI().Chat.Completions.New(t.Context(), params)
		check.NoError(t, err)
		return res
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := c.site.openAI().Chat.Completions.NewStreaming(t.Context(), params)
	defer chunks.Close()
	var whole openai.ChatCompletionAccumulator
	for chunks.Next() {
		added := whole.AddChunk(chunks.Current())
		if !added {
			t.Errorf("the SDK cannot add the chunk %s", chunks.Current().RawJSON())
		}
	}
	check.NoError(t, chunks.Err())
	return &whole.ChatCompletion
}

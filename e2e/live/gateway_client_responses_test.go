package live

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	api "github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// responsesConversation is in Responses, through OpenAI's SDK. Its history is the last reply's id, so the rest has to
// come from the gateway's store.
type responsesConversation struct {
	sdkSettings
	previousID string
}

func (c *responsesConversation) send(t *testing.T, turn sdkTurn) sdkReply {
	t.Helper()
	res := c.complete(t, c.params(t, turn))
	check.Equal(t, "status", res.Status, api.ResponseStatusCompleted)
	c.previousID = res.ID

	reply := sdkReply{
		text:         res.OutputText(),
		stop:         agx.StopEnd,
		inputTokens:  res.Usage.InputTokens,
		outputTokens: res.Usage.OutputTokens,
	}
	for _, item := range res.Output {
		if call, isCall := item.AsAny().(api.ResponseFunctionToolCall); isCall {
			reply.calls = append(reply.calls, sdkCall{id: call.CallID, name: call.Name, arguments: call.Arguments})
			reply.stop = agx.StopToolCalls
		}
	}
	return reply
}

func (c *responsesConversation) params(t *testing.T, turn sdkTurn) api.ResponseNewParams {
	t.Helper()
	next := api.ResponseInputItemParamOfMessage(turn.words, api.EasyInputMessageRoleUser)
	if turn.callID != "" {
		next = api.ResponseInputItemParamOfFunctionCallOutput(turn.result)
		next.OfFunctionCallOutput.CallID = openai.String(turn.callID)
	}
	params := api.ResponseNewParams{
		Model:           c.model,
		Input:           api.ResponseNewParamsInputUnion{OfInputItemList: api.ResponseInputParam{next}},
		MaxOutputTokens: openai.Int(sdkTokenLimit),
	}
	if c.previousID != "" {
		params.PreviousResponseID = openai.String(c.previousID)
	}
	if turn.tool != nil {
		tool := api.ToolParamOfFunction(turn.tool.Name, schemaObject(t, turn.tool.Parameters), false)
		tool.OfFunction.Description = openai.String(turn.tool.Description)
		params.Tools = append(params.Tools, tool)
	}
	if turn.mustCall {
		params.ToolChoice.OfToolChoiceMode = openai.Opt(api.ToolChoiceOptionsRequired)
	}
	if turn.schema != nil {
		params.Text.Format = api.ResponseFormatTextConfigParamOfJSONSchema("answer", schemaObject(t, turn.schema))
	}
	return params
}

// complete returns the whole reply. For a stream that is the closing event's, which the deltas must spell.
func (c *responsesConversation) complete(t *testing.T, params api.ResponseNewParams) *api.Response {
	t.Helper()
	if !c.streamed {
		res, err := c.site.openAI().Responses.New(t.Context(), params)
		check.NoError(t, err)
		return res
	}
	events := c.site.openAI().Responses.NewStreaming(t.Context(), params)
	defer events.Close()
	var last api.ResponseStreamEventUnion
	var text strings.Builder
	for events.Next() {
		last = events.Current()
		if last.Type == "response.output_text.delta" {
			text.WriteString(last.Delta)
		}
	}
	check.NoError(t, events.Err())
	if last.Type != "response.completed" {
		t.Fatalf("the stream ended with %s", last.RawJSON())
	}
	check.Equal(t, "deltas", text.String(), last.Response.OutputText())
	return &last.Response
}

package live

import (
	"cmp"
	"encoding/json"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

var messagesStopReasons = map[anthropic.StopReason]agx.StopReason{
	anthropic.StopReasonEndTurn: agx.StopEnd,
	anthropic.StopReasonToolUse: agx.StopToolCalls,
}

// messagesConversation is in Messages, through Anthropic's SDK.
type messagesConversation struct {
	sdkSettings
	history []anthropic.MessageParam
}

func (c *messagesConversation) send(t *testing.T, turn sdkTurn) sdkReply {
	t.Helper()
	next := anthropic.NewTextBlock(turn.words)
	if turn.callID != "" {
		next = anthropic.NewToolResultBlock(turn.callID, turn.result, false)
	}
	c.history = append(c.history, anthropic.NewUserMessage(next))

	res := c.complete(t, c.params(t, turn))
	c.history = append(c.history, res.ToParam())

	reply := sdkReply{
		stop:         cmp.Or(messagesStopReasons[res.StopReason], agx.StopReason(res.StopReason)),
		inputTokens:  res.Usage.InputTokens + res.Usage.CacheReadInputTokens,
		outputTokens: res.Usage.OutputTokens,
	}
	for _, block := range res.Content {
		reply.text += block.Text
		if block.Type == "tool_use" {
			reply.calls = append(reply.calls, sdkCall{id: block.ID, name: block.Name, arguments: string(block.Input)})
		}
	}
	return reply
}

func (c *messagesConversation) params(t *testing.T, turn sdkTurn) anthropic.MessageNewParams {
	t.Helper()
	params := anthropic.MessageNewParams{Model: c.model, Messages: c.history, MaxTokens: sdkTokenLimit}
	if turn.tool != nil {
		tool := anthropic.ToolParam{Name: turn.tool.Name, Description: anthropic.String(turn.tool.Description)}
		check.NoError(t, json.Unmarshal(turn.tool.Parameters, &tool.InputSchema))
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &tool})
	}
	if turn.mustCall {
		params.ToolChoice.OfAny = &anthropic.ToolChoiceAnyParam{}
	}
	if turn.schema != nil {
		params.OutputConfig.Format = anthropic.JSONOutputFormatParam{Schema: schemaObject(t, turn.schema)}
	}
	return params
}

// complete returns the whole reply, which for a stream the SDK's accumulator adds up.
func (c *messagesConversation) complete(t *testing.T, params anthropic.MessageNewParams) *anthropic.Message {
	t.Helper()
	if !c.streamed {
		res, err := c.site.anthropic().Messages.New(t.Context(), params)
		check.NoError(t, err)
		return res
	}
	events := c.site.anthropic().Messages.NewStreaming(t.Context(), params)
	defer events.Close()
	var whole anthropic.Message
	for events.Next() {
		check.NoError(t, whole.Accumulate(events.Current()))
	}
	check.NoError(t, events.Err())
	return &whole
}

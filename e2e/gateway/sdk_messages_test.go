package gateway

import (
	"cmp"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

var stopReasons = map[anthropic.StopReason]agx.StopReason{
	"end_turn": agx.StopEnd, "stop_sequence": agx.StopEnd, "tool_use": agx.StopToolCalls,
	"max_tokens": agx.StopLength, "model_context_window_exceeded": agx.StopLength,
	"refusal": agx.StopRefusal, "pause_turn": agx.StopPause, "compaction": agx.StopPause,
}

// messages is a conversation in Messages, through Anthropic's SDK.
type messages struct {
	*visit
	question
	params anthropic.MessageNewParams
}

func startMessages(v *visit, q question) conversation {
	p := anthropic.MessageNewParams{Model: q.model, MaxTokens: cmp.Or(q.maxTokens, 8000)}
	if q.system != "" {
		p.System = []anthropic.TextBlockParam{{Text: q.system, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	content := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(prompt)}
	if q.png != "" {
		content = append(content, anthropic.NewImageBlockBase64("image/png", q.png))
	}
	p.Messages = append(p.Messages, anthropic.NewUserMessage(content...))

	for _, name := range q.tools {
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: name, InputSchema: anthropic.ToolInputSchemaParam{Properties: properties, Required: []string{"city"}},
		}})
	}
	if q.reasoning {
		p.Thinking = anthropic.ThinkingConfigParamOfEnabled(2000)
	}
	if q.json {
		p.OutputConfig.Format = anthropic.JSONOutputFormatParam{Schema: schema}
	}
	return &messages{visit: v, question: q, params: p}
}

func (c *messages) turn() (reading, error) {
	res, err := c.complete()
	if err != nil {
		return reading{}, err
	}
	c.remember(res)
	return messagesReading(res), nil
}

// complete returns the whole reply, which for a stream the SDK's accumulator adds up.
func (c *messages) complete() (*anthropic.Message, error) {
	if !c.stream {
		return c.anthropic().Messages.New(c.Context(), c.params)
	}
	var whole anthropic.Message
	events := c.anthropic().Messages.NewStreaming(c.Context(), c.params)
	err := drain(events, func(event anthropic.MessageStreamEventUnion) { check.NoError(c, whole.Accumulate(event)) })
	return &whole, err
}

func (c *messages) remember(reply *anthropic.Message) {
	var answer []anthropic.ContentBlockParamUnion
	for _, block := range reply.Content {
		if block.Type == "tool_use" {
			answer = append(answer, anthropic.NewToolResultBlock(block.ID, toolOutput, false))
		}
	}
	if answer == nil {
		answer = append(answer, anthropic.NewTextBlock(followUp))
	}
	c.params.Messages = append(c.params.Messages, reply.ToParam(), anthropic.NewUserMessage(answer...))
}

func messagesReading(res *anthropic.Message) reading {
	usage := res.Usage
	got := reading{
		Model: res.Model,
		Stop:  stopReasons[res.StopReason],
		Tokens: tokens{
			Prompt:     usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens,
			CacheRead:  usage.CacheReadInputTokens,
			CacheWrite: usage.CacheCreationInputTokens,
			Output:     usage.OutputTokens,
			Reasoning:  usage.OutputTokensDetails.ThinkingTokens,
		},
	}
	for _, block := range res.Content {
		got.Text += block.Text
		got.Reasoning += block.Thinking
		if block.Type == "tool_use" {
			got.Calls = append(got.Calls, call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	return got
}

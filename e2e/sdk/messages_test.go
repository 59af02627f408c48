package sdk

import (
	"cmp"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

var stopReasons = map[anthropic.StopReason]agx.StopReason{"end_turn": agx.StopEnd, "tool_use": agx.StopToolCalls, "max_tokens": agx.StopLength}

type messages struct {
	*rig
	history []anthropic.MessageParam
}

func startMessages(r *rig) conversation {
	return &messages{r, []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))}}
}

func (c *messages) params(q question) anthropic.MessageNewParams {
	p := anthropic.MessageNewParams{Model: claudeModel, MaxTokens: cmp.Or(q.maxTokens, 2048), Messages: c.history}
	if q.system != "" {
		p.System = []anthropic.TextBlockParam{{Text: q.system, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	if q.temperature > 0 {
		p.SetExtraFields(map[string]any{"temperature": q.temperature})
	}
	if q.tools {
		for _, name := range toolNames {
			p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
				Name: name, InputSchema: anthropic.ToolInputSchemaParam{Properties: properties, Required: []string{"city"}},
			}})
		}
	}
	if q.reasoning {
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{Display: "summarized"}
	}
	if q.json {
		p.OutputConfig.Format = anthropic.JSONOutputFormatParam{Schema: schema}
	}
	return p
}

func (c *messages) complete(q question) (*anthropic.Message, error) {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(baseURL), option.WithAPIKey(testkit.Key), option.WithHTTPClient(c.recording()), option.WithMaxRetries(0))
	if !q.stream {
		res, err := client.Messages.New(c.Context(), c.params(q))
		c.checkShape(res)
		return res, err
	}
	whole := &anthropic.Message{}
	return whole, drain(client.Messages.NewStreaming(c.Context(), c.params(q)), func(event anthropic.MessageStreamEventUnion) {
		c.checkShape(event)
		check.NoError(c, whole.Accumulate(event))
	})
}

func (c *messages) turn(q question) (reading, error) {
	res, err := c.complete(q)
	if err != nil {
		return reading{}, err
	}
	u := res.Usage
	got := reading{ID: res.ID, Model: res.Model, Stop: stopReasons[res.StopReason], Tokens: tokens{
		u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens, u.OutputTokens, u.OutputTokensDetails.ThinkingTokens,
	}}
	var results []anthropic.ContentBlockParamUnion
	for _, block := range res.Content {
		if got.Text, got.Reasoning = got.Text+block.Text, got.Reasoning+block.Thinking; block.Type == "tool_use" {
			got.Calls = append(got.Calls, call{block.ID, block.Name, string(block.Input)})
			results = append(results, anthropic.NewToolResultBlock(block.ID, toolOutput, false))
		}
	}
	if results != nil {
		c.history = append(c.history, res.ToParam(), anthropic.NewUserMessage(results...))
	}
	return got, nil
}

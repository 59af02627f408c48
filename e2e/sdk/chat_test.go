package sdk

import (
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

type chat struct {
	*rig
	history []openai.ChatCompletionMessageParamUnion
}

func startChat(r *rig) conversation {
	return &chat{r, []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}}
}

func (c *chat) params(q question) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: openAIModel, Messages: slices.Clone(c.history), ReasoningEffort: "none"}
	if q.system != "" {
		p.Messages = slices.Insert(p.Messages, 0, openai.SystemMessage(q.system))
	}
	if q.maxTokens > 0 {
		p.MaxCompletionTokens = openai.Int(q.maxTokens)
	}
	if q.temperature > 0 {
		p.Temperature = openai.Float(q.temperature)
	}
	if q.tools {
		for _, name := range toolNames {
			p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: name, Parameters: schema, Strict: openai.Bool(true)}))
		}
	}
	if q.reasoning {
		p.ReasoningEffort = "low"
	}
	if q.json {
		p.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{
			JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "place", Schema: schema, Strict: openai.Bool(true)},
		}
	}
	if q.stream {
		p.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	return p
}

// reasoningIn reads the key that compatible servers add, and for which the SDK has no field.
func (c *chat) reasoningIn(extra map[string]respjson.Field) (text string) {
	if raw := extra["reasoning_content"].Raw(); raw != "" {
		check.NoError(c, json.Unmarshal([]byte(raw), &text))
	}
	return text
}

func (c *chat) complete(q question) (_ *openai.ChatCompletion, reasoning string, _ error) {
	if !q.stream {
		res, err := c.openAI().Chat.Completions.New(c.Context(), c.params(q))
		if err != nil {
			return nil, "", err
		}
		c.checkShape(res)
		return res, c.reasoningIn(res.Choices[0].Message.JSON.ExtraFields), nil
	}
	var whole openai.ChatCompletionAccumulator
	err := drain(c.openAI().Chat.Completions.NewStreaming(c.Context(), c.params(q)), func(chunk openai.ChatCompletionChunk) {
		if c.checkShape(chunk); !whole.AddChunk(chunk) {
			c.Errorf("the SDK cannot add the chunk %s", chunk.RawJSON())
		}
		for _, choice := range chunk.Choices {
			reasoning += c.reasoningIn(choice.Delta.JSON.ExtraFields)
		}
		// The accumulator leaves this figure out.
		whole.Usage.PromptTokensDetails.CacheWriteTokens += chunk.Usage.PromptTokensDetails.CacheWriteTokens
	})
	return &whole.ChatCompletion, reasoning, err
}

func (c *chat) turn(q question) (reading, error) {
	res, reasoning, err := c.complete(q)
	if err != nil {
		return reading{}, err
	}
	choice, u := res.Choices[0], res.Usage
	got := reading{ID: res.ID, Model: res.Model, Text: choice.Message.Content, Reasoning: reasoning, Stop: agx.StopReason(choice.FinishReason), Tokens: tokens{
		u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens, u.CompletionTokens, u.CompletionTokensDetails.ReasoningTokens,
	}}
	c.history = append(c.history, choice.Message.ToParam())
	for _, made := range choice.Message.ToolCalls {
		got.Calls = append(got.Calls, call{made.ID, made.Function.Name, made.Function.Arguments})
		c.history = append(c.history, openai.ToolMessage(toolOutput, made.ID))
	}
	return got, nil
}

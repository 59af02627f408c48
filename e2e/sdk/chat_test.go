package sdk

import (
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// chat is a conversation in Chat Completions, through OpenAI's SDK.
type chat struct {
	*rig
	history []openai.ChatCompletionMessageParamUnion
}

func startChat(r *rig) conversation {
	return &chat{rig: r, history: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}}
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
			function := openai.FunctionDefinitionParam{Name: name, Parameters: schema, Strict: openai.Bool(true)}
			p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(function))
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
func (c *chat) reasoningIn(extra map[string]respjson.Field) string {
	raw := extra["reasoning_content"].Raw()
	if raw == "" {
		return ""
	}
	var text string
	check.NoError(c, json.Unmarshal([]byte(raw), &text))
	return text
}

func (c *chat) turn(q question) (reading, error) {
	if q.stream {
		return c.streamedTurn(q)
	}
	res, err := c.openAI().Chat.Completions.New(c.Context(), c.params(q))
	if err != nil {
		return reading{}, err
	}
	c.checkShape(res)
	c.remember(res.Choices[0].Message)
	return chatReading(res, c.reasoningIn(res.Choices[0].Message.JSON.ExtraFields)), nil
}

// streamedTurn adds up the chunks with the SDK's accumulator, and by hand what that leaves out.
func (c *chat) streamedTurn(q question) (reading, error) {
	var whole openai.ChatCompletionAccumulator
	var reasoning string
	chunks := c.openAI().Chat.Completions.NewStreaming(c.Context(), c.params(q))
	err := drain(chunks, func(chunk openai.ChatCompletionChunk) {
		c.checkShape(chunk)
		added := whole.AddChunk(chunk)
		if !added {
			c.Errorf("the SDK cannot add the chunk %s", chunk.RawJSON())
		}
		for _, choice := range chunk.Choices {
			reasoning += c.reasoningIn(choice.Delta.JSON.ExtraFields)
		}
		whole.Usage.PromptTokensDetails.CacheWriteTokens += chunk.Usage.PromptTokensDetails.CacheWriteTokens
	})
	if err != nil {
		return reading{}, err
	}
	c.remember(whole.Choices[0].Message)
	return chatReading(&whole.ChatCompletion, reasoning), nil
}

// remember adds a reply to the history, with a result for each of its calls.
func (c *chat) remember(reply openai.ChatCompletionMessage) {
	c.history = append(c.history, reply.ToParam())
	for _, made := range reply.ToolCalls {
		c.history = append(c.history, openai.ToolMessage(toolOutput, made.ID))
	}
}

func chatReading(res *openai.ChatCompletion, reasoning string) reading {
	choice := res.Choices[0]
	got := reading{
		ID:        res.ID,
		Model:     res.Model,
		Text:      choice.Message.Content,
		Reasoning: reasoning,
		Stop:      agx.StopReason(choice.FinishReason),
		Tokens: tokens{
			Prompt:     res.Usage.PromptTokens,
			CacheRead:  res.Usage.PromptTokensDetails.CachedTokens,
			CacheWrite: res.Usage.PromptTokensDetails.CacheWriteTokens,
			Output:     res.Usage.CompletionTokens,
			Reasoning:  res.Usage.CompletionTokensDetails.ReasoningTokens,
		},
	}
	for _, made := range choice.Message.ToolCalls {
		got.Calls = append(got.Calls, call{ID: made.ID, Name: made.Function.Name, Arguments: made.Function.Arguments})
	}
	return got
}

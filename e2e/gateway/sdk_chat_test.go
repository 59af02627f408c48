package gateway

import (
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

var finishReasons = map[string]agx.StopReason{
	"stop": agx.StopEnd, "tool_calls": agx.StopToolCalls, "length": agx.StopLength,
	"content_filter": agx.StopContentFilter,
}

// chat is a conversation in Chat Completions, through OpenAI's SDK.
type chat struct {
	*visit
	question
	params openai.ChatCompletionNewParams
}

func startChat(v *visit, q question) conversation {
	p := openai.ChatCompletionNewParams{Model: q.model}
	if q.system != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(q.system))
		p.PromptCacheKey = openai.String("session")
	}
	content := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(prompt)}
	if q.png != "" {
		image := openai.ChatCompletionContentPartImageImageURLParam{URL: "data:image/png;base64," + q.png}
		content = append(content, openai.ImageContentPart(image))
	}
	p.Messages = append(p.Messages, openai.UserMessage(content))

	if q.maxTokens > 0 {
		p.MaxCompletionTokens = openai.Int(q.maxTokens)
	}
	for _, name := range q.tools {
		function := openai.FunctionDefinitionParam{Name: name, Parameters: schema}
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if q.reasoning {
		p.ReasoningEffort = "low"
	}
	if q.json {
		format := openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "place", Schema: schema, Strict: openai.Bool(true)}
		p.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{JSONSchema: format}
	}
	if q.stream {
		p.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	return &chat{visit: v, question: q, params: p}
}

// chatReasoning gathers the keys that compatible servers add, and for which the SDK has no field.
type chatReasoning struct {
	// key is the one under which the text came.
	key, text string
	details   []json.RawMessage
}

func (r *chatReasoning) add(extra map[string]respjson.Field) {
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if piece := jsonx.Value(extra[key].Raw()).Text(); piece != "" {
			r.key = key
			r.text += piece
		}
	}
	for _, detail := range jsonx.Value(extra["reasoning_details"].Raw()).Items() {
		r.details = append(r.details, json.RawMessage(detail))
	}
}

func (c *chat) turn() (reading, error) {
	var reasoning chatReasoning
	res, err := c.complete(&reasoning)
	if err != nil {
		return reading{}, err
	}
	c.remember(res.Choices[0].Message, reasoning)
	return chatReading(res, reasoning.text), nil
}

// complete adds up a stream's chunks with the SDK's accumulator, and by hand what that leaves out.
func (c *chat) complete(reasoning *chatReasoning) (*openai.ChatCompletion, error) {
	completions := c.openAI().Chat.Completions
	if !c.stream {
		res, err := completions.New(c.Context(), c.params)
		if err == nil {
			reasoning.add(res.Choices[0].Message.JSON.ExtraFields)
		}
		return res, err
	}

	var whole openai.ChatCompletionAccumulator
	var usage openai.CompletionUsage
	err := drain(completions.NewStreaming(c.Context(), c.params), func(chunk openai.ChatCompletionChunk) {
		added := whole.AddChunk(chunk)
		if !added {
			c.Errorf("the SDK cannot add the chunk %s", chunk.RawJSON())
		}
		for _, choice := range chunk.Choices {
			reasoning.add(choice.Delta.JSON.ExtraFields)
		}
		usage = chunk.Usage
	})
	whole.Usage.PromptTokensDetails.CacheWriteTokens = usage.PromptTokensDetails.CacheWriteTokens
	return &whole.ChatCompletion, err
}

func (c *chat) remember(reply openai.ChatCompletionMessage, reasoning chatReasoning) {
	turn := reply.ToParam()
	extra := map[string]any{}
	if c.returnsDetails && reasoning.details != nil {
		extra["reasoning_details"] = reasoning.details
	}
	if c.returnsWords && reasoning.text != "" {
		extra[reasoning.key] = reasoning.text
	}
	turn.OfAssistant.SetExtraFields(extra)
	c.params.Messages = append(c.params.Messages, turn)
	for _, made := range reply.ToolCalls {
		c.params.Messages = append(c.params.Messages, openai.ToolMessage(toolOutput, made.ID))
	}
	if len(reply.ToolCalls) == 0 {
		c.params.Messages = append(c.params.Messages, openai.UserMessage(followUp))
	}
}

func chatReading(res *openai.ChatCompletion, reasoning string) reading {
	choice := res.Choices[0]
	got := reading{
		Model:     res.Model,
		Text:      choice.Message.Content + choice.Message.Refusal,
		Reasoning: reasoning,
		Stop:      finishReasons[choice.FinishReason],
		Tokens: tokens{
			Prompt:     res.Usage.PromptTokens,
			CacheRead:  res.Usage.PromptTokensDetails.CachedTokens,
			CacheWrite: res.Usage.PromptTokensDetails.CacheWriteTokens,
			Output:     res.Usage.CompletionTokens,
			Reasoning:  res.Usage.CompletionTokensDetails.ReasoningTokens,
		},
	}
	if choice.Message.Refusal != "" {
		got.Stop = agx.StopRefusal
	}
	for _, made := range choice.Message.ToolCalls {
		got.Calls = append(got.Calls, call{ID: made.ID, Name: made.Function.Name, Arguments: made.Function.Arguments})
	}
	return got
}

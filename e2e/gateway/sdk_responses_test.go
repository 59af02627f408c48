package gateway

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
)

var incompleteReasons = map[string]agx.StopReason{
	"max_output_tokens": agx.StopLength, "content_filter": agx.StopContentFilter,
}

// responsesConversation is one in Responses, through OpenAI's SDK.
type responsesConversation struct {
	*visit
	question
	params responses.ResponseNewParams
}

func startResponses(v *visit, q question) conversation {
	p := responses.ResponseNewParams{Model: q.model, Store: openai.Bool(false)}
	if q.system != "" {
		p.Instructions = openai.String(q.system)
		p.PromptCacheKey = openai.String("session")
	}
	content := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(prompt)}
	if q.png != "" {
		address := openai.String("data:image/png;base64," + q.png)
		image := responses.ResponseInputImageParam{ImageURL: address, Detail: "auto"}
		content = append(content, responses.ResponseInputContentUnionParam{OfInputImage: &image})
	}
	p.Input.OfInputItemList = responses.ResponseInputParam{
		responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleUser),
	}

	if q.maxTokens > 0 {
		p.MaxOutputTokens = openai.Int(q.maxTokens)
	}
	for _, name := range q.tools {
		p.Tools = append(p.Tools, responses.ToolParamOfFunction(name, schema, false))
	}
	if q.reasoning {
		p.Reasoning.Effort = "low"
		p.Reasoning.Summary = "auto"
	}
	if q.json {
		p.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{
			Name: "place", Schema: schema, Strict: openai.Bool(true),
		}
	}
	return &responsesConversation{visit: v, question: q, params: p}
}

func (c *responsesConversation) turn() (reading, error) {
	res, err := c.complete()
	if err != nil {
		return reading{}, err
	}
	c.remember(res)
	return responsesReading(res), nil
}

// complete takes a stream's last event. The check of the grammar has compared the others with it.
func (c *responsesConversation) complete() (*responses.Response, error) {
	if !c.stream {
		return c.openAI().Responses.New(c.Context(), c.params)
	}
	var last responses.ResponseStreamEventUnion
	events := c.openAI().Responses.NewStreaming(c.Context(), c.params)
	err := drain(events, func(event responses.ResponseStreamEventUnion) { last = event })
	if err == nil && last.Type == "response.failed" {
		err = errors.New(last.Response.Error.Message)
	}
	return &last.Response, err
}

// remember sends each item back as it came, which is what each type's own ToParam does.
func (c *responsesConversation) remember(reply *responses.Response) {
	var answer responses.ResponseInputParam
	input := &c.params.Input.OfInputItemList
	for _, item := range reply.Output {
		*input = append(*input, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
		if item.Type == "function_call" {
			result := responses.ResponseInputItemParamOfFunctionCallOutput(toolOutput)
			result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
			answer = append(answer, result)
		}
	}
	if answer == nil {
		answer = append(answer, responses.ResponseInputItemParamOfMessage(followUp, responses.EasyInputMessageRoleUser))
	}
	*input = append(*input, answer...)
}

func responsesReading(res *responses.Response) reading {
	got := reading{
		Model: res.Model,
		Stop:  agx.StopEnd,
		Tokens: tokens{
			Prompt:     res.Usage.InputTokens,
			CacheRead:  res.Usage.InputTokensDetails.CachedTokens,
			CacheWrite: res.Usage.InputTokensDetails.CacheWriteTokens,
			Output:     res.Usage.OutputTokens,
			Reasoning:  res.Usage.OutputTokensDetails.ReasoningTokens,
		},
	}
	for _, output := range res.Output {
		switch item := output.AsAny().(type) {
		case responses.ResponseOutputMessage:
			for _, part := range item.Content {
				got.Text += part.Text + part.Refusal
				if part.Type == "refusal" {
					got.Stop = agx.StopRefusal
				}
			}
		case responses.ResponseReasoningItem:
			got.Reasoning += wordsOf(item)
		case responses.ResponseFunctionToolCall:
			got.Calls = append(got.Calls, call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			got.Stop = agx.StopToolCalls
		}
	}
	if res.Status == "incomplete" {
		got.Stop = incompleteReasons[res.IncompleteDetails.Reason]
	}
	return got
}

func wordsOf(item responses.ResponseReasoningItem) string {
	var sections []string
	for _, section := range item.Summary {
		sections = append(sections, section.Text)
	}
	for _, section := range item.Content {
		sections = append(sections, section.Text)
	}
	return strings.Join(sections, "\n\n")
}

package sdk

import (
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func (r *rig) openAI() *openai.Client {
	client := openai.NewClient(
		option.WithBaseURL(baseURL+"/v1"),
		option.WithAPIKey(testkit.Key),
		option.WithHTTPClient(r.httpClient()),
		option.WithMaxRetries(0),
	)
	return &client
}

// responsesAPI is a conversation in Responses, through OpenAI's SDK.
type responsesAPI struct {
	*rig
	history responses.ResponseInputParam
}

func startResponses(r *rig) conversation {
	first := responses.ResponseInputItemParamOfMessage(prompt, responses.EasyInputMessageRoleUser)
	return &responsesAPI{rig: r, history: responses.ResponseInputParam{first}}
}

func (c *responsesAPI) params(q question) responses.ResponseNewParams {
	p := responses.ResponseNewParams{
		Model: openAIModel,
		Store: openai.Bool(false),
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: c.history},
	}
	if q.system != "" {
		p.Instructions = openai.String(q.system)
	}
	if q.maxTokens > 0 {
		p.MaxOutputTokens = openai.Int(q.maxTokens)
	}
	if q.temperature > 0 {
		p.Temperature = openai.Float(q.temperature)
	}
	if q.tools {
		for _, name := range toolNames {
			p.Tools = append(p.Tools, responses.ToolParamOfFunction(name, schema, true))
		}
	}
	if q.reasoning {
		p.Reasoning.Effort = "low"
		p.Reasoning.Summary = "auto"
		p.Include = []responses.ResponseIncludable{"reasoning.encrypted_content"}
	}
	if q.json {
		p.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "place", Schema: schema, Strict: openai.Bool(true)}
	}
	return p
}

func (c *responsesAPI) turn(q question) (reading, error) {
	if q.stream {
		return c.streamedTurn(q)
	}
	res, err := c.openAI().Responses.New(c.Context(), c.params(q))
	if err != nil {
		return reading{}, err
	}
	c.checkShape(res)
	c.remember(res)
	return responsesReading(res), nil
}

// streamedTurn reads the closing event, and checks that the deltas add up to it.
func (c *responsesAPI) streamedTurn(q question) (reading, error) {
	var last responses.ResponseStreamEventUnion
	deltas := map[string]string{}
	events := c.openAI().Responses.NewStreaming(c.Context(), c.params(q))
	err := drain(events, func(event responses.ResponseStreamEventUnion) {
		c.checkShape(event)
		deltas[event.Type] += event.Delta
		last = event
	})
	if err != nil {
		return reading{}, err
	}
	if last.Type == "error" { // which the SDK hands over like any other event
		return reading{}, errors.New(last.Message)
	}
	c.remember(&last.Response)
	got := responsesReading(&last.Response)

	var arguments string
	for _, made := range got.Calls {
		arguments += made.Arguments
	}
	check.Equal(c, "deltas of the text", deltas["response.output_text.delta"], got.Text)
	check.Equal(c, "deltas of the reasoning", deltas["response.reasoning_summary_text.delta"], got.Reasoning)
	check.Equal(c, "deltas of the arguments", deltas["response.function_call_arguments.delta"], arguments)
	return got, nil
}

// remember adds a reply's reasoning and calls to the history, and then a result for each call.
func (c *responsesAPI) remember(reply *responses.Response) {
	var results responses.ResponseInputParam
	for _, output := range reply.Output {
		switch item := output.AsAny().(type) {
		case responses.ResponseReasoningItem:
			c.history = append(c.history, responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
		case responses.ResponseFunctionToolCall:
			c.history = append(c.history, responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
			result := responses.ResponseInputItemParamOfFunctionCallOutput(toolOutput)
			result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
			results = append(results, result)
		}
	}
	c.history = append(c.history, results...)
}

func responsesReading(res *responses.Response) reading {
	got := reading{
		ID:    res.ID,
		Model: res.Model,
		Text:  res.OutputText(),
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
		case responses.ResponseReasoningItem:
			for _, part := range item.Summary {
				got.Reasoning += part.Text
			}
		case responses.ResponseFunctionToolCall:
			got.Calls = append(got.Calls, call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			got.Stop = agx.StopToolCalls
		}
	}
	if res.IncompleteDetails.Reason == "max_output_tokens" {
		got.Stop = agx.StopLength
	}
	return got
}

package sdk

import (
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/testkit"
)

func (r *rig) openAI() *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(baseURL+"/v1"), option.WithAPIKey(testkit.Key), option.WithHTTPClient(r.recording()), option.WithMaxRetries(0)))
}

type responsesAPI struct {
	*rig
	history responses.ResponseInputParam
}

func startResponses(r *rig) conversation {
	return &responsesAPI{r, responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(prompt, responses.EasyInputMessageRoleUser)}}
}

func (c *responsesAPI) params(q question) responses.ResponseNewParams {
	p := responses.ResponseNewParams{Model: openAIModel, Store: openai.Bool(false), Input: responses.ResponseNewParamsInputUnion{OfInputItemList: c.history}}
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
		p.Reasoning.Effort, p.Reasoning.Summary, p.Include = "low", "auto", []responses.ResponseIncludable{"reasoning.encrypted_content"}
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
	return c.read(res), nil
}

// streamedTurn reads the closing event, and checks that the deltas add up to it.
func (c *responsesAPI) streamedTurn(q question) (reading, error) {
	var last responses.ResponseStreamEventUnion
	deltas := map[string]string{}
	err := drain(c.openAI().Responses.NewStreaming(c.Context(), c.params(q)), func(event responses.ResponseStreamEventUnion) {
		c.checkShape(event)
		last, deltas[event.Type] = event, deltas[event.Type]+event.Delta
	})
	if err != nil {
		return reading{}, err
	}
	if last.Type == "error" { // which the SDK hands over like any other event
		return reading{}, errors.New(last.Message)
	}
	got, arguments := c.read(&last.Response), ""
	for _, call := range got.Calls {
		arguments += call.Arguments
	}
	if deltas["response.output_text.delta"] != got.Text || deltas["response.reasoning_summary_text.delta"] != got.Reasoning || deltas["response.function_call_arguments.delta"] != arguments {
		c.Errorf("the deltas %q do not add up to %+v", deltas, got)
	}
	return got, nil
}

func (c *responsesAPI) read(res *responses.Response) reading {
	u := res.Usage
	got := reading{ID: res.ID, Model: res.Model, Text: res.OutputText(), Stop: agx.StopEnd, Tokens: tokens{
		u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens, u.OutputTokens, u.OutputTokensDetails.ReasoningTokens,
	}}
	var results responses.ResponseInputParam
	for _, output := range res.Output {
		switch item := output.AsAny().(type) {
		case responses.ResponseReasoningItem:
			for _, part := range item.Summary {
				got.Reasoning += part.Text
			}
			c.history = append(c.history, responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
		case responses.ResponseFunctionToolCall:
			got.Calls, got.Stop = append(got.Calls, call{item.CallID, item.Name, item.Arguments}), agx.StopToolCalls
			c.history = append(c.history, responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
			result := responses.ResponseInputItemParamOfFunctionCallOutput(toolOutput)
			result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
			results = append(results, result)
		}
	}
	c.history = append(c.history, results...)
	if res.IncompleteDetails.Reason == "max_output_tokens" {
		got.Stop = agx.StopLength
	}
	return got
}

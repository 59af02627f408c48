package sdk

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

// batchRig has a simulator whose batches answer line a, fail line b, and never get to line c. The SDK makes a batch,
// and AGX must read it as the SDK does.
type batchRig struct {
	*rig
	client  *agx.Client
	request *agx.Request
	group   providerbatch.Group
}

var batchLines = []string{"a", "b", "c"}

func newBatchRig(t *testing.T, model string) *batchRig {
	r := &batchRig{rig: &rig{T: t}, request: &agx.Request{Model: model, Messages: []agx.Message{agx.User(prompt)}}}
	r.simulator = agxtest.NewSimulator(agxtest.SimulatorOptions{Batch: func(b agxtest.Batch) agxtest.BatchPlan {
		return agxtest.BatchPlan{Hold: b.Polls == 1, Errors: map[string]agxtest.Fault{"b": {Status: 429}}, Unanswered: 1}
	}})
	var err error
	r.client, err = agx.NewClient(testkit.Options(baseURL, agx.HTTPOptions{Client: r.simulator.Client()}))
	check.NoError(t, err)
	prepared, err := providerbatch.Prepare(t.Context(), r.client, "a", r.request)
	check.NoError(t, err)
	r.group = prepared.Group
	return r
}

// shaped returns a function that takes the results of an SDK's call, and checks them.
func shaped[T any](r *batchRig) func(*T, error) *T {
	return func(value *T, err error) *T {
		r.Helper()
		check.NoError(r, err)
		r.checkShape(value)
		return value
	}
}

// agreeOnBatch compares a batch, in the list and by itself, and each line's text or its error's code.
func (r *batchRig) agreeOnBatch(bySDK providerbatch.Batch, lines map[string]string) {
	r.Helper()
	polled, err := providerbatch.Poll(r.Context(), r.client, r.group, bySDK.ID)
	check.NoError(r, err)
	agree(r.rig, "the batch", bySDK, polled)
	for listed, err := range providerbatch.List(r.Context(), r.client, r.group, bySDK.CreatedAt) {
		check.NoError(r, err)
		agree(r.rig, "the newest batch", bySDK, listed)
		break
	}

	byAGX := map[string]string{}
	for result, err := range providerbatch.Results(r.Context(), r.client, r.group, bySDK.ID) {
		check.NoError(r, err)
		res, err := providerbatch.Complete(r.Context(), r.client, r.group, r.request, result)
		if err != nil {
			byAGX[result.ID] = agx.AsError(err).Code
			continue
		}
		byAGX[result.ID] = res.Text()
	}
	check.Equal(r, "the number of results", len(lines), len(batchLines))
	agree(r.rig, "the results", lines, byAGX)
}

func TestOpenAIBatches(t *testing.T) {
	r := newBatchRig(t, "openai:"+openAIModel)
	sdk := r.openAI()
	batch := shaped[openai.Batch](r)

	var content strings.Builder
	for _, id := range batchLines {
		fmt.Fprintf(&content, `{"custom_id":%q,"method":"POST","url":"/v1/responses","body":{"model":%q,"input":%q}}`+"\n", id, openAIModel, prompt)
	}
	file := shaped[openai.FileObject](r)(sdk.Files.New(t.Context(), openai.FileNewParams{
		File:    openai.File(strings.NewReader(content.String()), "in.jsonl", "application/jsonl"),
		Purpose: openai.FilePurposeBatch,
	}))
	check.Equal(t, "the file's size", shaped[openai.FileObject](r)(sdk.Files.Get(t.Context(), file.ID)).Bytes, int64(content.Len()))

	var made []string
	for _, want := range []providerbatch.Status{providerbatch.StatusExpired, providerbatch.StatusCancelled} {
		b := batch(sdk.Batches.New(t.Context(), openai.BatchNewParams{
			InputFileID:        file.ID,
			Endpoint:           openai.BatchNewParamsEndpointV1Responses,
			CompletionWindow:   openai.BatchNewParamsCompletionWindow24h,
			Metadata:           map[string]string{"agx_tag": "mine"},
			OutputExpiresAfter: openai.BatchNewParamsOutputExpiresAfter{Seconds: 3600},
		}))
		made = append([]string{b.ID}, made...)
		check.Equal(t, "the first status", b.Status, openai.BatchStatusValidating)
		check.Equal(t, "the second", batch(sdk.Batches.Get(t.Context(), b.ID)).Status, openai.BatchStatusInProgress)
		if want == providerbatch.StatusCancelled {
			check.Equal(t, "the third", batch(sdk.Batches.Cancel(t.Context(), b.ID)).Status, openai.BatchStatusCancelling)
		}
		b = batch(sdk.Batches.Get(t.Context(), b.ID))
		check.Equal(t, "the last", string(b.Status), string(want))

		counts := b.RequestCounts
		r.agreeOnBatch(providerbatch.Batch{
			ID:        b.ID,
			Tag:       b.Metadata["agx_tag"],
			Status:    want,
			Counts:    providerbatch.Counts{Total: int(counts.Total), Succeeded: int(counts.Completed), Failed: int(counts.Failed)},
			CreatedAt: time.Unix(b.CreatedAt, 0),
		}, r.readOpenAIResults(b.OutputFileID, b.ErrorFileID))
	}

	var listed []string
	pages := sdk.Batches.ListAutoPaging(t.Context(), openai.BatchListParams{Limit: openai.Int(1)})
	for pages.Next() {
		listed = append(listed, pages.Current().ID)
	}
	check.NoError(t, pages.Err())
	check.Equal(t, "the list", listed, made)

	shaped[openai.FileDeleted](r)(sdk.Files.Delete(t.Context(), file.ID))
	_, err := sdk.Files.Get(t.Context(), file.ID)
	check.Contains(t, fmt.Sprint(err), "404")
}

// readOpenAIResults reads the lines itself, since the SDK has a type only for their bodies.
func (r *batchRig) readOpenAIResults(files ...string) map[string]string {
	lines := map[string]string{}
	for _, id := range files {
		res, err := r.openAI().Files.Content(r.Context(), id)
		check.NoError(r, err)
		content, err := io.ReadAll(res.Body)
		check.NoError(r, err)
		res.Body.Close()

		for text := range strings.Lines(string(content)) {
			line := jsonx.Value(text)
			body := line.Get("response").Get("body")
			outcome := line.Get("error").Get("code").Text() + body.Get("error").Get("code").Text()
			if outcome == "" {
				var response responses.Response
				outcome = shaped[responses.Response](r)(&response, response.UnmarshalJSON(body)).OutputText()
			}
			lines[line.Get("custom_id").Text()] = outcome
		}
	}
	return lines
}

func TestAnthropicBatches(t *testing.T) {
	r := newBatchRig(t, "claude:"+claudeModel)
	sdk := r.anthropic().Messages.Batches
	batch := shaped[anthropic.MessageBatch](r)

	var params anthropic.MessageBatchNewParams
	for _, id := range batchLines {
		params.Requests = append(params.Requests, anthropic.MessageBatchNewParamsRequest{
			CustomID: id,
			Params: anthropic.MessageBatchNewParamsRequestParams{
				Model:     claudeModel,
				MaxTokens: 100,
				Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))},
			},
		})
	}

	var made []string
	for _, want := range []providerbatch.Status{providerbatch.StatusExpired, providerbatch.StatusCancelled} {
		id := batch(sdk.New(t.Context(), params)).ID
		made = append([]string{id}, made...)
		b := batch(sdk.Get(t.Context(), id, anthropic.MessageBatchGetParams{}))
		check.Equal(t, "the lines in progress", b.RequestCounts.Processing, 3)
		if want == providerbatch.StatusCancelled {
			b = batch(sdk.Cancel(t.Context(), id, anthropic.MessageBatchCancelParams{}))
			check.Equal(t, "the status", b.ProcessingStatus, anthropic.MessageBatchProcessingStatusCanceling)
		}
		b = batch(sdk.Get(t.Context(), id, anthropic.MessageBatchGetParams{}))
		check.Equal(t, "the results' address", b.ResultsURL, baseURL+"/v1/messages/batches/"+id+"/results")

		counts := providerbatch.Counts{Total: len(batchLines), Succeeded: int(b.RequestCounts.Succeeded)}
		counts.Failed = int(b.RequestCounts.Errored + b.RequestCounts.Expired + b.RequestCounts.Canceled)
		r.agreeOnBatch(providerbatch.Batch{ID: id, Status: want, Counts: counts, CreatedAt: b.CreatedAt}, r.readAnthropicResults(id))
	}

	list := func(params anthropic.MessageBatchListParams) (ids []string) {
		params.Limit = anthropic.Int(1)
		pages := sdk.ListAutoPaging(t.Context(), params)
		for pages.Next() {
			ids = append(ids, pages.Current().ID)
		}
		check.NoError(t, pages.Err())
		return ids
	}
	check.Equal(t, "the list", list(anthropic.MessageBatchListParams{}), made)
	check.Equal(t, "the list, backwards", list(anthropic.MessageBatchListParams{BeforeID: anthropic.String(made[1])}), made[:1])
	shaped[anthropic.DeletedMessageBatch](r)(sdk.Delete(t.Context(), made[0], anthropic.MessageBatchDeleteParams{}))
	check.Equal(t, "the list after a deletion", list(anthropic.MessageBatchListParams{}), made[1:])
}

func (r *batchRig) readAnthropicResults(id string) map[string]string {
	lines := map[string]string{}
	results := r.anthropic().Messages.Batches.ResultsStreaming(r.Context(), id, anthropic.MessageBatchResultsParams{})
	check.NoError(r, drain(results, func(line anthropic.MessageBatchIndividualResponse) {
		r.checkShape(line)
		switch result := line.Result.AsAny().(type) {
		case anthropic.MessageBatchSucceededResult:
			check.Equal(r, "the tier", string(result.Message.Usage.ServiceTier), "batch")
			lines[line.CustomID] = result.Message.Content[0].Text
		case anthropic.MessageBatchErroredResult:
			lines[line.CustomID] = result.Error.Error.Type
		case anthropic.MessageBatchExpiredResult:
			lines[line.CustomID] = "batch_expired"
		case anthropic.MessageBatchCanceledResult:
			lines[line.CustomID] = "batch_cancelled"
		}
	}))
	return lines
}

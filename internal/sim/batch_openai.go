package sim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// The limits on a batch's metadata, and on the lifetime of its results in seconds.
const (
	maxBatchMetadataPairs = 16
	maxBatchMetadataKey   = 64
	maxBatchMetadataValue = 512
	minResultsLifetime    = 3600
	maxResultsLifetime    = 2_592_000
)

// openAIBatchRequest is what a batch repeats of the request that made it.
type openAIBatchRequest struct {
	Endpoint  string     `json:"endpoint"`
	InputFile string     `json:"input_file_id"`
	Window    string     `json:"completion_window"`
	Metadata  *tree.Node `json:"metadata"`
}

type openAIBatch struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	openAIBatchRequest
	Status     string       `json:"status"`
	Errors     *batchErrors `json:"errors"`
	OutputFile *string      `json:"output_file_id"`
	ErrorFile  *string      `json:"error_file_id"`
	Counts     struct {
		Total     int `json:"total"`
		Completed int `json:"completed"`
		Failed    int `json:"failed"`
	} `json:"request_counts"`

	CreatedAt    int64  `json:"created_at"`
	ExpiresAt    int64  `json:"expires_at"`
	CompletedAt  *int64 `json:"completed_at"`
	FailedAt     *int64 `json:"failed_at"`
	ExpiredAt    *int64 `json:"expired_at"`
	CancellingAt *int64 `json:"cancelling_at"`
	CancelledAt  *int64 `json:"cancelled_at"`
}

type batchErrors struct {
	Object string        `json:"object"`
	Data   []*batchError `json:"data"`
}

// batchError says why a batch failed, or why one of its lines has no response.
type batchError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    int    `json:"line,omitzero"`
}

type openAIResult struct {
	ID       string          `json:"id"`
	CustomID string          `json:"custom_id"`
	Response *resultResponse `json:"response"`
	Error    *batchError     `json:"error"`
}

type resultResponse struct {
	Status    int            `json:"status_code"`
	RequestID string         `json:"request_id"`
	Body      jsontext.Value `json:"body"`
}

func (s *Server) createOpenAIBatch(call batchCall) (reply, *apiError) {
	asked, err := readOpenAIBatch(call.Body)
	if err != nil {
		return reply{}, err
	}
	file, err := s.batches.findFile(asked.InputFile)
	if err != nil || file.Purpose != "batch" {
		const message = "Invalid 'input_file_id': no file with this id was uploaded with the purpose 'batch'."
		return reply{}, &apiError{status: http.StatusBadRequest, param: "input_file_id", message: message}
	}

	input := readBatchInput(file.content, asked.Endpoint)
	b := &batch{state: batchState{api: apiOther, openAI: asked}}
	b.state.Lines = input.ids
	b.finish = func(b Batch, plan BatchPlan) *batchEnd { return s.finishOpenAIBatch(b, plan, input) }
	return jsonReply(showOpenAIBatch(s.batches.add(b, "batch_", hashOf(call.Body)))), nil
}

func readOpenAIBatch(body []byte) (openAIBatchRequest, *apiError) {
	var c checker
	root := c.parse(body)
	c.allowOnly(root, "input_file_id endpoint completion_window metadata output_expires_after")
	asked := openAIBatchRequest{
		InputFile: c.required(root, "input_file_id", tree.String).Str(),
		Endpoint:  c.requiredChoice(root, "endpoint", "/v1/responses /v1/chat/completions /v1/embeddings"),
		Window:    c.requiredChoice(root, "completion_window", "24h"),
		Metadata:  c.optional(root, "metadata", tree.Object),
	}

	pairs := asked.Metadata.Members()
	if len(pairs) > maxBatchMetadataPairs {
		c.refuseValue(asked.Metadata, "object_above_max_properties", "too many properties. Expected at most 16.")
	}
	for _, pair := range pairs {
		c.checkKind(pair, tree.String)
		c.checkMaxLength(pair, maxBatchMetadataValue)
		if len(pair.Key()) > maxBatchMetadataKey {
			c.refuseValue(asked.Metadata, "property_name_above_max_length", "a key is longer than 64 characters.")
		}
	}
	if lifetime := c.optional(root, "output_expires_after", tree.Object); lifetime != nil {
		c.requiredChoice(lifetime, "anchor", "created_at")
		c.checkInteger(c.required(lifetime, "seconds", tree.Number), minResultsLifetime, maxResultsLifetime)
	}
	return asked, c.err
}

func (s *Server) finishOpenAIBatch(b Batch, plan BatchPlan, input *batchInput) *batchEnd {
	if input.failure != nil {
		return &batchEnd{failure: input.failure}
	}
	if fault := plan.Failure; fault != nil {
		failure := &batchError{Code: cmp.Or(fault.Code, "invalid_request"), Message: cmp.Or(fault.Message, "Batch failed.")}
		return &batchEnd{failure: failure}
	}

	results := answerLines(b, plan, apiOther, func(line int) (reply, *apiError) {
		return s.answerOpenAILine(input.endpoint, input.bodies[line])
	})
	var output, failed []byte
	for _, result := range results {
		line := append(encode(showOpenAIResult(result)), '\n')
		switch {
		case slices.Contains(plan.Lost, result.id):
		case result.outcome == lineSucceeded:
			output = append(output, line...)
		default:
			failed = append(failed, line...)
		}
	}

	end := &batchEnd{counts: countOutcomes(results)}
	if output != nil {
		end.outputFile = s.batches.addFile(b.ID+"_output.jsonl", "batch_output", output).ID
	}
	if failed != nil {
		end.errorFile = s.batches.addFile(b.ID+"_error.jsonl", "batch_output", failed).ID
	}
	return end
}

// answerOpenAILine gives the live call's reply, whose service tier does not show that it came in a batch.
func (s *Server) answerOpenAILine(endpoint string, body []byte) (reply, *apiError) {
	handle := embeddings
	switch endpoint {
	case "/v1/responses":
		handle = s.responses
	case "/v1/chat/completions":
		handle = s.chat
	}
	answered, err := handle(Request{Path: endpoint, Body: body})
	if answered.events != nil {
		const message = "Streaming is not supported in the Batch API."
		return reply{}, &apiError{status: http.StatusBadRequest, param: "stream", message: message}
	}
	return answered, err
}

func showOpenAIResult(result lineResult) openAIResult {
	shown := openAIResult{ID: "batch_" + result.requestID, CustomID: result.id}
	switch result.outcome {
	case lineSucceeded:
		shown.Response = &resultResponse{Status: http.StatusOK, RequestID: result.requestID, Body: result.reply}
	case lineErrored:
		body := result.err.body(apiOther, result.requestID)
		shown.Response = &resultResponse{Status: result.err.status, RequestID: result.requestID, Body: body}
	case lineExpired:
		const message = "This request could not be executed before the completion window expired."
		shown.Error = &batchError{Code: "batch_expired", Message: message}
	case lineCancelled:
		const message = "This request was not executed because the batch was cancelled."
		shown.Error = &batchError{Code: "batch_cancelled", Message: message}
	}
	return shown
}

func showOpenAIBatch(state batchState) openAIBatch {
	shown := openAIBatch{
		ID:                 state.ID,
		Object:             "batch",
		openAIBatchRequest: state.openAI,
		Status:             openAIBatchStatus(state),
		CreatedAt:          state.createdAt.Unix(),
		ExpiresAt:          state.createdAt.Add(batchWindow).Unix(),
	}
	if state.Cancelled {
		shown.CancellingAt = new(state.cancelledAt.Unix())
	}
	if state.Polls > 0 && shown.Status != "failed" { // until it has been validated, nothing is counted
		shown.Counts.Total = len(state.Lines)
	}
	end := state.end
	if end == nil {
		return shown
	}

	shown.OutputFile = orNull(end.outputFile)
	shown.ErrorFile = orNull(end.errorFile)
	shown.Counts.Completed = end.counts[lineSucceeded]
	shown.Counts.Failed = shown.Counts.Total - shown.Counts.Completed
	endedAt := new(end.at.Unix())
	switch shown.Status {
	case "failed":
		shown.FailedAt = endedAt
		shown.Errors = &batchErrors{Object: "list", Data: []*batchError{end.failure}}
	case "cancelled":
		shown.CancelledAt = endedAt
	case "expired":
		shown.ExpiredAt = endedAt
	default:
		shown.CompletedAt = endedAt
	}
	return shown
}

func openAIBatchStatus(state batchState) string {
	switch end := state.end; {
	case end == nil && state.Cancelled:
		return "cancelling"
	case end == nil && state.Polls == 0:
		return "validating"
	case end == nil:
		return "in_progress"
	case end.failure != nil:
		return "failed"
	case state.Cancelled:
		return "cancelled"
	case end.counts[lineExpired] > 0:
		return "expired"
	}
	return "completed"
}

func (s *Server) getOpenAIBatch(call batchCall) (reply, *apiError) {
	state, err := s.pollBatch(apiOther, call.id)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(showOpenAIBatch(state)), nil
}

func (s *Server) cancelOpenAIBatch(call batchCall) (reply, *apiError) {
	state, err := s.cancelBatch(apiOther, call.id)
	switch {
	case err != nil:
		return reply{}, err
	case state.end != nil:
		return reply{}, newError(http.StatusConflict, "Cannot cancel a batch with status '%s'.", openAIBatchStatus(state))
	}
	return jsonReply(showOpenAIBatch(state)), nil
}

func (s *Server) listOpenAIBatches(call batchCall) (reply, *apiError) {
	asked := paging{limit: call.query.Get("limit"), after: call.query.Get("after"), most: 100}
	list, err := pageOf(s.batches.newestFirst(apiOther), asked, showOpenAIBatch)
	if err != nil {
		return reply{}, err
	}
	list.Object = "list"
	return jsonReply(list), nil
}

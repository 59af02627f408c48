package sim

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	maxBatchLines  = 50_000
	maxBatchInputs = 50_000
)

// batchInput is the file of one of OpenAI's batches.
type batchInput struct {
	endpoint string
	ids      []string
	bodies   [][]byte
	// failure is the first fault in the file. The lines from there on are not read.
	failure *batchError

	model  string
	taken  map[string]bool
	inputs int
}

func readBatchInput(content []byte, endpoint string) *batchInput {
	in := &batchInput{endpoint: endpoint, taken: map[string]bool{}}
	for line := range bytes.Lines(content) {
		in.failure = in.add(objectIn(string(line)))
		if in.failure != nil {
			in.failure.Line = len(in.ids) + 1
			return in
		}
	}
	if len(in.ids) == 0 {
		in.failure = failBatch("empty_file", "The input file is empty.")
	}
	return in
}

// add takes a line, which is nil if it is no object.
func (in *batchInput) add(line *tree.Node) *batchError {
	id := line.Str("custom_id")
	body := line.Get("body")
	if len(in.ids) == 0 {
		in.model = body.Str("model")
	}
	if in.endpoint == "/v1/embeddings" {
		in.inputs += countEmbeddingInputs(body.Get("input"))
	}

	switch {
	case line == nil:
		return failBatch("invalid_json_line", "This line is not parseable as valid JSON.")
	case id == "":
		return failBatch("missing_required_parameter", "Missing required parameter: 'custom_id'.")
	case body.Kind() != tree.Object:
		return failBatch("missing_required_parameter", "Missing required parameter: 'body'.")
	case line.Str("method") != http.MethodPost:
		return failBatch("invalid_value", "Invalid value for 'method'. Supported values are: 'POST'.")
	case line.Str("url") != in.endpoint:
		return failBatch("mismatched_endpoint", "The URL of this request does not match the batch's endpoint.")
	case body.Str("model") != in.model:
		return failBatch("mismatched_model", "Each batch must contain requests for a single model.")
	case in.taken[id]:
		return failBatch("duplicate_custom_id", "The custom_id for this request is a duplicate of another request.")
	case len(in.ids) == maxBatchLines:
		return failBatch("too_many_tasks", "A batch may hold at most %d requests.", maxBatchLines)
	case in.inputs > maxBatchInputs:
		return failBatch("too_many_inputs", "A batch may hold at most %d embedding inputs.", maxBatchInputs)
	}
	in.taken[id] = true
	in.ids = append(in.ids, id)
	in.bodies = append(in.bodies, []byte(body.JSON()))
	return nil
}

// countEmbeddingInputs takes a list of numbers for the tokens of one input.
func countEmbeddingInputs(input *tree.Node) int {
	items := input.Items()
	if len(items) == 0 || items[0].Kind() == tree.Number {
		return 1
	}
	return len(items)
}

func failBatch(code, format string, args ...any) *batchError {
	return &batchError{Code: code, Message: fmt.Sprintf(format, args...)}
}

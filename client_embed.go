package agx

import (
	"context"
	"slices"
)

// embed sends an embedding's inputs in as many calls as the API needs. All go to one model, since the
// vectors of two cannot be compared. After a failure, the error's Partial holds the vectors so far.
func (d *dispatch) embed(ctx context.Context, out *outgoing) (*Response, *Error) {
	var joined *Response
	var vectors [][]float32
	for _, input := range out.batches() {
		batch := *out
		batch.request.Input = input
		if joined != nil { // a pool's next member would begin again, and the batches so far would be paid for twice
			batch.maxRetries = d.client.retries
		}
		res, err := d.callWithRetries(ctx, &batch)
		if err != nil {
			if joined != nil {
				joined.Object.Status = StatusFailed
				err.Partial = joined
			}
			return nil, err
		}
		vectors = append(vectors, res.Embeddings...)
		joined = new(*res) // middleware may have kept the batch's own response
		joined.Embeddings = vectors
	}
	return joined, nil
}

// batches splits an embedding's inputs to fit the API's limits. There is always at least one.
func (out *outgoing) batches() [][]string {
	dialect := &out.model.Dialect
	input := out.request.Input
	var batches [][]string
	start, size := 0, 0
	for i, text := range input {
		tooMany := i-start == dialect.MaxInputs
		tooLong := dialect.MaxInputBytes > 0 && size+len(text) > dialect.MaxInputBytes
		if i > start && (tooMany || tooLong) {
			batches = append(batches, slices.Clip(input[start:i]))
			start, size = i, 0
		}
		size += len(text)
	}
	return append(batches, input[start:])
}

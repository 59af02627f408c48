package batch

import (
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// CodeNotRun is the Code of the error that stands in for the result of a line which has none yet.
const CodeNotRun = "not_run"

// Result is what came of a line. It has either a Response or an Error.
type Result struct {
	// Line is the line's number.
	Line int `json:"line"`
	// File is as in [Line].
	File string `json:"file,omitzero"`
	// Response is what [agx.Client.Do] returned, less its Billing.
	Response *agx.Response `json:"response,omitzero"`
	// Error has no Err. Its Partial holds what had arrived, with the cost of that.
	Error *agx.Error `json:"error,omitzero"`
	// Latency is how long the request took, with its retries. It is 0 in a provider's batch.
	Latency time.Duration `json:"-"`
}

// outcome is a line's result on its way to the store.
type outcome struct {
	line     int
	response *agx.Response
	failure  *agx.Error
	latency  time.Duration
}

func failedWith(line int, err error) outcome { return outcome{line: line, failure: agx.AsError(err)} }

// row returns the line as it is to be stored. The result takes the shape of one call for the whole request, because a
// call's JSON keeps all of any type of response, and the store knows where it has its vectors.
func (o outcome) row() storage.BatchLine {
	row := storage.BatchLine{Number: o.line, State: storage.LineAnswered}
	whole := store.Call{LatencyMS: o.latency.Milliseconds(), Response: o.response, Error: o.failure}
	if o.failure != nil {
		row.State = storage.LineFailed
		whole.Response = o.failure.Partial
	}
	if whole.Response != nil {
		whole.Type = whole.Response.Type
	}

	text, _ := whole.MarshalJSON() // neither a response nor an error can fail
	row.Result = jsonx.Value(text).Without("started_at", "provider", "model", "status", "position", "usage")
	return row
}

// resultOf reads a line that has ended.
func resultOf(row storage.BatchLine) (Result, error) {
	var whole store.Call
	if err := jsonx.Unmarshal(row.Result, &whole); err != nil {
		return Result{}, fmt.Errorf("the stored result of line %d cannot be read: %w", row.Number, err)
	}
	if whole.Response != nil {
		whole.Response.Type = whole.Type
	}

	result := Result{Line: row.Number, File: row.File, Latency: time.Duration(whole.LatencyMS) * time.Millisecond}
	switch {
	case whole.Error != nil:
		result.Error = whole.Error
		result.Error.Partial = whole.Response
	case whole.Response != nil:
		result.Response = whole.Response
	default:
		return Result{}, fmt.Errorf("the stored result of line %d has no response and no error", row.Number)
	}
	return result, nil
}

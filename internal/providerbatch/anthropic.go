package providerbatch

import (
	"context"
	"math"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// anthropic takes a batch's lines as a list in the call that makes it. The results are one file.
type anthropic struct{}

// What a batch's lines stand between.
const (
	requestsHead = `{"requests":[`
	requestsTail = `]}`
)

func (anthropic) limits() Limits {
	return Limits{Requests: 100_000, Bytes: 256_000_000 - len(requestsHead+requestsTail), Inputs: math.MaxInt32}
}

func (anthropic) batchesPath() string { return "/messages/batches" }
func (anthropic) cursorKey() string   { return "after_id" }
func (anthropic) keepsTags() bool     { return false }

// line leaves out the stream that the encoder asks for when a reply may be long. A batch refuses that.
func (anthropic) line(id, _ string, body jsonx.Value) ([]byte, *agx.Error) {
	var w jsonx.Writer
	w.Open('{').Field("custom_id", id).Key("params").Open('{')
	for key, value := range body.Members() {
		switch {
		case key == "stream":
			continue
		case key == "speed", key == "max_tokens" && value.Count() == 0:
			message := "a batch does not take " + key + ": " + string(value)
			return nil, &agx.Error{Kind: agx.KindUnsupported, Path: "providerOptions", Message: message}
		}
		w.Key(key).Raw(value)
	}
	return w.Close('}').Close('}').Buf, nil
}

func (anthropic) framing() framing {
	return framing{head: requestsHead, separator: ",", tail: requestsTail}
}

func (anthropic) submit(ctx context.Context, to *account, _ string, lines upload) (Batch, *agx.Error) {
	return to.create(ctx, lines.content)
}

func (anthropic) readBatch(_ *account, doc document) Batch {
	count := func(key string) int { return doc.Get("request_counts").Get(key).Count() }
	batch := Batch{ID: doc.Get("id").Text()}
	batch.CreatedAt, _ = time.Parse(time.RFC3339, doc.Get("created_at").Text()) // it is zero if there is none
	batch.Counts.Succeeded = count("succeeded")
	batch.Counts.Failed = count("errored") + count("canceled") + count("expired")
	batch.Counts.Total = count("processing") + batch.Counts.Succeeded + batch.Counts.Failed

	// Every batch ends in the same status, so the way in which it did is worked out.
	switch status := doc.Get("processing_status"); {
	case status.Is("canceling"):
		batch.Status = StatusCancelling
	case !status.Is("ended"):
		batch.Status = StatusRunning
	case doc.Get("cancel_initiated_at").Present() || count("canceled") > 0:
		batch.Status = StatusCancelled
	case count("expired") > 0:
		batch.Status = StatusExpired
	default:
		batch.Status = StatusCompleted
	}
	return batch
}

// download does not use the batch's results_url, which could lead the key to any host. Every line has a result.
func (anthropic) download(ctx context.Context, d *download, _ document) *agx.Error {
	if _, err := d.readFile(ctx, d.from.pathOf(d.batch.ID)+"/results"); err != nil {
		return err
	}
	if !d.isComplete() {
		return errCutResults()
	}
	return nil
}

func (anthropic) readResult(line jsonx.Value) Result {
	result := Result{ID: line.Get("custom_id").Text()}
	outcome := line.Get("result")
	switch outcome.Get("type").Text() {
	case "succeeded":
		result.Outcome = Succeeded
		result.Body = []byte(outcome.Get("message"))
	case "expired":
		result.Outcome = Expired
	case "canceled":
		result.Outcome = Cancelled
	case "errored":
		result.Outcome = Errored
		result.Body = []byte(outcome.Get("error"))
		result.RequestID = outcome.Get("error").Get("request_id").Text()
	default:
		result.Outcome = Errored
		result.Body = []byte(outcome)
	}
	return result
}

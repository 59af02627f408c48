package providerbatch

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/transport"
)

// openAI takes a batch's lines as a file, and then a call that makes a batch of that file. The results are two more
// files, of which one has the lines that failed.
type openAI struct{}

const (
	embeddingsEndpoint = "/v1/embeddings"
	// tagKey is where a batch's metadata has its tag.
	tagKey = "agx_tag"
	// cleanUpTimeout bounds the removal of a file that no batch was made of.
	cleanUpTimeout = 5 * time.Second
)

func (openAI) limits() Limits      { return Limits{Requests: 50_000, Bytes: 200_000_000, Inputs: 50_000} }
func (openAI) batchesPath() string { return "/batches" }
func (openAI) cursorKey() string   { return "after" }
func (openAI) keepsTags() bool     { return true }

func filePath(id string) string { return "/files/" + url.PathEscape(id) }

func (openAI) line(id, endpoint string, body jsonx.Value) ([]byte, *agx.Error) {
	var w jsonx.Writer
	w.Open('{').Field("custom_id", id).Field("method", http.MethodPost).Field("url", endpoint)
	return w.Key("body").Raw(body).Close('}').Buf, nil
}

// framing makes the lines the file of a multipart form.
func (openAI) framing() framing {
	boundary := rand.Text()
	head := []string{
		"--" + boundary,
		`Content-Disposition: form-data; name="purpose"`,
		"",
		"batch",
		"--" + boundary,
		`Content-Disposition: form-data; name="file"; filename="agx-batch.jsonl"`,
		"Content-Type: application/octet-stream",
		"",
		"",
	}
	return framing{
		contentType: "multipart/form-data; boundary=" + boundary,
		head:        strings.Join(head, "\r\n"),
		separator:   "\n",
		tail:        "\n\r\n--" + boundary + "--\r\n",
	}
}

func (openAI) submit(ctx context.Context, to *account, tag string, lines upload) (Batch, *agx.Error) {
	form := transport.Request{Path: "/files", ContentType: lines.contentType, Upload: lines.content}
	file, err := to.fetch(ctx, form, "id")
	if err != nil {
		return Batch{}, to.explainMissingRoute(err)
	}
	fileID := file.Get("id").Text()

	var w jsonx.Writer
	w.Open('{').Field("input_file_id", fileID).Field("endpoint", to.group.Endpoint).Field("completion_window", "24h")
	if tag != "" {
		w.Key("metadata").Open('{').Field(tagKey, tag).Close('}')
	}
	body := strings.NewReader(string(w.Close('}').Buf))
	batch, err := to.create(ctx, io.NewSectionReader(body, 0, body.Size()))
	if err != nil && isRefusal(err.Status) {
		removeFile(ctx, to, fileID)
	}
	return batch, err
}

// removeFile keeps submissions that are refused from filling the account. If it fails, the file expires in 30 days.
func removeFile(ctx context.Context, from *account, id string) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	_, _ = from.fetch(ctx, transport.Request{Method: http.MethodDelete, Path: filePath(id)}, "id")
}

func (openAI) readBatch(from *account, doc document) Batch {
	counts := doc.Get("request_counts")
	batch := Batch{
		ID:     doc.Get("id").Text(),
		Tag:    doc.Get("metadata").Get(tagKey).Text(),
		Status: StatusRunning,
		Counts: Counts{
			Total:     counts.Get("total").Count(),
			Succeeded: counts.Get("completed").Count(),
			Failed:    counts.Get("failed").Count(),
		},
	}
	if seconds := doc.Get("created_at").Count(); seconds > 0 {
		batch.CreatedAt = time.Unix(int64(seconds), 0).UTC()
	}
	switch status := Status(doc.Get("status").Text()); status {
	case StatusCancelling, StatusCompleted, StatusFailed, StatusExpired, StatusCancelled:
		batch.Status = status
	}
	if batch.Status == StatusFailed {
		batch.Failure = readFailure(from, doc)
	}
	return batch
}

// readFailure makes an error of the first of the reasons why a batch was refused.
func readFailure(from *account, doc document) *agx.Error {
	reasons := jsonx.Value(doc.mask(string(doc.Get("errors").Get("data"))))
	first := reasons.First()
	err := from.adapter.Errors().FromStatus(http.StatusBadRequest, "the batch failed, and no reason was given", first)
	err.Status = 0
	if err.Code == "token_limit_exceeded" { // the account's queue is full until other batches end
		err.Kind = agx.KindRateLimit
		err.Retryable = true
	}
	if line := first.Get("line").Count(); line > 0 {
		err.Message = fmt.Sprintf("line %d of the provider's batch: %s", line, err.Message)
	}
	_ = from.annotate(err)
	return err
}

// download goes by the files' sizes if there are too few results. The count alone cannot show a cut, since a batch
// that was stopped need not have a result for each line.
func (openAI) download(ctx context.Context, d *download, doc document) *agx.Error {
	received := map[string]int{}
	for _, key := range []string{"output_file_id", "error_file_id"} {
		id := doc.Get(key).Text()
		if id == "" {
			continue
		}
		size, err := d.readFile(ctx, filePath(id)+"/content")
		if err != nil {
			return err
		}
		received[id] = size
	}
	if d.isComplete() && d.batch.Counts.Total > 0 {
		return nil
	}

	for id, size := range received {
		file, err := d.from.fetch(ctx, get(filePath(id)), "id")
		if err != nil {
			return err
		}
		if size < file.Get("bytes").Count() {
			return errCutResults()
		}
	}
	return nil
}

func (openAI) readResult(line jsonx.Value) Result {
	var result Result
	var failure jsonx.Value
	for key, value := range line.Members() {
		switch key {
		case "custom_id":
			result.ID = value.Text()
		case "response":
			result.Status = value.Get("status_code").Count()
			result.RequestID = value.Get("request_id").Text()
			if body := value.Get("body"); body.Present() {
				result.Body = []byte(body)
			}
		case "error":
			failure = value
		}
	}
	if result.Status/100 == 2 && result.Body != nil {
		result.Outcome = Succeeded
		return result
	}

	if failure.Present() && jsonx.Value(result.Body).Get("error") == nil {
		result.Body = new(jsonx.Writer).Open('{').Key("error").Raw(failure).Close('}').Buf
	}
	switch jsonx.Value(result.Body).Get("error").Get("code").Text() {
	case codeExpired:
		result.Outcome = Expired
	case codeCancelled:
		result.Outcome = Cancelled
	default:
		result.Outcome = Errored
	}
	return result
}

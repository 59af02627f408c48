package providerbatch

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// vendor is all that differs between the batch APIs.
type vendor interface {
	limits() Limits
	// batchesPath is the route that makes and lists batches. Each batch is beneath it.
	batchesPath() string
	// cursorKey names the parameter with the id after which a page of the list begins.
	cursorKey() string
	// keepsTags says whether a batch is listed with its tag.
	keepsTags() bool

	// line wraps the body of a live call to an endpoint.
	line(id, endpoint string, body jsonx.Value) ([]byte, *agx.Error)
	// framing says how lines are joined for sending.
	framing() framing
	// submit makes a batch of lines that were joined so.
	submit(ctx context.Context, to *account, tag string, lines upload) (Batch, *agx.Error)

	// readBatch reads the API's object for a batch.
	readBatch(from *account, doc document) Batch
	// download reads all the results of a final batch, whose object is doc, and sees that none was cut off.
	download(ctx context.Context, d *download, doc document) *agx.Error
	// readResult reads a line of results. The Body may share its memory.
	readResult(line jsonx.Value) Result
}

var vendors = map[API]vendor{OpenAI: openAI{}, Anthropic: anthropic{}}

// framing holds what comes before, between and after the lines of a batch.
type framing struct {
	// contentType is empty for JSON.
	contentType           string
	head, separator, tail string
}

// The codes of the errors for lines that were not answered. They are OpenAI's.
const (
	codeExpired   = "batch_expired"
	codeCancelled = "batch_cancelled"
)

package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// readable returns a response that the SDK can read to the end, or else an error that fails only its request.
func (l *httpLink) readable(ctx context.Context, request jsonx.Value, res *http.Response) (*http.Response, error) {
	if isEventStream(res) {
		res.Body = filterEvents(res.Body, l.strays.note, l.overflowFlag(ctx))
		return res, nil
	}
	wantsAnswer := request.Get("method").Present() && request.Get("id").Present()
	if l.isOlder || !wantsAnswer {
		return res, nil
	}

	body, err := textx.ReadAtMost(nil, res.Body, maxMessage)
	res.Body.Close()
	if errors.Is(err, textx.ErrTooLong) {
		reason := "the server sent an answer of more than " + textx.Size(maxMessage)
		return nil, &httpFailure{status: res.StatusCode, reason: reason}
	}
	if err != nil {
		return nil, &httpFailure{cause: err}
	}
	if !isNegotiation(res, body) {
		answer := messageFromServer(body)
		if answer == nil || !answers(body, request) {
			return nil, l.noAnswer(res, body)
		}
		body = encode(answer)
	}
	res.Header.Set("Content-Type", "application/json")
	res.Body = io.NopCloser(bytes.NewReader(body))
	return res, nil
}

// overflowFlag returns the flag of the call that a request is for, or else the link's.
func (l *httpLink) overflowFlag(ctx context.Context) *atomic.Bool {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		return &d.overflowed
	}
	return &l.overflowed
}

func (l *httpLink) noAnswer(res *http.Response, body jsonx.Value) *httpFailure {
	reason := "HTTP " + res.Status + ", with no answer in the protocol"
	if words := body.Get("error").Get("message").Text(); words != "" {
		reason += ": " + l.quote(words)
	}
	return &httpFailure{status: res.StatusCode, reason: reason}
}

func isEventStream(res *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type")) // a bad parameter does not matter
	return mediaType == eventStream
}

// answers reports whether a message is the response to a request.
func answers(message, request jsonx.Value) bool {
	hasItsID := message.Get("id").Float() == request.Get("id").Float() // the SDK counts from 1
	return hasItsID && !message.Get("method").Present()
}

// reachedTheTool reports whether a response with a bad status is nonetheless a call's own result, or the word that it
// failed inside the server. Some servers choose their status by how the tool fared.
func reachedTheTool(request jsonx.Value, status int, body jsonx.Value) bool {
	if !request.Get("method").Is(methodCall) || !answers(body, request) {
		return false
	}
	if body.Get("result").Present() {
		return true
	}
	failure := body.Get("error")
	if failure.Get("code").Float() != jsonrpc.CodeInternalError {
		return false
	}
	// With any other status, the code adds nothing to what that says.
	lostSession := mentionsSession(failure.Get("message").Text())
	return status == http.StatusBadRequest || (status == http.StatusNotFound && !lostSession)
}

package httpapi

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// writePiece is the most that a client must take within the stall timeout.
const writePiece = 256 << 10

// ReplyJSON sends a value as the whole reply. It fails, having sent nothing, only if the value cannot be encoded.
func ReplyJSON[T any](x *Exchange, status int, value T) error {
	body, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	x.replyEncoded(status, body)
	return nil
}

// replyEncoded sends JSON as the whole reply, on a line of its own.
func (x *Exchange) replyEncoded(status int, body []byte) {
	x.rememberBody(status, body)
	x.Reply(status, "application/json", body, []byte("\n"))
}

// ReplyLargeJSON sends a value while it is being encoded, so that it is not held twice. An error may come after the
// Reply has begun, which then lacks its end.
func ReplyLargeJSON[T any](x *Exchange, value T) error {
	x.W.Header().Set("Content-Type", "application/json")
	x.ReplyEmpty(http.StatusOK)
	out := &replyWriter{exchange: x}
	err := jsonx.MarshalTo(out, value)
	if err != nil && !out.readerLeft {
		return err
	}
	_ = x.write([]byte("\n")) // if the client has gone, there is nobody to tell
	return nil
}

type replyWriter struct {
	exchange   *Exchange
	readerLeft bool
}

func (w *replyWriter) Write(p []byte) (int, error) {
	if err := w.exchange.write(p); err != nil {
		w.readerLeft = true
		return 0, err
	}
	return len(p), nil
}

// ReplyList sends a list as an object's only key, which leaves room for more keys later.
func ReplyList[T any](x *Exchange, key string, list []T) error {
	return ReplyJSON(x, http.StatusOK, map[string][]T{key: list})
}

// Reply sends a whole reply. Its body may be in pieces, which spares joining them.
func (x *Exchange) Reply(status int, contentType string, body ...[]byte) {
	length := 0
	for _, piece := range body {
		length += len(piece)
	}
	x.W.Header().Set("Content-Type", contentType)
	x.W.Header().Set("Content-Length", strconv.Itoa(length))
	x.ReplyEmpty(status)
	for _, piece := range body {
		_ = x.write(piece) // if the client has gone, there is nobody to tell
	}
}

// ReplyEmpty sends the status and the headers.
func (x *Exchange) ReplyEmpty(status int) {
	x.rememberBody(status, nil)
	x.status = status
	x.W.WriteHeader(status)
}

// write sends data in pieces, each with a deadline of its own, so that a slow client is not taken for a stalled one.
func (x *Exchange) write(data []byte) error {
	for piece := range slices.Chunk(data, writePiece) {
		x.setWriteDeadline(time.Now().Add(stallTimeout))
		if _, err := x.W.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

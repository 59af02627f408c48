package server

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// writePiece is the most that a client must take within the stall timeout.
const writePiece = 256 << 10

// replyJSON sends a value as the whole reply. It fails, having sent nothing, only if the value cannot be encoded.
func replyJSON[T any](h *httpRequest, status int, value T) error {
	body, err := jsonx.Marshal(value)
	if err != nil {
		return err
	}
	h.replyEncoded(status, body)
	return nil
}

// replyEncoded sends JSON as the whole reply, on a line of its own.
func (h *httpRequest) replyEncoded(status int, body []byte) {
	h.rememberBody(status, body)
	h.reply(status, "application/json", body, []byte("\n"))
}

// replyLargeJSON sends a value while it is being encoded, so that it is not held twice. An error may come after the
// reply has begun, which then lacks its end.
func replyLargeJSON[T any](h *httpRequest, value T) error {
	h.w.Header().Set("Content-Type", "application/json")
	h.replyEmpty(http.StatusOK)
	out := &replyWriter{request: h}
	err := jsonx.MarshalTo(out, value)
	if err != nil && !out.readerLeft {
		return err
	}
	_ = h.write([]byte("\n")) // if the client has gone, there is nobody to tell
	return nil
}

type replyWriter struct {
	request    *httpRequest
	readerLeft bool
}

func (w *replyWriter) Write(p []byte) (int, error) {
	if err := w.request.write(p); err != nil {
		w.readerLeft = true
		return 0, err
	}
	return len(p), nil
}

// replyList sends a list as an object's only key, which leaves room for more keys later.
func replyList[T any](h *httpRequest, key string, list []T) error {
	return replyJSON(h, http.StatusOK, map[string][]T{key: list})
}

// reply sends a whole reply. Its body may be in pieces, which spares joining them.
func (h *httpRequest) reply(status int, contentType string, body ...[]byte) {
	length := 0
	for _, piece := range body {
		length += len(piece)
	}
	h.w.Header().Set("Content-Type", contentType)
	h.w.Header().Set("Content-Length", strconv.Itoa(length))
	h.replyEmpty(status)
	for _, piece := range body {
		_ = h.write(piece) // if the client has gone, there is nobody to tell
	}
}

// replyEmpty sends the status and the headers.
func (h *httpRequest) replyEmpty(status int) {
	h.rememberBody(status, nil)
	h.status = status
	h.w.WriteHeader(status)
}

// write sends data in pieces, each with a deadline of its own, so that a slow client is not taken for a stalled one.
func (h *httpRequest) write(data []byte) error {
	for piece := range slices.Chunk(data, writePiece) {
		h.setWriteDeadline(time.Now().Add(stallTimeout))
		if _, err := h.w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

package mcp

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The SDK makes two kinds of GET: one resumes the stream of a call, and the other listens for what the server has to
// say between calls. If either fails, the SDK ends the session with all its calls. So here neither ever fails: it gets
// a stream, which may have nothing in it.

const (
	lastEventID = "Last-Event-ID"
	eventStream = "text/event-stream"

	// listenWait is how long the handshake waits for the server to accept a listener.
	// Some send nothing, not even their headers, until they have something to say.
	listenWait = 500 * time.Millisecond
	// A stream that the server ends is opened again, after a wait that grows from the first of these to the second.
	minListenPause = time.Second
	maxListenPause = 30 * time.Second
)

// resume asks for the rest of a call's stream, which does not run the tool again. If the server cannot give it, the
// stream is empty, and so that call alone ends with no answer.
func (l *httpLink) resume(req *http.Request) *http.Response {
	overflowed := l.overflowFlag(req.Context())
	if overflowed.Load() { // the same event would come again
		return streamResponse(http.NoBody, http.NoBody)
	}
	for retries := 0; ; retries++ {
		res, failure := l.attempt(req, newDelivery(), true)
		if failure == nil && !isEventStream(res) {
			res.Body.Close()
			return streamResponse(http.NoBody, http.NoBody)
		}
		if failure == nil {
			// The SDK gives up on a stream that has no id in it, as one does when the result is not ready yet.
			sameID := strings.NewReader("id: " + req.Header.Get(lastEventID) + "\n\n")
			return streamResponse(io.MultiReader(sameID, filterEvents(res.Body, l.strays.note, overflowed)), res.Body)
		}

		if failure.isFinal() || retries == maxRetries {
			return streamResponse(http.NoBody, http.NoBody)
		}
		if !pause(req.Context(), max(failure.retryAfter, firstBackoff<<retries)) {
			return streamResponse(http.NoBody, http.NoBody)
		}
	}
}

// listen returns a stream that lasts as long as the session, with whatever messages the server sends between calls.
func (l *httpLink) listen(req *http.Request) *http.Response {
	reader, writer := io.Pipe()
	context.AfterFunc(req.Context(), func() { writer.CloseWithError(req.Context().Err()) })

	answered := make(chan struct{})
	go l.keepListening(req, writer, sync.OnceFunc(func() { close(answered) }))
	select {
	case <-answered:
	case <-time.After(listenWait):
	}
	return streamResponse(reader, reader)
}

// keepListening returns when the session ends, or when the server turns out to have no such stream.
func (l *httpLink) keepListening(req *http.Request, messages io.Writer, markAnswered func()) {
	for wait := minListenPause; ; wait = min(2*wait, maxListenPause) {
		res, failure := l.attempt(req, newDelivery(), false)
		markAnswered()
		switch {
		case failure == nil && isEventStream(res):
			events := filterEvents(res.Body, l.strays.note, new(atomic.Bool)) // no request waits on this stream
			_, _ = io.Copy(messages, events)                                  // however it ends, it is opened again
			res.Body.Close()
		case failure == nil:
			res.Body.Close()
			return
		case failure.isFinal():
			return
		}
		if !pause(req.Context(), wait) {
			return
		}
	}
}

func streamResponse(events io.Reader, closer io.Closer) *http.Response {
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {eventStream}},
		Body: struct {
			io.Reader
			io.Closer
		}{events, closer},
	}
}

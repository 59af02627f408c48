package sim

import (
	"cmp"
	"net/http"
	"strings"
)

// Break is a way to interrupt a reply.
type Break string

// The breaks, which package agxtest describes more fully.
const (
	BreakError   Break = "error"   // an error event inside a stream
	BreakEOF     Break = "eof"     // a body that ends early but cleanly
	BreakReset   Break = "reset"   // a dropped connection
	BreakStall   Break = "stall"   // the start of a reply, and then nothing
	BreakSilence Break = "silence" // not even a status
)

// Fault is a failure for one request. The zero value lets the request through.
type Fault struct {
	Status  int         // of the error; with BreakError in a stream it only chooses the error's kind
	Code    string      // replaces the code that follows from Status
	Message string      // replaces the message that follows from Status
	Header  http.Header // added to the response
	Body    string      // replaces the error's body, or the error event's data
	Break   Break       // interrupts a reply that would have succeeded
	After   int         // the number of events, or of a batch's results, before the break
	On      string      // the end of the path of the request that it waits for, perhaps after a method and a space
}

func (f Fault) isFor(method, path string) bool {
	return strings.HasSuffix(path, strings.TrimPrefix(f.On, method+" "))
}

// replacesReply reports whether the fault is the whole answer, so that the request need not be read.
func (f Fault) replacesReply() bool {
	return f.Break == "" && (f.Status != 0 || f.Body != "")
}

// apiError returns the fault as an error. With no status, it is the one that the API most often gives in a stream.
func (f Fault) apiError(protocol api) *apiError {
	usual := http.StatusInternalServerError
	if protocol == apiMessages || protocol == apiVertexClaude {
		usual = statusOverloaded
	}
	status := cmp.Or(f.Status, usual)
	message := cmp.Or(f.Message, http.StatusText(status), "Overloaded")
	return &apiError{status: status, code: f.Code, message: message}
}

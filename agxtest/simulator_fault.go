package agxtest

import (
	"net/http"

	"github.com/agx-framework/agx/internal/sim"
)

// Fault makes one request to a [Simulator] fail. The zero value lets a request
// through, which is how to aim at a later one.
type Fault struct {
	// Status answers with this HTTP status and the API's own error body. With
	// [BreakError] it only chooses the kind of error.
	Status int

	// Code is OpenAI's error code, such as "insufficient_quota". For Anthropic
	// it is the error's type if it ends in "_error", and else its error_code.
	// For Google it is the status if it is one, such as "UNAVAILABLE", and else
	// the reason, such as "API_KEY_INVALID". For Bedrock it is the exception,
	// such as "ThrottlingException".
	// The default follows from Status.
	Code string

	// Message is the error's message. The default follows from Status.
	Message string

	// Header is added to the response, for Retry-After and the like.
	Header http.Header

	// Body replaces the error body, or the data of the error event. Without a
	// Status or a Break it is sent with status 200.
	Body string

	// Break interrupts a reply that would have succeeded. The default is not to.
	Break Break

	// After is the number of stream events sent before the break. If the
	// stream has no more than that, it breaks just before its closing event.
	// A reply that is not streamed breaks half-way through its body. A
	// download of a batch's results does too, unless After is set, and then it
	// breaks after so many lines, but before the last.
	After int

	// On makes the fault wait for a request whose path ends so, and lets all
	// others pass it. A method may come first, as in "POST /batches".
	On string
}

// Break is a way to interrupt a reply.
type Break string

const (
	// BreakError ends a stream with an error event, inside its status 200. A
	// request that is not streamed gets the error with its status instead.
	BreakError Break = "error"

	// BreakEOF ends the body early but cleanly.
	BreakEOF Break = "eof"

	// BreakReset drops the connection.
	BreakReset Break = "reset"

	// BreakStall stops sending until the client leaves.
	BreakStall Break = "stall"

	// BreakSilence sends nothing, not even a status, until the client leaves.
	BreakSilence Break = "silence"
)

// Inject queues faults behind any that are still waiting. Each is used by one
// later request, in order, and a retry counts as a request. It may be called
// while the simulator is serving.
func (s *Simulator) Inject(faults ...Fault) {
	queue := make([]sim.Fault, len(faults))
	for i, f := range faults {
		queue[i] = f.inSimulator()
	}
	s.server.Inject(queue...)
}

func (f Fault) inSimulator() sim.Fault {
	return sim.Fault{
		Status:  f.Status,
		Code:    f.Code,
		Message: f.Message,
		Header:  f.Header.Clone(),
		Body:    f.Body,
		Break:   sim.Break(f.Break),
		After:   f.After,
		On:      f.On,
	}
}

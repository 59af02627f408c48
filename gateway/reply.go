package gateway

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/transcriptions"
	"github.com/agx-framework/agx/internal/replycache"
)

const jsonType = "application/json"

// Events that have arrived together are gathered for one write, up to maxBurst bytes. Middleware may be slow to pass
// the rest on, or drop the pause that follows them, so none waits for longer than longestHold.
const (
	maxBurst    = 8 << 10
	longestHold = 50 * time.Millisecond
)

// reply sends a client what a codec's writer makes of a request's events and its outcome.
//
// A stream begins with the first content, or the first keep-alive, and no sooner. Until then a failure still gets its
// own status, which is what makes a client compact its history or stop retrying.
type reply struct {
	x  *httpapi.Exchange
	in *inbound.Request
	// stream is nil for a reply that goes whole.
	stream *httpapi.Stream
	// cached tells a stream that begins whether it comes from the reply cache.
	cached *replycache.Trail

	// mu guards the rest, since keep-alives and held events are sent from timers.
	mu       sync.Mutex
	out      inbound.Output
	writer   inbound.Writer
	sequence *inbound.Sequence
	// warnings holds the gateway's own.
	warnings     []agx.Warning
	begun, ended bool
	// inBurst says that more of the provider's events have arrived already, and that a pause will follow them.
	inBurst bool
	// holdTimer runs while isHolding says that events wait for the rest of their burst. It is nil until any do.
	holdTimer *time.Timer
	isHolding bool
	// isImperfect says that the reply was taken out of an error, so that its events may lack some of it.
	isImperfect bool
}

// newReply sends nothing yet. The caller must close the reply before it returns.
func newReply(
	x *httpapi.Exchange, in *inbound.Request, newWriter newWriter, cached *replycache.Trail, warnings []agx.Warning,
) *reply {
	r := &reply{x: x, in: in, cached: cached, out: inbound.Output{Streams: in.Read.Stream}, warnings: warnings}
	r.writer = newWriter(in, &r.out)
	r.sequence = inbound.NewSequence(in.API, r.writer)
	if in.Read.Stream {
		r.mu.Lock() // the timer may fire before the stream is stored
		defer r.mu.Unlock()
		r.stream = x.OpenStream(httpapi.StreamOptions{Heartbeat: r.keepAlive})
	}
	return r
}

func (r *reply) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	r.stopHolding()
	if r.stream != nil {
		r.stream.Close()
	}
}

func (r *reply) keepAlive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.writer.KeepAlive()
		r.send()
	}
}

// add takes any event of a stream but the last, and reports whether the client is still there.
func (r *reply) add(ev *agx.Event) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ev.Name == agx.StreamUsage && ev.Response != nil {
		r.out.Usage = ev.Response.Usage
	}
	r.sequence.Add(ev)

	if ev.Name == protocol.WireEvent || ev.Name == protocol.PauseEvent {
		r.inBurst = ev.Name == protocol.WireEvent
	}
	if r.inBurst && r.begun && len(r.out.Buf) < maxBurst {
		r.hold()
		return true
	}
	return r.send()
}

// hold sees to it that what the writer has made is sent soon, if no later event does. The caller holds the mutex.
func (r *reply) hold() {
	if r.isHolding || len(r.out.Buf) == 0 {
		return
	}
	r.isHolding = true
	if r.holdTimer == nil {
		r.holdTimer = r.stream.AfterFunc(longestHold, "sending held events", r.sendHeld)
	} else {
		r.holdTimer.Reset(longestHold)
	}
}

func (r *reply) sendHeld() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isHolding {
		r.send()
	}
}

func (r *reply) stopHolding() {
	if r.isHolding {
		r.isHolding = false
		r.holdTimer.Stop()
	}
}

// send writes what the writer has made since the last time. The caller holds the mutex.
func (r *reply) send() bool {
	r.stopHolding()
	text := r.out.Take()
	if len(text) == 0 {
		return true
	}
	if !r.begun {
		r.begun = true
		r.describe(nil)
	}
	return r.stream.Write(text)
}

// describe sets the headers that say who answered, and what was changed. The response is nil while it is to come.
func (r *reply) describe(res *agx.Response) {
	if res == nil {
		progress := r.in.Progress()
		res = &agx.Response{Warnings: progress.Warnings, ReplyCacheHit: r.cached.Last().IsHit}
		res.Object.Provider = progress.Provider
		res.Object.Model = progress.Model
	}
	described := *res
	described.Warnings = slices.Concat(r.warnings, res.Warnings)
	describeAnswer(r.x.W.Header(), r.in, &described)
}

// finish ends the reply with a response or an error. It returns the error, if that can still have its own status.
func (r *reply) finish(res *agx.Response, err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true

	if err != nil {
		return r.fail(inClientsTerms(err, r.in))
	}

	for _, wire := range r.in.Progress().Wire {
		r.writer.Observe(wire)
	}
	if r.stream == nil || r.isImperfect {
		r.sequence.AddRest(res)
	}
	r.sequence.Flush()
	r.writer.End(res)
	if !r.begun {
		r.begun = true
		r.describe(res)
	}
	if r.stream != nil {
		r.send()
	} else {
		r.x.Reply(http.StatusOK, r.contentType(), r.out.Buf)
	}
	return nil
}

func (r *reply) contentType() string {
	if transcriptions.IsPlainText(&r.in.Read) {
		return "text/plain; charset=utf-8"
	}
	return jsonType
}

func (r *reply) fail(err error) error {
	if !r.begun {
		return err
	}
	e := r.x.ForClient(err)
	r.x.NoteFailure(e)
	r.writer.Fail(failureOf(e, speaksMessages(r.x.R)))
	r.send()
	return nil
}

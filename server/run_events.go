package server

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
)

// followRun streams a run's events until the run ends, which may be days away if it waits for a person.
//
// The stream may end sooner, because the server drains, the key is revoked or the store fails. No event says so, and
// none needs to: the reader reconnects, to any server, with the id of the last event that it got, and either goes on
// from there or gets an ordinary error.
func (s *Server) followRun(x *httpapi.Exchange) error {
	after, err := lastEventID(x.R)
	if err != nil {
		return err
	}
	if err := x.HoldJournal(pathID(x)); err != nil {
		return err
	}
	run, err := x.Runner().Get(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}
	if run.Status.Ended() && after >= run.Sequence {
		x.ReplyEmpty(http.StatusNoContent) // this tells an EventSource not to reconnect
		return nil
	}

	ctx, cancel := x.UntilDrain()
	defer cancel()

	endIfRevoked := func() {
		if !x.KeyStillValid(ctx) {
			cancel()
		}
	}
	out := x.OpenStream(httpapi.StreamOptions{BeforeHeartbeat: endIfRevoked})
	defer out.Close()

	// The first event may be long in coming, so a comment takes the status to the reader.
	reading := out.SendComment()
	if !reading || x.R.Method == http.MethodHead {
		return nil
	}

	err = sendRunEvents(ctx, x, out, after, run.Sequence)
	if err != nil && ctx.Err() == nil {
		x.Front.Logger.WarnContext(ctx, "ending a run's stream early", "run", pathID(x), "error", err)
	}
	return nil
}

// lastEventID returns the id after which a reader wants to begin. The header outranks the parameter, since an
// EventSource that reconnects sends it with the URL that it began with.
func lastEventID(r *http.Request) (int, error) {
	text := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0")
	id, err := strconv.Atoi(text)
	if err != nil || id < 0 {
		return 0, errs.Invalid("Last-Event-ID", "expected the number of an event")
	}
	return id, nil
}

// sendRunEvents returns nil when the run has ended or the reader has left. Once the reader has the events up to last,
// which were stored when it came, it holds no memory, however long it waits for more.
func sendRunEvents(ctx context.Context, x *httpapi.Exchange, out *httpapi.Stream, after, last int) error {
	if after >= last {
		x.ReleaseMemory()
	}
	for ev, err := range x.Runner().Events(ctx, pathID(x), after) {
		if err != nil {
			return err
		}
		reading, err := sendRunEvent(x, out, ev)
		if err != nil || !reading {
			return err
		}
		if ev.Sequence >= last {
			x.ReleaseMemory()
		}
	}
	return nil
}

// sendRunEvent sends as much of an event as the caller may see, and reports whether the reader is still there.
func sendRunEvent(x *httpapi.Exchange, out *httpapi.Stream, ev agent.Event) (reading bool, err error) {
	if isEndUser(x) && !isForEndUser(ev) {
		return true, nil
	}
	hideInEvent(x, &ev)
	data, err := ev.MarshalJSON()
	if err != nil {
		return false, err
	}

	if ev.Live {
		return out.Send(httpapi.NoID, data), nil // it is not stored, and so cannot be replayed
	}
	return out.Send(ev.Sequence, data), nil
}

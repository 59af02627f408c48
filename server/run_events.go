package server

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
)

// followRun streams a run's events until the run ends, which may be days away if it waits for a person.
//
// The stream may end sooner, because the server drains, the key is revoked or the store fails. No event says so, and
// none needs to: the reader reconnects, to any server, with the id of the last event that it got, and either goes on
// from there or gets an ordinary error.
func (s *Server) followRun(h *httpRequest) error {
	after, err := lastEventID(h.r)
	if err != nil {
		return err
	}
	if err := h.holdJournal(h.id()); err != nil {
		return err
	}
	run, err := h.runner().Get(h.ctx, h.id())
	if err != nil {
		return h.fromStore(err)
	}
	if run.Status.Ended() && after >= run.Sequence {
		h.replyEmpty(http.StatusNoContent) // this tells an EventSource not to reconnect
		return nil
	}

	ctx, cancel := h.untilDrain()
	defer cancel()

	out := h.openStream(func() {
		if !h.keyStillValid(ctx) {
			cancel()
		}
	})
	defer out.close()

	// The first event may be long in coming, so a comment takes the status to the reader.
	reading := out.sendComment()
	if !reading || h.r.Method == http.MethodHead {
		return nil
	}

	err = h.sendRunEvents(ctx, out, after, run.Sequence)
	if err != nil && ctx.Err() == nil {
		s.opts.Logger.WarnContext(ctx, "ending a run's stream early", "run", h.id(), "error", err)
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

// keyStillValid looks the caller's key up again. One that cannot be read counts as revoked.
func (h *httpRequest) keyStillValid(ctx context.Context) bool {
	if h.key.ID == "" {
		return true // the caller was let in with no API key
	}
	key, err := access.Find(ctx, h.server.db, h.key.ID)
	return err == nil && key != nil && !key.HasExpired()
}

// sendRunEvents returns nil when the run has ended or the reader has left. Once the reader has the events up to last,
// which were stored when it came, it holds no memory, however long it waits for more.
func (h *httpRequest) sendRunEvents(ctx context.Context, out *stream, after, last int) error {
	if after >= last {
		h.memory.release()
	}
	for ev, err := range h.runner().Events(ctx, h.id(), after) {
		if err != nil {
			return err
		}
		reading, err := h.sendRunEvent(out, ev)
		if err != nil || !reading {
			return err
		}
		if ev.Sequence >= last {
			h.memory.release()
		}
	}
	return nil
}

// sendRunEvent sends as much of an event as the caller may see, and reports whether the reader is still there.
func (h *httpRequest) sendRunEvent(out *stream, ev agent.Event) (reading bool, err error) {
	if h.isEndUser() && !isForEndUser(ev) {
		return true, nil
	}
	h.hideInEvent(&ev)
	data, err := ev.MarshalJSON()
	if err != nil {
		return false, err
	}

	if ev.Live {
		return out.send(noID, data), nil // it is not stored, and so cannot be replayed
	}
	return out.send(ev.Sequence, data), nil
}

package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A browser opens only six connections to a server, so all the viewer's tabs share one stream. It has the events of the
// runs that they show, and a pulse, which says that the server is there and whether lists should be read again.

const (
	pulseEvery = time.Second
	// maxFollowed bounds the runs of one stream, each of which takes a goroutine and a query a second.
	maxFollowed = 64
)

// serveLive streams until the reader leaves. If the server drains, the key is revoked or the store fails, the stream
// ends, and the reader learns why when it connects again.
func (s *Server) serveLive(h *httpRequest) error {
	var body struct {
		// Follow has, for each run's id, the number of the last event that the reader has.
		Follow map[string]int `json:"follow"`
	}
	if err := decodeBody(h, &body); err != nil {
		return err
	}
	if len(body.Follow) > maxFollowed {
		return errs.Invalid("follow", "expected at most %d runs", maxFollowed)
	}
	if s.isDraining() {
		return shuttingDown()
	}
	if err := h.keepFollowable(body.Follow); err != nil {
		return err
	}

	out := h.openStream(nil)
	defer out.close()
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, cancel := h.untilDrain()
	defer cancel()

	for id, after := range body.Follow {
		followers.Go(func() {
			if err := h.relayRun(ctx, out, id, after); err != nil {
				cancel() // the reader would otherwise wait for events that never come
			}
		})
	}

	err := h.sendPulses(ctx, out)
	if err == nil || ctx.Err() != nil {
		return nil
	}
	withdrawn := out.withdraw()
	if withdrawn {
		return h.fromStore(err)
	}
	h.logError("ending the viewer's stream early", err)
	return nil
}

// keepFollowable drops the runs that are gone or not the caller's. One tab's must not cost the others their stream.
func (h *httpRequest) keepFollowable(follow map[string]int) error {
	err := h.server.db.Read(h.ctx, func(tx *storage.Tx) error {
		for id := range follow {
			run, err := tx.Run(h.scope(), id)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if run == nil || !h.key.MayUse(run.Team) {
				delete(follow, id)
			}
		}
		return nil
	})
	if err != nil {
		return h.fromStore(err)
	}
	return nil
}

// relayRun returns nil when the run has ended or been deleted, or the reader has left.
func (h *httpRequest) relayRun(ctx context.Context, out *stream, id string, after int) (err error) {
	defer recoverInto(&err)

	for ev, err := range h.runner().Events(ctx, id, after) {
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		reading, err := h.sendRunEvent(out, ev)
		if err != nil || !reading {
			return err
		}
	}
	return nil
}

// sendPulses returns nil when the reader has left, or may no longer read.
func (h *httpRequest) sendPulses(ctx context.Context, out *stream) error {
	watch := storeWatch{request: h}
	ticks := time.Tick(pulseEvery)
	for h.isStillAdmitted(ctx) {
		next, err := watch.pulse(ctx)
		if err != nil {
			return err
		}
		data, _ := jsonx.Marshal(next) // it cannot fail
		reading := out.send(noID, data)
		if !reading {
			return nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// isStillAdmitted also notices the store's first key, after which the local user needs one too.
func (h *httpRequest) isStillAdmitted(ctx context.Context) bool {
	if h.key != localUser {
		return h.keyStillValid(ctx)
	}
	required, err := h.keysRequired()
	return err == nil && !required
}

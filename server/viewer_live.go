package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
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
func (s *Server) serveLive(x *httpapi.Exchange) error {
	var body struct {
		// Follow has, for each run's id, the number of the last event that the reader has.
		Follow map[string]int `json:"follow"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	if len(body.Follow) > maxFollowed {
		return errs.Invalid("follow", "expected at most %d runs", maxFollowed)
	}
	if x.Front.IsDraining() {
		return httpapi.ShuttingDown()
	}
	if err := keepFollowable(x, body.Follow); err != nil {
		return err
	}

	out := x.OpenStream(httpapi.StreamOptions{})
	defer out.Close()
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, cancel := x.UntilDrain()
	defer cancel()

	for id, after := range body.Follow {
		followers.Go(func() {
			if err := relayRun(ctx, x, out, id, after); err != nil {
				cancel() // the reader would otherwise wait for events that never come
			}
		})
	}

	err := sendPulses(ctx, x, out)
	if err == nil || ctx.Err() != nil {
		return nil
	}
	withdrawn := out.Withdraw()
	if withdrawn {
		return x.FromStore(err)
	}
	x.LogError("ending the viewer's stream early", err)
	return nil
}

// keepFollowable drops the runs that are gone or not the caller's. One tab's must not cost the others their stream.
func keepFollowable(x *httpapi.Exchange, follow map[string]int) error {
	err := x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) error {
		for id := range follow {
			run, err := tx.Run(x.Scope(), id)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if run == nil || !x.Key.MayUse(run.Team) {
				delete(follow, id)
			}
		}
		return nil
	})
	if err != nil {
		return x.FromStore(err)
	}
	return nil
}

// relayRun returns nil when the run has ended or been deleted, or the reader has left.
func relayRun(ctx context.Context, x *httpapi.Exchange, out *httpapi.Stream, id string, after int) (err error) {
	defer httpapi.RecoverInto(&err)

	for ev, err := range x.Runner().Events(ctx, id, after) {
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		reading, err := sendRunEvent(x, out, ev)
		if err != nil || !reading {
			return err
		}
	}
	return nil
}

// sendPulses returns nil when the reader has left, or may no longer read.
func sendPulses(ctx context.Context, x *httpapi.Exchange, out *httpapi.Stream) error {
	watch := storeWatch{exchange: x}
	ticks := time.Tick(pulseEvery)
	for x.IsStillAdmitted(ctx) {
		next, err := watch.pulse(ctx)
		if err != nil {
			return err
		}
		data, _ := jsonx.Marshal(next) // it cannot fail
		reading := out.Send(httpapi.NoID, data)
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

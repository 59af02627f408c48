package durable

import (
	"context"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

const (
	// beatsPerLease is how often a lease is renewed within its duration, so that a few renewals can fail.
	beatsPerLease = 5
	// maxConfirmations is how many renewals must do, if a lease is so short that each takes most of it.
	maxConfirmations = 3
	// retryPause separates the attempts to renew during an outage.
	retryPause = 250 * time.Millisecond
	// lookEvery is how soon a holder notices what another process has appended to a SQLite file, which tells nobody.
	lookEvery = 200 * time.Millisecond
)

// Beat is what a renewal found.
type Beat struct {
	lost   bool
	length int
}

// IsStale reports whether a beat shows that the lease is lost, or that others
// have appended. The holder then commits, even if it has nothing to, and so learns which.
func (l *Lease[E]) IsStale(beat Beat) bool { return beat.lost || beat.length > l.seen }

// KeepAlive renews the lease on a goroutine of its own, until stop is called. It also renews at once when someone
// appends without the lease. The channel holds the latest beat.
//
// When the lease turns out to be lost it calls onLost, on that goroutine and perhaps more than once,
// since the holder may be busy with something that ought to be interrupted.
func (l *Lease[E]) KeepAlive(onLost func()) (beats <-chan Beat, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	notifications, unsubscribe := l.terms.DB.Subscribe(holderTopic(l.runID), 1)
	latest := make(chan Beat, 1)
	stopped := make(chan struct{})

	go func() {
		defer close(stopped)
		ticks := time.Tick(l.terms.Duration / beatsPerLease)
		var retry, looks <-chan time.Time
		if !l.terms.DB.IsServer() {
			looks = time.Tick(lookEvery)
		}
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			case <-notifications:
			case <-retry:
			case <-looks:
				if beat, err := l.look(ctx); err == nil && !beat.lost {
					replace(latest, beat)
					continue
				}
			}
			beat, err := l.renew(ctx)
			if err != nil {
				retry = time.After(retryPause)
				continue
			}
			if beat.lost {
				onLost()
			}
			replace(latest, beat)
		}
	}()
	return latest, func() {
		cancel()
		unsubscribe()
		<-stopped
	}
}

// replace never waits, since the heartbeat is the channel's only sender.
func replace(latest chan Beat, beat Beat) {
	select {
	case <-latest: // an unread beat is out of date
	default:
	}
	latest <- beat
}

// look is a beat that only reads.
func (l *Lease[E]) look(ctx context.Context) (beat Beat, err error) {
	err = l.terms.DB.Read(ctx, func(tx *storage.Tx) error {
		row, err := tx.Run(storage.Scope{}, l.runID)
		if err == nil {
			beat = Beat{lost: row.Epoch != l.epoch, length: row.Length}
		}
		return err
	})
	return beat, err
}

func (l *Lease[E]) renew(ctx context.Context) (Beat, error) {
	// A connection that has died must not cost the lease, so there is time left to try another.
	ctx, cancel := context.WithTimeout(ctx, max(l.terms.Duration/2, time.Second))
	defer cancel()
	heldUntil := time.Now().Add(l.terms.Duration) // from before the write, since the process may freeze during it
	var beat Beat
	err := l.terms.DB.Write(ctx, func(tx *storage.Tx) error {
		length, renewed := tx.RenewLease(l.runID, l.epoch, l.terms.Duration)
		beat = Beat{lost: !renewed, length: length}
		return nil
	})
	switch {
	case err != nil:
	case beat.lost:
		l.heldUntil.Store(nil)
	default:
		l.heldUntil.Store(&heldUntil)
	}
	return beat, err
}

// Confirm reports whether the lease is known to hold, and will for a while yet. It is for the last moment before an
// action, since any time may have passed since the commit that allowed it. In doubt it renews the lease, and it keeps
// trying a database that fails until ctx ends.
func (l *Lease[E]) Confirm(ctx context.Context) bool {
	for renewals := 0; ; {
		if l.heldUntil.Load() == nil {
			return false
		}
		if l.IsKnownToHold() || renewals == maxConfirmations {
			return true
		}

		_, err := l.renew(ctx)
		if ctx.Err() != nil || (err != nil && !l.terms.DB.IsOutage(err)) {
			return false
		}
		if err != nil {
			time.Sleep(retryPause)
		} else {
			renewals++
		}
	}
}

// IsKnownToHold is [Lease.Confirm] that goes by the last renewal alone.
func (l *Lease[E]) IsKnownToHold() bool {
	heldUntil := l.heldUntil.Load()
	if heldUntil == nil {
		return false
	}
	// The monotonic clock stands still while a machine is suspended, and the wall clock can be put back.
	left := min(time.Until(*heldUntil), time.Until(heldUntil.Round(0)))
	return left > l.terms.Duration/beatsPerLease
}

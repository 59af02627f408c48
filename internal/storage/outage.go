package storage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// An outage is a failure of the database that may pass by itself, such as a restart or a full disk. What has been paid
// for must outlast one. Its writer first waits, with WritePatiently, and then leaves the write to WriteLater.

const (
	// outagePause separates two attempts at a write, and attemptTimeout bounds one.
	outagePause    = 250 * time.Millisecond
	attemptTimeout = 45 * time.Second
	// probeEvery bounds how often CheckWritable writes, and is how long it remembers that another write failed.
	probeEvery = 2 * time.Second
	// recovery is time enough after an outage for each live process to renew its leases.
	recovery = 2 * time.Second
)

// IsOutage reports whether a transaction failed for a reason that may pass.
func (db *DB) IsOutage(err error) bool {
	return err != nil && (errors.Is(err, context.DeadlineExceeded) || db.driver.IsOutage(err))
}

// health is what a DB remembers of its writes.
type health struct {
	mu sync.Mutex
	// failingSince is when the present outage began, or zero if the last write succeeded.
	failingSince time.Time
	// lastFailure is the latest error of an outage, and failedAt its time.
	lastFailure error
	failedAt    time.Time
	probedAt    time.Time
	// recoveredAt is when the last outage ended.
	recoveredAt time.Time
}

// noteWrite takes the outcome of a write. One that its caller gave up on says nothing of the database.
func (db *DB) noteWrite(ctx context.Context, err error) {
	h := &db.health
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case err == nil && !h.failingSince.IsZero():
		h.failingSince = time.Time{}
		h.recoveredAt = time.Now()
	case ctx.Err() == nil && db.IsOutage(err):
		h.lastFailure = err
		h.failedAt = time.Now()
		if h.failingSince.IsZero() {
			h.failingSince = h.failedAt
		}
	}
}

// isRecovering reports whether an outage is going on, or has only just ended.
func (db *DB) isRecovering() bool {
	h := &db.health
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.failingSince.IsZero() || time.Since(h.recoveredAt) < recovery
}

// OutageLasted returns for how long writes have been failing, or 0.
func (db *DB) OutageLasted() time.Duration {
	db.health.mu.Lock()
	defer db.health.mu.Unlock()
	if db.health.failingSince.IsZero() {
		return 0
	}
	return time.Since(db.health.failingSince)
}

// WritePatiently is [DB.Write] for what has already happened, and so goes on when ctx ends. During an outage it tries
// again until that has lasted for as long as patience returns. So in a long one, only the first writers are held up.
//
// An attempt that failed may have been committed even so, and work must allow for that.
func (db *DB) WritePatiently(ctx context.Context, patience func() time.Duration, work func(*Tx) error) error {
	return db.patiently(ctx, patience, func(ctx context.Context) error { return db.Write(ctx, work) })
}

// WritePatientlyUnflushed is to [DB.WritePatiently] as [DB.WriteUnflushed] is to [DB.Write].
func (db *DB) WritePatientlyUnflushed(ctx context.Context, patience func() time.Duration, work func(*Tx) error) error {
	if db.postgres {
		return db.WritePatiently(ctx, patience, work)
	}
	return db.patiently(ctx, patience, func(ctx context.Context) error { return db.WriteUnflushed(ctx, work) })
}

func (db *DB) patiently(ctx context.Context, patience func() time.Duration, write func(context.Context) error) error {
	began := time.Now()
	for {
		err := attemptWrite(context.WithoutCancel(ctx), write)
		lasted := max(db.OutageLasted(), time.Since(began))
		if !db.IsOutage(err) || lasted >= patience() {
			return err
		}
		time.Sleep(outagePause)
	}
}

func (db *DB) writeOnce(ctx context.Context, work func(*Tx) error) error {
	return attemptWrite(ctx, func(ctx context.Context) error { return db.Write(ctx, work) })
}

func attemptWrite(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return write(ctx)
}

// CheckWritable returns nil if the store can record: nothing is waiting to be written, and writes succeed.
func (db *DB) CheckWritable(ctx context.Context) error {
	if err := db.CheckCaughtUp(); err != nil {
		return err
	}

	h := &db.health
	h.mu.Lock()
	failure := h.lastFailure
	failedAt := h.failedAt
	probedAt := h.probedAt
	h.mu.Unlock()
	if time.Since(failedAt) < probeEvery { // a small write may fit on a disk that has no room for a real one
		return fmt.Errorf("a write has just failed: %w", failure)
	}
	if time.Since(probedAt) < probeEvery {
		return nil
	}

	return db.Write(ctx, func(tx *Tx) error {
		tx.touchProbe()
		tx.onCommit(func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.probedAt = time.Now()
		})
		return nil
	})
}

func (tx *Tx) touchProbe() { tx.exec("UPDATE agx_probe SET written_at = $1", Now()) }

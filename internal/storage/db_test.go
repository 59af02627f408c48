package storage

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

func TestTransientFailureIsTriedAFewTimes(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		tries := 0
		err := db.Write(t.Context(), func(*Tx) error {
			tries++
			return errStale
		})
		check.ErrorIs(t, err, ErrConflict)
		check.Equal(t, "tries", tries, maxTries)
	})
}

func TestPauseBetweenTriesEndsWithItsContext(t *testing.T) {
	withNotes(t, func(t *testing.T, db *DB) {
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		done := make(chan error)
		go func() { done <- db.Read(ctx, func(*Tx) error { return errStale }) }()
		synctest.Wait()

		cancel()
		check.ErrorIs(t, <-done, context.Canceled)
		check.Equal(t, "the bubble's clock moved by", time.Since(start), 0)
	})
}

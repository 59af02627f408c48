package storage

import (
	"context"
	"time"
)

// Now returns this machine's time as times are stored, in microseconds since 1970. Leases use [Tx.Clock] instead.
func Now() int64 { return time.Now().UnixMicro() }

// Time returns a stored time, in UTC.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// sleep pauses, and returns the context's error as soon as it has one.
func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err()
}

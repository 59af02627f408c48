package batch

import (
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/providerbatch"
)

func init() { firstPollInterval = time.Millisecond }

// SetLimits gives every provider's batches other limits, until the test ends.
func SetLimits(t *testing.T, limits providerbatch.Limits) {
	limitsOf = func(providerbatch.Group) providerbatch.Limits { return limits }
	t.Cleanup(func() { limitsOf = providerbatch.Group.Limits })
}

// SetPollInterval changes the first one, until the test ends.
func SetPollInterval(t *testing.T, interval time.Duration) {
	before := firstPollInterval
	firstPollInterval = interval
	t.Cleanup(func() { firstPollInterval = before })
}

// SetMaxStreak changes how many failures in a row stop a pass, until the test ends.
func SetMaxStreak(t *testing.T, lines int) {
	before := batchrun.MaxStreak
	batchrun.MaxStreak = lines
	t.Cleanup(func() { batchrun.MaxStreak = before })
}

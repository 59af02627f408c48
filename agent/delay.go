package agent

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/storage"
)

// A managed run does not fail for a cause that may pass. It goes back to the queue for later, and holds no worker
// meanwhile. Each wait is about half as long as the failure has lasted, so a run goes on soon after a short outage, and
// does not pester the provider during a long one.

const (
	shortestDelay = time.Second
	longestDelay  = 2 * time.Minute
)

// failedForNow is failedIn for a fault of the setup that may pass.
func failedForNow(detail string) *entry {
	ending := failedIn(ReasonSetup, detail)
	ending.mayPass = true
	return ending
}

// mayPass reports whether a request that failed could succeed later, or on another worker. The error is only the last
// model's, so an earlier one that was merely down counts too.
func mayPass(err *agx.Error, attempts []Attempt) bool {
	if err.Code == playback.CodeMiss {
		return false
	}
	switch err.Kind {
	case agx.KindStore, agx.KindMissingKey:
		return true
	case agx.KindRefused, agx.KindBadOutput:
		return false
	}
	wasDown := func(a Attempt) bool { return a.Error != nil && a.Error.Retryable }
	return err.Retryable || slices.ContainsFunc(attempts, wasDown)
}

// delayOr returns the entry that delays a managed run in place of an ending. It returns a copy of the ending if its
// cause will not pass, or has not done so within the limit.
func (s *state) delayOr(ending *entry, limit time.Duration) *entry {
	next := *ending
	if !ending.mayPass {
		return &next
	}
	now := storage.Time(storage.Now())
	var lasted time.Duration
	if !s.failingSince.IsZero() {
		lasted = max(now.Sub(s.failingSince), 0)
	}
	if ending.Error != nil {
		next.Detail = "the model could not be asked"
	}
	if lasted >= limit {
		next.Detail += fmt.Sprintf(", and that has lasted for the outage limit of %s", limit)
		return &next
	}

	wait := min(max(lasted/2, shortestDelay), longestDelay)
	if ending.Error != nil {
		wait = max(wait, ending.Error.RetryAfter)
	}
	wait += rand.N(wait/2 + 1) // runs that failed together must not come back together

	next.Type = entryDelayed
	next.Status = ""
	next.RetryAt = now.Add(min(wait, limit-lasted))
	return &next
}

// wait returns how long a delay is. It is never 0, which would be no delay.
func (e *entry) wait() time.Duration { return max(e.RetryAt.Sub(e.At), time.Millisecond) }

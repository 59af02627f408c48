package agent

import (
	"context"

	"github.com/agx-framework/agx/internal/replycache"
)

// A run asks again after a reply that it could not use, and so may the next run. The reply cache would answer with the
// same one until that expired, so such a reply is taken out of it.

// uncachingRefused returns the work of a step's job.
func uncachingRefused(s step, job func(step) report) work {
	ctx, cached := replycache.Follow(s.ctx)
	s.ctx = ctx
	return func() report {
		r := job(s)
		if r.fact != nil && r.fact.Type == entryModelFailed {
			cached.Discard(ctx)
		}
		return r
	}
}

// attemptUncachingOnFailure is attemptInTime for a function that may have failed over what a model told it.
func (j *toolJob) attemptUncachingOnFailure(ctx context.Context) attempt {
	ctx, cached := replycache.Follow(ctx)
	a := j.attemptInTime(ctx)
	if a.cause != nil {
		cached.Discard(ctx)
	}
	return a
}

package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
	"github.com/agx-framework/agx/workflow"
)

func TestWorkersCarryAWorkflowThroughItsTimers(t *testing.T) {
	const moment = 300 * time.Millisecond // long enough for the lease to be let go
	stores.Each(t, func(t *testing.T, st *store.Store) {
		t.Parallel()
		r := rigOn(t, st)
		r.ctx = t.Context()
		r.deploy(define(func(w *workflow.Run) (string, error) {
			_ = workflow.Sleep(w, "rest", moment)
			_, unanswered := workflow.Await[bool](w, "nobody", moment)
			early, _ := workflow.Await[string](w, "early", day)
			_, err := r.act(w, "pay")
			return fmt.Sprint(early, errors.Is(unanswered, workflow.ErrExpired)), err
		}).Team())
		run, err := r.Start(r.ctx, agent.Input{})
		check.NoError(t, err)
		check.NoError(t, r.signal(run.ID, "early", `"expired: "`))

		ctx, stop := context.WithTimeout(r.ctx, time.Minute)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer stop()
		for range 2 {
			w, err := worker.New(ctx, r.Runner, worker.Options{})
			check.NoError(t, err)
			workers.Go(func() { _ = w.Run(ctx) })
		}
		for _, err := range r.Events(ctx, run.ID, 0) {
			check.NoError(t, err)
		}
		check.Equal(t, "answer", r.get(run.ID).Answer, "expired: true")
		r.wantEffects("pay")
	})
}

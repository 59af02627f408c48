package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// booking fails at the step "book" so many times, and after that waits for "payment".
func booking(failures int) body {
	tries := new(effects)
	return func(w *workflow.Run) (string, error) {
		_, err := workflow.Step(w, "book", func(context.Context) (bool, error) {
			if tries.add("book") <= failures {
				return false, errors.New("down")
			}
			return true, nil
		})
		if err != nil {
			return "", err
		}
		return workflow.Await[string](w, "payment", 0)
	}
}

func TestAForkTakesThePlaceOfARunThatFailed(t *testing.T) {
	r := newRig(t)
	source := r.run(agent.StatusFailed, booking(1))
	fork := r.fork(source.ID, "book")
	check.Equal(t, "forks", r.get(source.ID).Forks, []string{fork.ID})
	check.ErrorIs(t, errorOf(r.Fork(r.ctx, source.ID, agent.ForkOptions{Step: "book"})), store.ErrConflict)
	check.Contains(t, fmt.Sprint(errorOf(r.Resume(r.ctx, source.ID, agent.ResumeOptions{}))), fork.ID)

	check.NoError(t, r.signal(source.ID, "payment", `"paid"`))
	check.Equal(t, "answer", r.resume(fork.ID, agent.StatusCompleted).Answer, "paid")

	check.NoError(t, r.Store().Delete(r.ctx, fork.Conversation))
	check.ErrorIs(t, errorOf(r.Resume(r.ctx, source.ID, agent.ResumeOptions{})), store.ErrConflict)
	mistaken := r.fork(source.ID, "book")
	check.ErrorIs(t, errorOf(r.Cancel(r.ctx, source.ID)), store.ErrConflict)
	check.NoError(t, errorOf(r.Cancel(r.ctx, mistaken.ID)))
	r.fork(source.ID, "book")
}

func TestASecondForkTakesThePlaceAndTheSignalsOfTheFirst(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := rigOn(t, st)
		source := r.run(agent.StatusFailed, booking(2))
		check.NoError(t, r.signal(source.ID, "memo", `"lunch"`))
		first := r.fork(source.ID, "book")
		receipt := agent.Signal{Step: "receipt", Value: []byte(`"kept"`), IdempotencyKey: "event-1"}
		check.NoError(t, errorOf(r.Signal(r.ctx, source.ID, receipt)))
		r.resume(first.ID, agent.StatusFailed)
		check.NoError(t, errorOf(r.Cancel(r.ctx, first.ID)))

		mistaken := r.fork(source.ID, "book")
		check.NoError(t, errorOf(r.Cancel(r.ctx, mistaken.ID)))
		check.NoError(t, st.Delete(r.ctx, mistaken.Conversation))

		second := r.fork(source.ID, "book")
		check.NoError(t, errorOf(r.Signal(r.ctx, source.ID, receipt)))
		check.Equal(t, "signals", second.Signals, []string{"memo", "receipt"})
		check.Equal(t, "entries beyond the first fork's", r.get(second.ID).Sequence-first.Sequence, 1)
		check.ErrorIs(t, errorOf(r.Fork(r.ctx, first.ID, agent.ForkOptions{Step: "book"})), store.ErrConflict)
		check.NoError(t, r.signal(first.ID, "payment", `"paid"`))
		check.Equal(t, "answer", r.resume(second.ID, agent.StatusCompleted).Answer, "paid")
	})
}

func TestARunIsKeptWhileItGoesOnAsAFork(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := rigOn(t, st)
		pruneAll := func() store.PruneResult {
			result, err := st.Prune(r.ctx, store.PruneOptions{Before: time.Now().Add(time.Hour)})
			check.NoError(t, err)
			return result
		}
		r.deploy(define(booking(2)).Team())
		order := agent.Input{IdempotencyKey: "order-7"}
		source := r.expect(agent.StatusFailed)(r.Run(r.ctx, order))
		middle := r.resume(r.fork(source.ID, "book").ID, agent.StatusFailed)
		last := r.resume(r.fork(middle.ID, "book").ID, agent.StatusWaiting)

		check.Equal(t, "while it waits", pruneAll(), store.PruneResult{Skipped: 3})
		err := st.Delete(r.ctx, middle.Conversation)
		check.ErrorIs(t, err, store.ErrConflict)
		check.Contains(t, fmt.Sprint(err), last.ID)
		again, _ := r.Run(r.ctx, order)
		check.Equal(t, "the run with the key", again.ID, source.ID)

		check.NoError(t, r.signal(source.ID, "payment", `"paid"`))
		r.resume(last.ID, agent.StatusCompleted)
		check.Equal(t, "once it is completed", pruneAll(), store.PruneResult{Removed: 3})
	})
}

func TestARunIsPrunedWithAForkThatFailedOrNotAtAll(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := rigOn(t, st)
		source := r.run(agent.StatusFailed, booking(2))
		fork := r.resume(r.fork(source.ID, "book").ID, agent.StatusFailed)

		result, err := st.Prune(r.ctx, store.PruneOptions{Before: fork.CreatedAt})
		check.NoError(t, err)
		check.Equal(t, "when only the first is old", result, store.PruneResult{Skipped: 1})
		result, err = st.Prune(r.ctx, store.PruneOptions{Before: fork.UpdatedAt.Add(time.Hour)})
		check.NoError(t, err)
		check.Equal(t, "when both are", result, store.PruneResult{Removed: 2})
	})
}

// lateProvider answers once mayEnd is closed.
type lateProvider struct {
	*agxtest.Provider
	inFlight, mayEnd chan struct{}
}

func (p lateProvider) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	close(p.inFlight)
	<-p.mayEnd
	return p.Provider.Send(ctx, req)
}

func TestARequestThatOutlastsItsRunDoesNotFreeIt(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := rigOn(t, st, says("Noted."))
		late := lateProvider{r.script, make(chan struct{}), make(chan struct{})}
		client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"late": late}, DefaultModel: "late"})
		check.NoError(t, err)
		r.options.Client = client

		var requests sync.WaitGroup
		audit := func(ctx context.Context) (bool, error) {
			requests.Go(func() { _, _ = agent.ClientFrom(ctx).Do(ctx, asking("Note this.")) })
			<-late.inFlight
			return true, ctx.Err()
		}
		book := booking(1)
		source := r.run(agent.StatusFailed, func(w *workflow.Run) (string, error) {
			_, _ = workflow.Step(w, "audit", audit)
			return book(w)
		})
		r.fork(source.ID, "book")

		close(late.mayEnd)
		requests.Wait()
		check.ErrorIs(t, st.Delete(r.ctx, source.Conversation), store.ErrConflict)
		check.Equal(t, "calls", r.get(source.ID).Totals.Calls, 1)
	})
}

func TestAForkHasTheSignalOfAWaitThatWasWithdrawn(t *testing.T) {
	r := newRig(t)
	source := r.run(agent.StatusWaiting, booking(0))
	r.deploy(define(func(w *workflow.Run) (string, error) { return workflow.Await[string](w, "audit", 0) }).Team())
	r.resume(source.ID, agent.StatusWaiting)
	check.NoError(t, r.signal(source.ID, "payment", `"paid"`))
	check.NoError(t, errorOf(r.Cancel(r.ctx, source.ID)))
	check.Equal(t, "signals", r.fork(source.ID, "audit").Signals, []string{"payment"})
}

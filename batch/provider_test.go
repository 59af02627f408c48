package batch_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/providerbatch"
)

func forProviders(lines batch.Lines) batch.Input {
	return batch.Input{Lines: lines, ProviderBatch: true}
}

// sizes returns the number of lines in each batch that the providers have got.
func (r *rig) sizes() []int {
	sizes := []int{}
	for _, b := range r.sim.Batches() {
		sizes = append(sizes, len(b.Lines))
	}
	return sizes
}

func TestProvidersBatchesAreSplitMatchedAndHalfThePrice(t *testing.T) {
	batch.SetLimits(t, providerbatch.Limits{Requests: 4, Bytes: 1 << 20, Inputs: 3})
	onEachEngine(t, func(t *testing.T, r *rig) {
		r.plan.set(func(b agxtest.Batch) agxtest.BatchPlan { return agxtest.BatchPlan{Hold: b.Polls < b.Number} })
		b := r.complete(forProviders(questions(10, onOpenAI, onClaude)), batch.RunOptions{})
		check.Equal(t, "results", r.outcomes(b.ID), answers(10))
		check.Equal(t, "batches", r.sizes(), []int{4, 4, 1, 1})
		check.Equal(t, "the run's totals", r.run(b.ID).Totals, b.Totals)

		live := r.complete(batch.Input{Lines: questions(10, onOpenAI, onClaude)}, batch.RunOptions{})
		check.Equal(t, "the live cost over the batch's", live.Totals.USD.Float64()/b.Totals.USD.Float64(), 2)
	})
}

func TestProvidersBatchesAreSplitByBytesAndInputs(t *testing.T) {
	batch.SetLimits(t, providerbatch.Limits{Requests: 100, Bytes: 3000, Inputs: 3})
	r := onSQLite(t)
	two := &agx.Request{Model: "openai:text-embedding-3-small", Input: []string{"a", "b"}}
	long := ask(onClaude, strings.Repeat("x", 1000))
	b := r.complete(forProviders(batch.Requests(two, two, long, long, long)), batch.RunOptions{})
	check.Equal(t, "batches", r.sizes(), []int{1, 1, 2, 1})
	check.Equal(t, "answered", b.Answered, 5)
}

func TestAProvidersBatchLosesNoLine(t *testing.T) {
	st := onSQLite(t).store
	for name, c := range map[string]struct {
		model string
		plan  func(ids []string) agxtest.BatchPlan
		want  []string
	}{
		"expired at OpenAI": {
			onOpenAI, func([]string) agxtest.BatchPlan { return agxtest.BatchPlan{Unanswered: 1} },
			[]string{"1 re: q1", "2 batch_expired"},
		},
		"expired at Anthropic": {
			onClaude, func([]string) agxtest.BatchPlan { return agxtest.BatchPlan{Unanswered: 1} },
			[]string{"1 re: q1", "2 batch_expired"},
		},
		"a line errored": {
			onClaude, func(ids []string) agxtest.BatchPlan {
				return agxtest.BatchPlan{Errors: map[string]agxtest.Fault{ids[0]: {Code: "invalid_request_error"}}}
			},
			[]string{"1 invalid_request_error", "2 re: q2"},
		},
		"a line lost": {
			onOpenAI, func(ids []string) agxtest.BatchPlan { return agxtest.BatchPlan{Lost: ids[:1]} },
			[]string{"1 batch_missing", "2 re: q2"},
		},
		"failed as a whole": {
			onOpenAI, func([]string) agxtest.BatchPlan {
				return agxtest.BatchPlan{Failure: &agxtest.Fault{Code: "token_limit_exceeded"}}
			},
			[]string{"1 token_limit_exceeded", "2 token_limit_exceeded"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, st)
			r.plan.set(func(b agxtest.Batch) agxtest.BatchPlan { return c.plan(b.Lines) })
			b := r.complete(forProviders(questions(2, c.model)), batch.RunOptions{})
			check.Equal(t, "results", r.outcomes(b.ID), c.want)
			check.Equal(t, "unpriced", b.Totals.Unpriced, 0)

			r.plan.Store(nil)
			again := r.complete(forProviders(r.Failed(t.Context(), b.ID)), batch.RunOptions{})
			check.Equal(t, "answered in all", b.Answered+again.Answered, 2)
		})
	}
}

func TestADamagedResultFailsOnlyItsLine(t *testing.T) {
	r := onSQLite(t)
	r.intercept.set(func(w http.ResponseWriter, req *http.Request) {
		if !strings.HasSuffix(req.URL.Path, "/results") {
			r.sim.ServeHTTP(w, req)
			return
		}
		whole := httptest.NewRecorder()
		r.sim.ServeHTTP(whole, req)
		_, _ = w.Write(whole.Body.Bytes()[1:]) // the last line's result comes first
	})
	b := r.complete(forProviders(questions(2, onClaude)), batch.RunOptions{})
	check.Equal(t, "results", r.outcomes(b.ID), []string{"1 re: q1", "2 bad_reply"})
}

func TestWhatCannotBeSubmittedFailsByItself(t *testing.T) {
	r := onSQLite(t)
	r.sim.Inject(agxtest.Fault{On: "POST /messages/batches", Status: http.StatusForbidden})
	b := r.complete(forProviders(questions(3, "google:gemini-4-neon", onClaude, onOpenAI)), batch.RunOptions{})
	check.Equal(t, "results", r.outcomes(b.ID), []string{"1 unsupported", "2 permission", "3 re: q3"})
}

func TestTransientFailuresAroundAProvidersBatchPass(t *testing.T) {
	r := onSQLite(t)
	r.sim.Inject(
		agxtest.Fault{On: "POST /messages/batches", Status: http.StatusTooManyRequests},
		agxtest.Fault{On: "/results", Break: agxtest.BreakReset, After: 2},
	)
	b := r.complete(forProviders(questions(5, onClaude)), batch.RunOptions{})
	check.Equal(t, "results", r.outcomes(b.ID), answers(5))
	check.Equal(t, "batches", r.sizes(), []int{5})
	check.Equal(t, "calls", b.Totals.Calls, 5)
}

func TestAProviderThatStaysDownFailsTheBatchUntilItIsResumed(t *testing.T) {
	r := onSQLite(t)
	r.intercept.set(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.sim.ServeHTTP(w, req)
	})
	b, err := r.Run(t.Context(), forProviders(questions(2, onOpenAI)), batch.RunOptions{})
	check.ErrorIs(t, err, agent.ErrUnfinished)

	r.intercept.Store(nil)
	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(2))
	check.Equal(t, "batches", r.sizes(), []int{2})
}

func TestALostAnswerFromOpenAIIsFoundByItsTag(t *testing.T) {
	r := onSQLite(t)
	r.sim.Inject(agxtest.Fault{On: "POST /batches", Break: agxtest.BreakReset})
	b := r.complete(forProviders(questions(2, onOpenAI)), batch.RunOptions{})
	check.Equal(t, "results", r.outcomes(b.ID), answers(2))
	check.Equal(t, "batches", r.sizes(), []int{2})
}

func TestASubmissionInDoubtIsSentAgainOnlyOnAPersonsWord(t *testing.T) {
	r := onSQLite(t)
	r.sim.Inject(agxtest.Fault{On: "POST /batches", Status: http.StatusBadGateway})
	b, err := r.Run(t.Context(), forProviders(questions(2, onOpenAI)), batch.RunOptions{})
	check.NoError(t, err)
	b, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "status", b.Status, agent.StatusWaiting)
	check.Equal(t, "batches", r.sizes(), []int{})

	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{Submitted: batch.NotSubmitted})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(2))
	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{Submitted: batch.NotSubmitted})
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Equal(t, "batches", r.sizes(), []int{2})
}

func TestUnderALimitLinesAreSubmittedInRounds(t *testing.T) {
	r := onSQLite(t)
	prepared, err := providerbatch.Prepare(t.Context(), r.client, "a", ask(onClaude, "q1"))
	check.NoError(t, err)
	most := prepared.MaxCost.Float64()

	b, err := r.Run(t.Context(), forProviders(questions(3, onClaude)), batch.RunOptions{USD: agx.Dollars(most / 1000)})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Equal(t, "reason", b.Reason, agent.ReasonUSD)
	check.Equal(t, "results", r.outcomes(b.ID), []string{"1 re: q1", "2 not_run", "3 not_run"})

	// Each reply is far shorter than it may be, which leaves room for the next.
	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{USD: agx.Dollars(most)})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(3))
	check.Equal(t, "batches", r.sizes(), []int{1, 1, 1})
}

func TestCancelCollectsWhatAProviderHasAnswered(t *testing.T) {
	batch.SetPollInterval(t, 20*time.Millisecond)
	onEachEngine(t, func(t *testing.T, r *rig) {
		r.plan.set(func(b agxtest.Batch) agxtest.BatchPlan {
			return agxtest.BatchPlan{Hold: !b.Cancelled || b.Polls < 2, Unanswered: 1}
		})
		b, err := r.Run(t.Context(), forProviders(questions(4, onOpenAI, onClaude)), batch.RunOptions{NoWait: true})
		check.NoError(t, err)
		check.Equal(t, "status between polls", b.Status, agent.StatusQueued)

		b, err = r.Cancel(t.Context(), b.ID)
		check.NoError(t, err)
		check.Equal(t, "status", b.Status, agent.StatusCancelled)
		check.Equal(t, "results", r.outcomes(b.ID), []string{"1 re: q1", "2 re: q2", "3 batch_cancelled", "4 batch_cancelled"})
		check.Equal(t, "calls", b.Totals.Calls, 2)
	})
}

func TestAMovedProviderIsNotAskedForAnothersBatch(t *testing.T) {
	batch.SetPollInterval(t, 50*time.Millisecond)
	r := onSQLite(t)
	b, err := r.Run(t.Context(), forProviders(questions(1, onOpenAI)), batch.RunOptions{NoWait: true})
	check.NoError(t, err)

	_, err = newRig(t, r.store).Resume(t.Context(), b.ID, batch.RunOptions{})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(1))
}

func TestARefusedKeyKeepsItsLinesAndHoldsUpNoOtherProvider(t *testing.T) {
	r := onSQLite(t)
	r.sim.Inject(agxtest.Fault{On: "POST /files", Status: http.StatusUnauthorized})
	b, err := r.Run(t.Context(), forProviders(questions(3, onOpenAI, onClaude)), batch.RunOptions{})
	check.ErrorIs(t, err, agx.KindAuthentication)
	check.Equal(t, "failed lines", b.Failed, 0)
	check.Equal(t, "batches", r.sizes(), []int{1})

	_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(3))
	check.Equal(t, "batches in all", r.sizes(), []int{1, 2})
}

func TestAQueuedBatchSaysWhyItsLastTryFailed(t *testing.T) {
	batch.SetPollInterval(t, time.Hour)
	r := onSQLite(t)
	r.sim.Inject(agxtest.Fault{On: "POST /files", Status: http.StatusTooManyRequests})
	b, err := r.Run(t.Context(), forProviders(questions(1, onOpenAI)), batch.RunOptions{NoWait: true})
	check.NoError(t, err)
	check.Contains(t, b.Detail, "HTTP 429")
}

func TestALostBatchAtAnthropicIsKnownByItsResults(t *testing.T) {
	r := onSQLite(t)
	lose := func() *batch.Batch {
		r.sim.Inject(agxtest.Fault{On: "POST /messages/batches", Break: agxtest.BreakReset})
		b, err := r.Run(t.Context(), forProviders(questions(2, onClaude)), batch.RunOptions{})
		check.NoError(t, err)
		check.Equal(t, "status", b.Status, agent.StatusWaiting)
		return b
	}
	first := lose()
	second := lose()
	made := r.sim.Batches()

	// The simulator ends the first one's batch when it is polled for the second.
	second, err := r.Resume(t.Context(), second.ID, batch.RunOptions{Submitted: made[0].ID})
	check.NoError(t, err)
	check.Equal(t, "status after a wrong word", second.Status, agent.StatusWaiting)
	check.Equal(t, "candidates", second.Submissions[0].Candidates, []string{made[1].ID})

	_, err = r.Resume(t.Context(), first.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results with no word", r.outcomes(first.ID), answers(2))
	_, err = r.Resume(t.Context(), second.ID, batch.RunOptions{Submitted: made[1].ID})
	check.NoError(t, err)
	check.Equal(t, "results after the right word", r.outcomes(second.ID), answers(2))
	check.Equal(t, "batches", r.sizes(), []int{2, 2})
}

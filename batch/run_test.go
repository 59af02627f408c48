package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

func TestResultsComeInOrderWithinTheConcurrency(t *testing.T) {
	r := onSQLite(t)
	const concurrency = 4
	var underWay atomic.Int64
	var wasPassed atomic.Bool
	full := make(chan struct{})
	isFull := sync.OnceFunc(func() { close(full) })
	r.onAsk.set(func(string) {
		now := underWay.Add(1)
		defer underWay.Add(-1)
		if now > concurrency {
			wasPassed.Store(true)
		}
		if now == concurrency {
			isFull()
		}
		<-full
		time.Sleep(time.Millisecond)
	})
	b := r.complete(batch.Input{Lines: questions(30, onOpenAI, onClaude)}, batch.RunOptions{Concurrency: concurrency})

	check.Equal(t, "results", r.outcomes(b.ID), answers(30))
	check.Equal(t, "more at once", wasPassed.Load(), false)
	check.Equal(t, "counts", []int{b.Lines, b.Answered, b.Failed, b.Totals.Calls}, []int{30, 30, 0, 30})
	check.Equal(t, "the ledger", r.ledger(), b.Totals)
	check.Equal(t, "the run's totals", r.run(b.ID).Totals, b.Totals)
}

func (r *rig) run(id string) *agent.Run {
	runs, err := agent.NewRunner(agent.Options{Store: r.store})
	check.NoError(r.t, err)
	run, err := runs.Get(r.t.Context(), id)
	check.NoError(r.t, err)
	return run
}

func TestEveryTypeOfResponseComesBackWhole(t *testing.T) {
	r := onSQLite(t)
	audio := testkit.Audio().Data
	b := r.complete(batch.Input{Lines: batch.Requests(
		&agx.Request{Model: "openai:text-embedding-3-small", Input: []string{"a", "b"}},
		&agx.Request{Model: "openai:gpt-transcribe", File: &agx.File{Reader: bytes.NewReader(audio)}},
		&agx.Request{Model: onOpenAI, Messages: []agx.Message{agx.User("q")}, Schema: json.RawMessage(`{"type":"object"}`)},
	)}, batch.RunOptions{})
	results := r.results(b.ID)

	direct, err := r.client.Embed(t.Context(), "openai:text-embedding-3-small", "a", "b")
	check.NoError(t, err)
	check.Equal(t, "vectors", results[0].Response.Embeddings, direct.Embeddings)
	check.Equal(t, "type", results[1].Response.Type, agx.TypeTranscription)
	check.Equal(t, "what was no JSON", results[2].Error.Partial.Text(), "re: q")
	sum := results[0].Response.Cost.USD.Add(results[1].Response.Cost.USD).Add(results[2].Error.Partial.Cost.USD)
	check.Equal(t, "cost", sum, b.Totals.USD)
}

func TestBadLinesStopNothingElseAndCanBeRunAgain(t *testing.T) {
	onEachEngine(t, func(t *testing.T, r *rig) {
		const text = `{"model":"gpt-6-luna","messages":[{"role":"user","content":"q1"}]}
			not JSON

			{"model":"gpt-6-luna","messages":[{"role":"user","content":"q4"}],"conversation":"c"}
			{"model":"gpt-6-luna","messages":[{"role":"user","content":"q5"}],"providerOptions":{"openai":{"headers":{"x":"hush"}}}}
			{"model":"gpt-6-luna","messages":[{"role":"user","content":"q6"}]}`
		r.sim.Inject(agxtest.Fault{Status: http.StatusBadRequest})
		lines := batch.JSONLines(strings.NewReader(text), agx.Limits{})
		b := r.complete(batch.Input{Lines: lines}, batch.RunOptions{Concurrency: 1})
		check.Equal(t, "results", r.outcomes(b.ID),
			[]string{"1 invalid_request", "2 invalid_input", "4 invalid_input", "5 invalid_input", "6 re: q6"})
		check.Lacks(t, r.export(), "hush")

		again := r.complete(batch.Input{Lines: r.Failed(t.Context(), b.ID)}, batch.RunOptions{})
		check.Equal(t, "the second time", r.outcomes(again.ID),
			[]string{"1 re: q1", "2 invalid_input", "4 invalid_input", "5 invalid_input"})
		check.Equal(t, "asked", r.asked, map[string]int{"q1": 1, "q6": 1})
	})
}

func TestAPanicFailsOnlyItsLine(t *testing.T) {
	r := onSQLite(t)
	panics := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		if req.Messages[0].Text() == "q1" {
			panic("a bug")
		}
		return next(ctx, req, emit)
	}
	var err error
	r.Runner, err = batch.NewRunner(batch.Options{Client: r.client.With(agx.Middleware{Request: panics}, r.store.Recorder()), Store: r.store})
	check.NoError(t, err)
	b := r.complete(batch.Input{Lines: questions(2, onOpenAI)}, batch.RunOptions{})
	check.Equal(t, "results", r.outcomes(b.ID), []string{"1 internal", "2 re: q2"})
	check.Equal(t, "calls, which the recorder must not count again", r.ledger().Calls, 1)
}

func TestInputThatCannotBeReadLeavesNothing(t *testing.T) {
	r := onSQLite(t)
	errBroken := errors.New("broken")
	breaks := func(yield func(batch.Line, error) bool) {
		questions(600, onOpenAI)(yield)
		yield(batch.Line{}, errBroken)
	}
	unordered := func(yield func(batch.Line, error) bool) { yield(batch.Line{Request: ask(onOpenAI, "q")}, nil) }
	for want, lines := range map[string]batch.Lines{"broken": breaks, "must rise": unordered, "no lines": batch.Requests()} {
		_, err := r.Run(t.Context(), batch.Input{Lines: lines}, batch.RunOptions{})
		check.Contains(t, agx.AsError(err).Message, want)
	}
	check.Equal(t, "stored", r.export(), "")
	check.Equal(t, "calls", r.calls(), 0)
}

func TestAKeyIsForOneInput(t *testing.T) {
	r := onSQLite(t)
	first := r.complete(batch.Input{Lines: questions(3, onOpenAI), IdempotencyKey: "k"}, batch.RunOptions{})
	second := r.complete(batch.Input{Lines: questions(3, onOpenAI), IdempotencyKey: "k"}, batch.RunOptions{Concurrency: 2})
	check.Equal(t, "the batch", second, first)

	for _, other := range []batch.Input{
		{Lines: questions(4, onOpenAI)},
		{Lines: questions(3, onClaude)},
		{Lines: questions(3, onOpenAI), ProviderBatch: true},
		{Lines: questions(3, onOpenAI), Values: map[string]string{"a": "b"}},
	} {
		other.IdempotencyKey = "k"
		_, err := r.Run(t.Context(), other, batch.RunOptions{})
		check.ErrorIs(t, err, store.ErrConflict)
	}
	check.Equal(t, "calls", r.calls(), 3)

	theirs, err := r.As("bo").Run(t.Context(), batch.Input{Lines: questions(1, onOpenAI), IdempotencyKey: "k"}, batch.RunOptions{})
	check.NoError(t, err)
	listed, err := r.As("bo").List(t.Context(), agent.Filter{})
	check.NoError(t, err)
	check.Equal(t, "another owner's list", listed, []*batch.Batch{theirs})
	_, err = r.As("bo").Cancel(t.Context(), first.ID)
	check.ErrorIs(t, err, store.ErrNotFound)
}

func TestTwoStartsWithOneKeyShareABatch(t *testing.T) {
	onEachEngine(t, func(t *testing.T, r *rig) {
		var loading, running sync.WaitGroup
		loading.Add(2)
		lines := func(yield func(batch.Line, error) bool) { // both have found the key unused
			loading.Done()
			loading.Wait()
			questions(20, onOpenAI)(yield)
		}
		var got [2]*batch.Batch
		var errs [2]error
		for i := range got {
			running.Go(func() {
				got[i], errs[i] = r.Run(t.Context(), batch.Input{Lines: lines, IdempotencyKey: "k"}, batch.RunOptions{})
			})
		}
		running.Wait()

		check.NoError(t, errors.Join(errs[:]...))
		check.Equal(t, "the second's batch", got[1], got[0])
		check.Equal(t, "results", r.outcomes(got[0].ID), answers(20))
		check.Equal(t, "calls", r.calls(), 20)
		page, err := r.store.List(t.Context(), store.Filter{})
		check.NoError(t, err)
		check.Equal(t, "conversations", len(page.Conversations), 1)
	})
}

func TestTheDollarLimitIsPassedByOneCallAtMost(t *testing.T) {
	r := onSQLite(t)
	same := make([]*agx.Request, 40)
	for i := range same {
		same[i] = ask(onClaude, "q")
	}
	one := r.complete(batch.Input{Lines: batch.Requests(same[0])}, batch.RunOptions{}).Totals.USD.Float64()

	in := batch.Input{Lines: batch.Requests(same...), IdempotencyKey: "k"}
	for _, opts := range []batch.RunOptions{{USD: agx.Dollars(one * 9.5), Concurrency: 32}, {}} {
		b, err := r.Run(t.Context(), in, opts)
		check.ErrorIs(t, err, agent.ErrUnfinished)
		check.Equal(t, "reason", b.Reason, agent.ReasonUSD)
		check.Equal(t, "answered and failed", []int{b.Answered, b.Failed}, []int{10, 0})
		check.Equal(t, "the last line", r.outcomes(b.ID)[39], "40 not_run")
	}

	b := r.complete(in, batch.RunOptions{USD: agx.Dollars(1)})
	check.Equal(t, "answered and calls", []int{b.Answered, r.calls()}, []int{40, 41})
	check.Equal(t, "the run's totals", r.run(b.ID).Totals, b.Totals)
}

func TestAModelWithNoPriceIsRefusedUnderALimit(t *testing.T) {
	r := onSQLite(t)
	b := r.complete(batch.Input{Lines: questions(2, "openai-chat:local-model", onOpenAI)}, batch.RunOptions{USD: agx.Dollars(1)})
	check.Equal(t, "results", r.outcomes(b.ID), []string{"1 unpriced", "2 re: q2"})
}

func TestAProviderThatRefusesEverythingStopsTheBatchAndCostsNoLine(t *testing.T) {
	batch.SetMaxStreak(t, 10)
	r := onSQLite(t)
	r.intercept.set(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	b, err := r.Run(t.Context(), batch.Input{Lines: questions(30, onOpenAI)}, batch.RunOptions{})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Contains(t, b.Detail, "10 lines in a row", "authentication")
	check.Equal(t, "failed", b.Failed, 0)

	r.intercept.Store(nil)
	b, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(30))
}

func TestLeavingKeepsTheCallsUnderWay(t *testing.T) {
	r := onSQLite(t)
	ctx, leave := context.WithCancel(t.Context())
	r.onAsk.set(func(text string) {
		if text == "q3" {
			leave()
			time.Sleep(50 * time.Millisecond)
		}
	})
	b, err := r.Run(ctx, batch.Input{Lines: questions(6, onOpenAI)}, batch.RunOptions{Concurrency: 1})
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, "answered", b.Answered, 3)

	b, err = r.Resume(t.Context(), b.ID, batch.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "results", r.outcomes(b.ID), answers(6))
	check.Equal(t, "calls, and those recorded", []int{r.calls(), b.Totals.Calls}, []int{6, 6})
}

func TestCancelStopsABatchAndKeepsWhatWasPaidFor(t *testing.T) {
	onEachEngine(t, func(t *testing.T, r *rig) {
		started := make(chan string, 1)
		r.onAsk.set(func(text string) {
			if text == "q2" {
				_, err := r.Cancel(t.Context(), <-started)
				check.Equal(t, "the error of Cancel", err, nil)
			}
			time.Sleep(10 * time.Millisecond)
		})
		opts := batch.RunOptions{Concurrency: 1, OnStart: func(id string) { started <- id }}
		b, err := r.Run(t.Context(), batch.Input{Lines: questions(500, onOpenAI)}, opts)
		check.ErrorIs(t, err, agent.ErrUnfinished)
		check.Equal(t, "status", b.Status, agent.StatusCancelled)
		check.Equal(t, "answered", b.Answered, r.calls())
		check.Equal(t, "the last line", r.outcomes(b.ID)[499], "500 not_run")
		check.Equal(t, "lines to run again", len(read(r.Failed(t.Context(), b.ID))), 500-b.Answered)
	})
}

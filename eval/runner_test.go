package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestABadSuiteIsRefusedBeforeAnythingIsSent(t *testing.T) {
	r := onSQLite(t, echo)
	named := eval.Case{Name: "x", Prompt: "q"}
	secret := map[string]json.RawMessage{"openai": raw(`{"authorization":"hunter2hunter2"}`)}
	for path, spoil := range map[string]func(*eval.Suite){
		"cases":                   func(s *eval.Suite) { s.Cases = nil },
		"repeat":                  func(s *eval.Suite) { s.Repeat = 101 },
		"cases[0].prompt":         func(s *eval.Suite) { s.Cases[0].Prompt = " " },
		"cases[1]":                func(s *eval.Suite) { s.Cases = []eval.Case{named, named} },
		"cases[0].expect.matches": func(s *eval.Suite) { s.Cases[0].Expect.Matches = "(" },
		"cases[0].request.model":  func(s *eval.Suite) { s.Cases[0].Request = &agx.Request{Model: newer} },
		"cases[0].tools_from":     func(s *eval.Suite) { s.Cases[0].ToolsFrom = "none" },
		"expect.schema":           func(s *eval.Suite) { s.Expect.Schema = raw(`{"type":7}`) },
		"cases[0].expect.schema":  func(s *eval.Suite) { s.Cases[0].Expect.Schema = raw(`{"properties":{"max":{"max":3}}}`) },
		`cases["q1"].values`:      func(s *eval.Suite) { s.Cases[0].Values = map[string]string{"city": "Oslo"} },
		`cases["q1"].tools`:       func(s *eval.Suite) { s.Cases[0].Tools = []eval.ToolResult{{Name: "pay"}} },
		"expect.judge":            func(s *eval.Suite) { s.Expect.Judge = newer },
		"models[0]":               func(s *eval.Suite) { s.Candidates[0].Model = "unpriced" },
		"judge": func(s *eval.Suite) {
			s.Judge = "unpriced"
			s.Expect.Judge = "It is polite."
		},
		"expect.json":                    func(s *eval.Suite) { s.Expect.JSON = raw(`{`) },
		"expect.calls[0].name":           func(s *eval.Suite) { s.Expect.Calls = []eval.ToolCall{{}} },
		"request.fallback":               func(s *eval.Suite) { s.Request.Fallback = []string{newer} },
		"request.providerOptions.openai": func(s *eval.Suite) { s.Request.ProviderOptions = secret },
		"models[1].name":                 func(s *eval.Suite) { s.Candidates = append(s.Candidates, s.Candidates[0]) },
		"request.maxTokens":              func(s *eval.Suite) { s.Candidates = []eval.Candidate{{Team: clerks()}} },
	} {
		suite := suiteOf(2, older)
		spoil(suite)
		_, err := r.Run(t.Context(), suite, eval.RunOptions{USD: agx.Dollars(1)})
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Equal(t, "the path", agx.AsError(err).Path, path)
	}
	page, err := r.store.List(t.Context(), store.Filter{})
	check.NoError(t, err)
	check.Equal(t, "conversations and calls", []int{len(page.Conversations), int(r.calls.Load())}, []int{0, 0})
}

func TestADollarLimitStopsItAndNothingIsAskedTwice(t *testing.T) {
	onEachEngine(t, withJudge, func(t *testing.T, r *rig) {
		suite := suiteOf(6, older, newer)
		suite.Expect.Judge = "q"
		suite.Expect.Check = func(context.Context, eval.Case, eval.Output) error { return nil }
		res, err := r.Run(t.Context(), suite, eval.RunOptions{USD: agx.Dollars(1e-9)})
		check.ErrorIs(t, err, agent.ErrUnfinished)
		check.Equal(t, "reason", res.Reason, agent.ReasonUSD)
		check.Equal(t, "calls, and trials left out", []int{res.Totals.Calls, res.Models[0].Pending}, []int{1, 6})
		check.Contains(t, notesOf(res), "unfinished")
		_, err = r.Rescore(t.Context(), res.ID, suite, eval.RunOptions{})
		check.ErrorIs(t, err, store.ErrConflict)
		_, err = r.Resume(t.Context(), res.ID, nil, eval.RunOptions{USD: agx.Dollars(1)})
		check.ErrorIs(t, err, agx.KindInvalidInput)

		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				res, err := r.Resume(t.Context(), res.ID, suite, eval.RunOptions{USD: agx.Dollars(1)})
				if err != nil || res.Models[0].Passed+res.Models[1].Passed != 12 {
					t.Errorf("resumed to %+v, with %v", res, err)
				}
			})
		}
		both.Wait()
		check.Equal(t, "calls, and those in the ledger", []int{int(r.calls.Load()), r.ledger().Calls}, []int{24, 24})
	})
}

func TestAnInterruptKeepsWhatWasAnswered(t *testing.T) {
	r := onSQLite(t, echo)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var id string
	opts := eval.RunOptions{Concurrency: 1, OnStart: func(started string) { id = started }}
	opts.OnProgress = func(done, total int) {
		if done == 3 && total == 200 {
			interrupt()
		}
	}
	res, err := r.Run(ctx, suiteOf(200, older), opts)
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, "passed", res.Models[0].Passed, int(r.calls.Load()))

	res, err = r.Resume(t.Context(), id, nil, eval.RunOptions{Concurrency: 8})
	check.NoError(t, err)
	check.Equal(t, "passed, and calls", []int{res.Models[0].Passed, int(r.calls.Load())}, []int{200, 200})
}

func TestAResultIsItsOwnersAndTravelsInAnExport(t *testing.T) {
	onEachEngine(t, withJudge, func(t *testing.T, r *rig) {
		_, ann := newRunner(t, r.store.As("ann"), r.url)
		_, bob := newRunner(t, r.store.As("bob"), r.url)
		suite := suiteOf(2, older, newer)
		suite.Name = "totals"
		suite.Expect.Judge = "q1"
		res, err := ann.Run(t.Context(), suite, eval.RunOptions{})
		check.NoError(t, err)

		_, getErr := bob.Get(t.Context(), res.ID)
		_, baselineErr := bob.Run(t.Context(), suite, eval.RunOptions{Baseline: res.ID})
		check.Equal(t, "another's", []bool{errors.Is(getErr, store.ErrNotFound), errors.Is(baselineErr, store.ErrNotFound)}, []bool{true, true})
		listed, err := ann.List(t.Context(), agent.Filter{})
		check.NoError(t, err)
		check.Equal(t, "the list", listed[0].Name+" "+scores(listed[0])[1], "totals "+newer+" 1/1/0")

		var export bytes.Buffer
		check.NoError(t, r.store.Export(t.Context(), &export))
		other := stores.Open(t, stores.Address(t, "sqlite"))
		_, err = other.Import(t.Context(), &export)
		check.NoError(t, err)
		_, there := newRunner(t, other, r.url)
		imported, err := there.Get(t.Context(), res.ID)
		check.NoError(t, err)
		check.Equal(t, "the imported result", imported, res)
	})
}

func TestAMissingKeyStopsItUntilThereIsOne(t *testing.T) {
	r := onSQLite(t, echo)
	noKey := func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		if call.Model == newer {
			return nil, &agx.Error{Kind: agx.KindMissingKey, Message: "set it"}
		}
		return next(ctx)
	}
	keyless, err := eval.NewRunner(eval.Options{Client: r.client.With(agx.Middleware{Call: noKey}), Store: r.store})
	check.NoError(t, err)
	res, err := keyless.Run(t.Context(), suiteOf(20, older, newer), eval.RunOptions{Concurrency: 1})
	check.ErrorIs(t, err, agx.KindMissingKey)
	check.Equal(t, "scores", scores(res), []string{older + " 1/0/0", newer + " 0/0/0"})

	res, err = r.Resume(t.Context(), res.ID, nil, eval.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "scores with the key", scores(res), []string{older + " 20/0/0", newer + " 20/0/0"})
}

package eval_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const (
	older   = "gpt-6-luna"
	newer   = "claude-sonnet-5-5"
	arbiter = "claude-haiku-4-5"
)

// rig is a runner whose providers are a simulator on loopback.
type rig struct {
	*eval.Runner
	t      *testing.T
	store  *store.Store
	client *agx.Client
	sim    *agxtest.Simulator
	url    string
	calls  atomic.Int64
}

type model func(agxtest.Prompt) *agxtest.Answer

func say(text string) *agxtest.Answer { return &agxtest.Answer{Text: text} }

func echo(p agxtest.Prompt) *agxtest.Answer { return say(p.Text) }

func newRig(t *testing.T, st *store.Store, answer model) *rig {
	r := &rig{t: t, store: st}
	r.sim = agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true, Answer: func(p agxtest.Prompt) *agxtest.Answer {
		r.calls.Add(1)
		return answer(p)
	}})
	server := httptest.NewServer(r.sim)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.client, r.Runner = newRunner(t, st, r.url)
	return r
}

func newRunner(t *testing.T, st *store.Store, url string) (*agx.Client, *eval.Runner) {
	client, err := agx.NewClient(testkit.Options(url, agx.HTTPOptions{}))
	check.NoError(t, err)
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: st})
	check.NoError(t, err)
	return client, runner
}

// onSQLite is for what does not depend on the engine.
func onSQLite(t *testing.T, answer model) *rig {
	return newRig(t, stores.Open(t, stores.Address(t, "sqlite")), answer)
}

func onEachEngine(t *testing.T, answer model, test func(*testing.T, *rig)) {
	stores.Each(t, func(t *testing.T, st *store.Store) { test(t, newRig(t, st, answer)) })
}

// suiteOf returns one whose cases ask "q1", "q2" and so on, and expect to hear that again.
func suiteOf(count int, models ...string) *eval.Suite {
	suite := &eval.Suite{Request: &agx.Request{MaxTokens: 100}}
	for _, name := range models {
		suite.Candidates = append(suite.Candidates, eval.Candidate{Model: name})
	}
	for i := range count {
		question := fmt.Sprint("q", i+1)
		suite.Cases = append(suite.Cases, eval.Case{Prompt: question, Expect: eval.Expect{Equals: &question}})
	}
	return suite
}

func (r *rig) complete(suite *eval.Suite, opts eval.RunOptions) *eval.Result {
	r.t.Helper()
	res, err := r.Run(r.t.Context(), suite, opts)
	check.NoError(r.t, err)
	check.Equal(r.t, "status", res.Status, agent.StatusCompleted)
	return res
}

func (r *rig) ledger() store.Totals {
	r.t.Helper()
	report, err := r.store.Usage(r.t.Context(), store.UsageQuery{})
	check.NoError(r.t, err)
	return report.Total
}

// scores returns each model's passes, failures and errors.
func scores(res *eval.Result) (all []string) {
	for _, s := range res.Models {
		all = append(all, fmt.Sprintf("%s %d/%d/%d", s.Model, s.Passed, s.Failed, s.Errors))
	}
	return all
}

// findings returns a trial's outcome, and the details of its checks.
func findings(trial eval.Trial) string {
	pieces := []string{string(trial.Outcome)}
	for _, found := range trial.Checks {
		if found.Detail != "" {
			pieces = append(pieces, found.Detail)
		}
	}
	return strings.Join(pieces, ": ")
}

func notesOf(res *eval.Result) string { return strings.Join(res.Notes, "\n") }

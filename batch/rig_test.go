package batch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const (
	onOpenAI = "openai:gpt-6-luna"
	onClaude = "claude:claude-sonnet-5-5"
)

// rig is a runner whose providers are a simulator on loopback, which answers "q1" with "re: q1".
type rig struct {
	*batch.Runner
	t      *testing.T
	store  *store.Store
	client *agx.Client
	sim    *agxtest.Simulator
	url    string

	// These may be set while no batch is under way. OnAsk runs before the simulator answers a line.
	onAsk     hook[func(text string)]
	plan      hook[func(agxtest.Batch) agxtest.BatchPlan]
	intercept hook[func(http.ResponseWriter, *http.Request)]

	mu    sync.Mutex
	asked map[string]int
}

type hook[F any] struct{ atomic.Pointer[F] }

func (h *hook[F]) set(f F) { h.Store(&f) }

func newRig(t *testing.T, st *store.Store) *rig {
	r := &rig{t: t, store: st, asked: map[string]int{}}
	r.sim = agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: r.answer, Batch: r.planFor})
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.url = server.URL
	r.client, r.Runner = newRunner(t, st, r.url)
	return r
}

func newRunner(t *testing.T, st *store.Store, url string) (*agx.Client, *batch.Runner) {
	client, err := agx.NewClient(testkit.Options(url, agx.HTTPOptions{}))
	check.NoError(t, err)
	runner, err := batch.NewRunner(batch.Options{Client: client, Store: st})
	check.NoError(t, err)
	return client, runner
}

// onSQLite is for what does not depend on the engine.
func onSQLite(t *testing.T) *rig { return newRig(t, stores.Open(t, stores.Address(t, "sqlite"))) }

func onEachEngine(t *testing.T, test func(*testing.T, *rig)) {
	stores.Each(t, func(t *testing.T, st *store.Store) { test(t, newRig(t, st)) })
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	if intercept := r.intercept.Load(); intercept != nil {
		(*intercept)(w, req)
		return
	}
	r.sim.ServeHTTP(w, req)
}

func (r *rig) answer(p agxtest.Prompt) *agxtest.Answer {
	r.mu.Lock()
	r.asked[p.Text]++
	r.mu.Unlock()
	if onAsk := r.onAsk.Load(); onAsk != nil {
		(*onAsk)(p.Text)
	}
	return &agxtest.Answer{Text: "re: " + p.Text}
}

func (r *rig) planFor(b agxtest.Batch) agxtest.BatchPlan {
	if plan := r.plan.Load(); plan != nil {
		return (*plan)(b)
	}
	return agxtest.BatchPlan{}
}

// calls returns how often the model has been asked anything.
func (r *rig) calls() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, times := range r.asked {
		count += times
	}
	return count
}

func ask(model, text string) *agx.Request {
	return &agx.Request{Model: model, MaxTokens: 100, Messages: []agx.Message{agx.User(text)}}
}

// questions returns lines that ask "q1", "q2" and so on, of the models in turn.
func questions(count int, models ...string) batch.Lines {
	var requests []*agx.Request
	for i := range count {
		requests = append(requests, ask(models[i%len(models)], fmt.Sprint("q", i+1)))
	}
	return batch.Requests(requests...)
}

// answers returns what outcomes does for questions that were all answered.
func answers(count int) []string {
	var all []string
	for i := range count {
		all = append(all, fmt.Sprintf("%d re: q%d", i+1, i+1))
	}
	return all
}

func (r *rig) complete(in batch.Input, opts batch.RunOptions) *batch.Batch {
	r.t.Helper()
	b, err := r.Run(r.t.Context(), in, opts)
	check.NoError(r.t, err)
	check.Equal(r.t, "status", b.Status, "completed")
	return b
}

func (r *rig) results(id string) []batch.Result {
	r.t.Helper()
	var all []batch.Result
	for result, err := range r.Results(r.t.Context(), id) {
		check.NoError(r.t, err)
		all = append(all, result)
	}
	return all
}

// outcomes gives each line's number, with its answer, its error's code if that is AGX's own, or else the kind.
func (r *rig) outcomes(id string) []string {
	r.t.Helper()
	var all []string
	for _, result := range r.results(id) {
		var outcome string
		switch {
		case result.Error == nil:
			outcome = result.Response.Text()
		case result.Error.Code != "" && result.Error.Status == 0:
			outcome = result.Error.Code
		default:
			outcome = string(result.Error.Kind)
		}
		all = append(all, fmt.Sprint(result.Line, " ", outcome))
	}
	return all
}

func (r *rig) ledger() store.Totals {
	r.t.Helper()
	report, err := r.store.Usage(r.t.Context(), store.UsageQuery{})
	check.NoError(r.t, err)
	return report.Total
}

package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
)

const storedSchema = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`

// storedModel calls a tool if it has one, needs a correction for "mend", and otherwise echoes.
func storedModel(p agxtest.Prompt) *agxtest.Answer {
	switch {
	case len(p.Tools) > 0 && len(p.Results) == 0:
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: p.Tools[0], Arguments: `{"n":7}`}}}
	case strings.HasPrefix(p.Text, "That was not accepted"):
		return say(`{"n": 1}`)
	}
	return echo(p)
}

func storedRequest(model, prompt string) *agx.Request {
	return &agx.Request{Model: model, Messages: []agx.Message{agx.User(prompt)}}
}

// storedAsk records a request, and returns its conversation.
func storedAsk(r *rig, req *agx.Request) string {
	r.t.Helper()
	res, err := r.client.With(r.store.Recorder()).Do(r.t.Context(), req)
	check.NoError(r.t, err)
	return res.Conversation
}

func storedDraw(t *testing.T, st *store.Store, opts eval.SampleOptions) *eval.Suite {
	t.Helper()
	suite, err := eval.FromStore(t.Context(), st, opts)
	check.NoError(t, err)
	return suite
}

func storedNames(suite *eval.Suite) (names []string) {
	for _, c := range suite.Cases {
		names = append(names, c.Name)
	}
	return names
}

func storedAnswers(suite *eval.Suite) string {
	var texts []string
	for _, c := range suite.Cases {
		texts = append(texts, c.Stored.Text)
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func storedJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	check.NoError(t, err)
	return string(text)
}

func storedTeam() *agent.Team {
	count := &agent.Tool{Name: "count", Parameters: json.RawMessage(storedSchema)}
	count.Run = func(context.Context, agent.Call) (agent.Result, error) { return agent.Result{Output: "seven"}, nil }
	clerk := &agent.Agent{Name: "clerk", Model: older, Instructions: "Count.", Tools: []*agent.Tool{count}}
	return &agent.Team{Name: "desk", Agents: []*agent.Agent{clerk}}
}

func storedRun(r *rig, team *agent.Team, in agent.Input) *agent.Run {
	r.t.Helper()
	runs, err := agent.NewRunner(agent.Options{Client: r.client, Store: r.store, Teams: []*agent.Team{team}})
	check.NoError(r.t, err)
	run, _ := runs.Run(r.t.Context(), in) // some are meant not to complete
	return run
}

func storedBatch(r *rig, requests ...*agx.Request) *batch.Batch {
	r.t.Helper()
	runner, err := batch.NewRunner(batch.Options{Client: r.client, Store: r.store})
	check.NoError(r.t, err)
	done, err := runner.Run(r.t.Context(), batch.Input{Lines: batch.Requests(requests...)}, batch.RunOptions{})
	check.NoError(r.t, err)
	return done
}

func storedThroughGateway(r *rig, body string) {
	r.t.Helper()
	front, err := server.New(server.Options{Client: r.client, Store: r.store, ProviderOptions: []string{"web_search"}})
	check.NoError(r.t, err)
	gate := gateway.New(front, gateway.Options{})
	req := httptest.NewRequestWithContext(r.t.Context(), http.MethodPost, "http://127.0.0.1/v1/responses", strings.NewReader(body))
	req.RemoteAddr = "127.0.0.1:1"
	req.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	gate.ServeHTTP(reply, req)
	check.Equal(r.t, "the status of "+reply.Body.String(), reply.Code, http.StatusOK)
}

// storedFirstRelease imports what the first release has exported.
func storedFirstRelease(t *testing.T, st *store.Store) {
	t.Helper()
	export, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "v1", "export.jsonl"))
	check.NoError(t, err)
	_, err = st.Import(t.Context(), bytes.NewReader(export))
	check.NoError(t, err)
}

// storedFill adds a conversation for each number, with one call that has a real one's JSON, and settings that depend on
// it.
func storedFill(t testing.TB, st *store.Store, from, upto int, settings func(int) string) {
	t.Helper()
	provider := agxtest.Script(agxtest.Reply{Text: strings.Repeat("An answer of a few lines. ", 20)})
	var record store.Call
	client := provider.Client().With(store.Observe(func(_ context.Context, call store.Call) { record = call }))
	_, err := client.Do(t.Context(), storedRequest("", "question"))
	check.NoError(t, err)

	const perTransaction = 500
	for first := from; first < upto; first += perTransaction {
		check.NoError(t, storage.Of(st).Write(t.Context(), func(tx *storage.Tx) error {
			for n := first; n < min(first+perTransaction, upto); n++ {
				c := storage.NewConversation(fmt.Sprint(n), "")
				c.Status = string(agx.StatusCompleted)
				tx.SaveConversation(c, storage.Encode([]agx.Message{agx.User("question"), agx.Assistant("answer")}))
				record.ID = fmt.Sprint("call-", n)
				body, _ := record.MarshalJSON()
				request := fmt.Appendf(nil, `{"settings":%s,"messages":[{"of":"conversation","upto":1}]}`, jsonx.Quote(settings(n)))
				tx.InsertCall(c, storage.NewCall(body, request, storage.Totals(record.Totals())))
			}
			return nil
		}))
	}
}

func storedPlain(int) string { return "{}" }

func TestASampleHasEveryKindOfTrafficAndRunsOnAnotherModel(t *testing.T) {
	onEachEngine(t, storedModel, func(t *testing.T, r *rig) {
		long := strings.Repeat("long ", 1000)
		plain := storedRequest(older, "plain")
		plain.Fallback = []string{arbiter}
		plain.Stream = true
		plain.Affinity = "ann"
		plain.Metadata = map[string]string{"user": "ann"}
		plain.MaxTokens = 2000
		plain.ProviderOptions = map[string]json.RawMessage{"openai-chat": raw(`{"models":["other"],"top_k":3}`)}
		conversation := storedAsk(r, plain)
		storedAsk(r, &agx.Request{Conversation: conversation, Messages: []agx.Message{agx.User(long)}})
		storedThroughGateway(r, `{"model":"`+older+`","input":"gateway"}`)
		run := storedRun(r, storedTeam(), agent.Input{Prompt: "team"})
		lines := storedBatch(r, storedRequest(older, "line"), storedRequest(older, long))

		suite := storedDraw(t, r.store, eval.SampleOptions{})
		check.Equal(t, "sample", *suite.Sample, eval.Sample{Calls: 7, Conversations: 5})
		cases := map[string]eval.Case{}
		for _, c := range suite.Cases {
			cases[c.Name] = c
		}
		check.Equal(t, "cases", len(cases), 7)
		check.Equal(t, "request", storedJSON(t, cases[conversation+" call 1"].Request), storedJSON(t, &agx.Request{
			Type: agx.TypeText, Messages: plain.Messages, MaxTokens: 2000,
			ProviderOptions: map[string]json.RawMessage{"openai-chat": raw(`{"top_k":3}`)},
		}))
		check.Equal(t, "history", len(cases[conversation+" call 2"].Request.Messages), 3)
		check.Equal(t, "an agent's calls", storedJSON(t, cases[run.Conversation+" call 1"].Stored.Calls), `[{"name":"count","arguments":{"n":7}}]`)
		check.Equal(t, "a line's answer", cases[lines.ID+" line 2"].Stored.Text, long)

		var spent agx.USD
		for _, c := range suite.Cases {
			spent = spent.Add(c.Stored.USD)
		}
		check.Equal(t, "cost", spent, r.ledger().USD.Add(r.ledger().SimulatedUSD))
		whole, err := r.store.Conversation(t.Context(), conversation)
		check.NoError(t, err)
		check.Equal(t, "latency", cases[conversation+" call 1"].Stored.Seconds, float64(whole.Calls[0].LatencyMS)/1000)

		suite.Candidates = []eval.Candidate{{Model: newer}}
		check.Equal(t, "scores", scores(r.complete(suite, eval.RunOptions{})), []string{newer + " 7/0/0"})
		r.complete(&eval.Suite{Candidates: []eval.Candidate{{Team: storedTeam()}}, Cases: []eval.Case{{Prompt: "trial"}}}, eval.RunOptions{})
		check.Equal(t, "after evaluations", storedDraw(t, r.store, eval.SampleOptions{}).Sample, suite.Sample)
	})
}

func TestWhatWasNoWholeAnswerIsNotCounted(t *testing.T) {
	onEachEngine(t, storedModel, func(t *testing.T, r *rig) {
		cut := storedRequest(older, strings.Repeat("cut ", 100))
		cut.MaxTokens = 16
		corrected := storedRequest(older, "mend")
		corrected.Schema = raw(storedSchema)
		corrected.Corrections = 1
		embedding := &agx.Request{Model: "text-embedding-3-small", Input: []string{"vector"}}
		refused := storedRequest(older, "refused")
		refused.ProviderOptions = map[string]json.RawMessage{"openai": raw(`{"no_such_key":1}`)}
		for _, req := range []*agx.Request{cut, corrected, embedding} {
			storedAsk(r, req)
		}
		_, err := r.client.With(r.store.Recorder()).Do(t.Context(), refused)
		check.Contains(t, fmt.Sprint(err), "no_such_key")
		storedBatch(r, cut, corrected, embedding, refused)
		check.NoError(t, r.store.Delete(t.Context(), storedAsk(r, storedRequest(older, "deleted"))))

		_, err = eval.FromStore(t.Context(), r.store, eval.SampleOptions{})
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, err.Error(), "no stored call matches")

		r.sim.Inject(agxtest.Fault{Status: http.StatusInternalServerError})
		r.client = r.client.With(r.store.ReplyCache(store.ReplyCacheOptions{TTL: time.Hour}))
		conversation := storedAsk(r, storedRequest(older, "retried"))
		storedAsk(r, storedRequest(older, "retried"))
		suite := storedDraw(t, r.store, eval.SampleOptions{})
		check.Equal(t, "sample", *suite.Sample, eval.Sample{Calls: 1, Conversations: 1})
		check.Equal(t, "names", storedNames(suite), []string{conversation + " call 2"})
	})
}

func TestCallsThatCannotBeSentAgainAreSkippedAndCounted(t *testing.T) {
	onEachEngine(t, storedModel, func(t *testing.T, r *rig) {
		storedFirstRelease(t, r.store)
		hosted := storedRequest(older, "hosted")
		hosted.Tools = []agx.Tool{agx.WebSearch()}
		storedAsk(r, hosted)
		storedBatch(r, hosted)
		storedThroughGateway(r, `{"model":"`+older+`","input":"gateway","tools":[{"type":"web_search"}]}`)
		unfit := []string{
			`{"providerOptions":{"openai":{"tools":[{"type":"web_search"}]}}}`,
			`{"providerOptions":{"openai-chat":{"web_search_options":{}}}}`,
			`{"providerOptions":{"claude":{"mcp_servers":[]}}}`,
			`{"providerOptions":{"openai":{"previous_response_id":"resp_1"}}}`,
			`{"providerOptions":{"openai":{"api_key":"****"}}}`,
			`{"providerOptions":{"openai":{"api_key":"imported"}}}`,
			`damaged`,
		}
		storedFill(t, r.store, 0, len(unfit), func(n int) string { return unfit[n] })

		_, err := eval.FromStore(t.Context(), r.store, eval.SampleOptions{})
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, err.Error(), "matched: 19;", "without the request: 10;", "not stored: 9)")

		storedAsk(r, storedRequest(older, "fit"))
		suite := storedDraw(t, r.store, eval.SampleOptions{})
		check.Equal(t, "sample", *suite.Sample, eval.Sample{Calls: 20, Conversations: 1, NoRequest: 10, Unfit: 9})
		check.Equal(t, "answers", storedAnswers(suite), "fit")
	})
}

func TestTheFirstReleasesOwnFileIsCountedEvenIfItCanOnlyBeRead(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "v1", "agx.db"))
	check.NoError(t, err)
	for _, mode := range []os.FileMode{0o600, 0o400} {
		path := filepath.Join(t.TempDir(), "agx.db")
		check.NoError(t, os.WriteFile(path, data, mode))
		opts := eval.SampleOptions{Filter: store.Filter{Model: "openai:gpt-6-luna", Search: "colour"}}
		_, err = eval.FromStore(t.Context(), stores.Open(t, path), opts)
		check.Contains(t, fmt.Sprint(err), "matched: 1;", "without the request: 1;")
	}
}

func TestFiltersPickCallsOrTheirConversations(t *testing.T) {
	onEachEngine(t, storedModel, func(t *testing.T, r *rig) {
		conversation := storedAsk(r, storedRequest(older, "first"))
		middle := time.Now()
		moved := storedRequest(newer, "second")
		moved.Conversation = conversation
		storedAsk(r, moved)
		r.sim.Inject(agxtest.Fault{Status: http.StatusInternalServerError})
		storedAsk(r, storedRequest("openai-chat:llama3:8b", "retried"))
		storedAsk(newRig(t, r.store.As("acme"), storedModel), storedRequest("openai-chat:"+older, "owned"))

		for filter, want := range map[store.Filter]string{
			{Limit: 1, Cursor: "unread"}:     "first owned retried second",
			{Model: older}:                   "first owned",
			{Model: "OpenAI:" + older}:       "first",
			{Model: "anthropic:" + newer}:    "second",
			{Model: "llama3:8b"}:             "retried",
			{Model: "openai-chat:llama3:8b"}: "retried",
			{Until: middle}:                  "first",
			{Since: middle}:                  "owned retried second",
			{Search: "second"}:               "first second",
			{Search: "second", Model: older}: "first",
			{FailedCall: true}:               "retried",
			{Status: agx.StatusCompleted}:    "first owned retried second",
		} {
			check.Equal(t, fmt.Sprintf("%+v", filter), storedAnswers(storedDraw(t, r.store, eval.SampleOptions{Filter: filter})), want)
		}
		check.Equal(t, "an owner's", storedAnswers(storedDraw(t, r.store.As("acme"), eval.SampleOptions{})), "owned")

		for opts, want := range map[*eval.SampleOptions]string{
			{Size: -1}:                             "from 1 to 10000",
			{Size: 10_001}:                         "from 1 to 10000",
			{Filter: store.Filter{Status: "done"}}: "a status is",
			{Filter: store.Filter{Status: agx.StatusFailed}}:   "no stored call matches",
			{Filter: store.Filter{Model: "claude:" + older}}:   "no stored call matches",
			{Filter: store.Filter{Model: "openai-chat:"}}:      "no stored call matches",
			{Filter: store.Filter{Model: "' OR 1 = 1 --\x00"}}: "no stored call matches",
		} {
			_, err := eval.FromStore(t.Context(), r.store, *opts)
			check.ErrorIs(t, err, agx.KindInvalidInput)
			check.Contains(t, err.Error(), want)
		}
	})
}

func TestASampleIsUniformAndChangesLittleAsTheStoreGrows(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	storedFill(t, st, 0, 10, storedPlain)
	drawn := map[string]int{}
	for seed := range int64(200) {
		drawn[storedDraw(t, st, eval.SampleOptions{Size: 1, Seed: seed}).Cases[0].Name]++
	}
	check.Equal(t, "calls that were ever drawn", len(drawn), 10)
	chiSquared := 0.0
	for _, count := range drawn {
		chiSquared += float64((count-20)*(count-20)) / 20
	}
	check.Equal(t, "chi squared, up to its 99.9th percentile", chiSquared, min(chiSquared, 27.88))

	storedFill(t, st, 10, 100, storedPlain)
	before := storedNames(storedDraw(t, st, eval.SampleOptions{}))
	check.Equal(t, "the default size", len(before), 50)
	check.Equal(t, "a smaller one", storedNames(storedDraw(t, st, eval.SampleOptions{Size: 5})), before[:5])
	storedFill(t, st, 100, 110, storedPlain)
	isNew := func(name string) bool { return !slices.Contains(before, name) }
	kept := slices.DeleteFunc(storedNames(storedDraw(t, st, eval.SampleOptions{})), isNew)
	check.Equal(t, "those that stay", kept, before[:max(len(kept), 40)])
}

func TestDrawingGoesOnHoweverManyCallsAreUnfit(t *testing.T) {
	const calls = 120
	plain := stores.Open(t, stores.Address(t, "sqlite"))
	storedFill(t, plain, 0, calls, storedPlain)
	last := storedNames(storedDraw(t, plain, eval.SampleOptions{Size: calls}))[calls-1]

	stores.Each(t, func(t *testing.T, st *store.Store) {
		storedFill(t, st, 0, calls, func(n int) string {
			if fmt.Sprint(n, " call 1") == last {
				return "{}"
			}
			return `{"tools":[{"type":"web_search"}]}`
		})
		suite := storedDraw(t, st, eval.SampleOptions{Size: 1})
		check.Equal(t, "names", storedNames(suite), []string{last})
		check.Equal(t, "sample", *suite.Sample, eval.Sample{Calls: calls, Conversations: 1, Unfit: calls - 1})
	})
}

func BenchmarkFromStore(b *testing.B) {
	const calls = 100_000
	for _, engine := range stores.Engines {
		b.Run(engine, func(b *testing.B) {
			st := stores.Open(b, stores.Address(b, engine))
			storedFill(b, st, 0, calls, storedPlain)
			check.NoError(b, storage.Of(st).UpdateSearchIndex(b.Context()))
			for name, opts := range map[string]eval.SampleOptions{
				"default": {},
				"largest": {Size: 10_000},
				"search":  {Filter: store.Filter{Search: "question", Status: agx.StatusCompleted}},
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						suite, err := eval.FromStore(b.Context(), st, opts)
						check.NoError(b, err)
						check.Equal(b, "calls", suite.Sample.Calls, calls)
					}
				})
			}
		})
	}
}

func TestSimulatedCallsAreDrawnOnlyIfThereAreNoOthers(t *testing.T) {
	r := onSQLite(t, storedModel)
	cfg := new(config.Config)
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: echo}).Client())
	simulated, err := cfg.Client()
	check.NoError(t, err)
	_, err = simulated.With(r.store.Recorder()).Do(t.Context(), storedRequest(older, "tried"))
	check.NoError(t, err)
	check.Equal(t, "alone", storedAnswers(storedDraw(t, r.store, eval.SampleOptions{})), "tried")

	storedAsk(r, storedRequest(older, "real"))
	check.Equal(t, "beside a real one", storedAnswers(storedDraw(t, r.store, eval.SampleOptions{})), "real")
}

package replay_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/asker"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/replay"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
	"github.com/agx-framework/agx/worker"
)

func newStore(t *testing.T) *store.Store {
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "agx.db"))
	check.NoError(t, err)
	t.Cleanup(func() { st.Close() })
	return st
}

func TestAgentsThatAskTheSameGetTheirOwnReplies(t *testing.T) {
	askAs := func(client *agx.Client, agents ...string) (texts []string) {
		for _, name := range agents {
			res, err := client.Do(asker.With(t.Context(), name), ask(local, "Vote."))
			check.NoError(t, err)
			texts = append(texts, res.Text())
		}
		return texts
	}
	dir := t.TempDir()
	askAs(recording(t, dir, testkit.NewScript(saying("yes"), saying("no"))), "ann", "bob")
	check.Equal(t, "the votes", askAs(replaying(t, dir), "bob", "ann"), []string{"no", "yes"})
	check.Equal(t, "a renamed agent's", askAs(replaying(t, dir), "cy", "cy"), []string{"yes", "no"})
}

func TestIDsThatAGXMadeUpStillMatch(t *testing.T) {
	noID := testkit.Canned{Body: `{"choices":[{"message":{"tool_calls":[{"function":{"name":"weather",
		"arguments":"{\"city\":\"Oslo\",\"altitude\":1.50}"}}]},"finish_reason":"tool_calls"}]}`}
	dir := t.TempDir()
	var transport http.RoundTripper = testkit.NewScript(noID, saying("Dry."))
	want := toolLoop(t, recording(t, dir, transport), local, false)
	got := toolLoop(t, replaying(t, dir), local, false)
	checkReplayed(t, got[1], want[1])
	check.Equal(t, "the arguments", got[0].ToolCalls()[0].Arguments, `{"city":"Oslo","altitude":1.50}`)
	check.Contains(t, textIn(t, dir), `"tool_call_id": "<call 1>"`)
}

func TestAWorkerDoesNotWaitForAMissToPass(t *testing.T) {
	runWith := func(client *agx.Client, fallback string) *agent.Run {
		team := &agent.Team{Name: "desk", Agents: []*agent.Agent{{Name: "clerk", Model: luna, Fallback: []string{fallback}}}}
		runner, err := agent.NewRunner(agent.Options{Client: client, Store: newStore(t), Teams: []*agent.Team{team}})
		check.NoError(t, err)
		w, err := worker.New(t.Context(), runner, worker.Options{})
		check.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		var working sync.WaitGroup
		working.Go(func() { check.NoError(t, w.Run(ctx)) })
		defer working.Wait()
		defer stop()

		run, err := runner.Start(ctx, agent.Input{Prompt: "Hello"})
		check.NoError(t, err)
		for !run.Status.Ended() && run.RetryAt.IsZero() {
			time.Sleep(5 * time.Millisecond)
			run, err = runner.Get(ctx, run.ID)
			check.NoError(t, err)
		}
		return run
	}
	dir := t.TempDir()
	simulator := newSimulator()
	simulator.Inject(agxtest.Fault{Status: 503})
	recorded := runWith(recording(t, dir, simulator.Client().Transport, noRetries), "claude:claude-haiku-5-5")
	check.Equal(t, "the recorded run", recorded.Status, agent.StatusCompleted)
	missed := runWith(replaying(t, dir, noRetries), "claude:claude-sonnet-5-5")
	check.Equal(t, "the run that missed", missed.Status, agent.StatusFailed)
}

func TestAReplayUsesUpNoCap(t *testing.T) {
	dir := t.TempDir()
	simulator := newSimulator()
	simulator.Inject(agxtest.Fault{Break: agxtest.BreakReset})
	answer(t, recording(t, dir, simulator.Client().Transport), ask(luna, "Hello"))

	st := newStore(t)
	key, token, err := st.CreateKey(t.Context(), store.Key{Owner: "ann", Scopes: []store.KeyScope{"call"}, CapUSD: agx.Dollars(1)})
	check.NoError(t, err)
	api, err := server.New(server.Options{Client: replaying(t, dir), Store: st})
	check.NoError(t, err)
	body := `{"model":"` + luna + `","messages":[{"role":"user","content":"Hello"}]}`
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/api/v1/requests", strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	res := httptest.NewRecorder()
	api.ServeHTTP(res, req)
	check.Contains(t, res.Body.String(), "a recording answered")

	after, err := st.Key(t.Context(), key.ID)
	check.NoError(t, err)
	check.Equal(t, "what the key has spent", after.SpentUSD, agx.USD{})
}

// through returns a client with keys, which always has the same address.
func through(t *testing.T, client *http.Client) *agx.Client {
	opts := testkit.Options("http://127.0.0.1:1", agx.HTTPOptions{Client: client})
	opts.Backoff = time.Hour
	return clientOf(t, opts)
}

func wrapped(client *http.Client) *http.Client {
	return &http.Client{Transport: testkit.Transport(client.Transport.RoundTrip)}
}

func TestTheReplyCacheHidesNoCallAndNoMiss(t *testing.T) {
	dir := t.TempDir()
	cache := newStore(t).ReplyCache(store.ReplyCacheOptions{})
	answers(t, through(t, &http.Client{Transport: testkit.NewScript(saying("cached"))}).With(cache), "Hi", "Bye")

	recorder := recorderOf(t, dir, testkit.NewScript(saying("first"), saying("second")))
	want := []string{"first", "second"}
	check.Equal(t, "the recorded answers", answers(t, through(t, recorder).With(cache), "Hi", "Hi"), want)
	player := through(t, playerOf(t, dir)).With(cache)
	check.Equal(t, "the replayed answers", answers(t, player, "Hi", "Hi"), want)
	_, err := send(t, player, ask(local, "Bye"))
	check.ErrorIs(t, err, replay.ErrMiss)
}

func TestAWrappedPlayerIsStillNoProvider(t *testing.T) {
	dir := t.TempDir()
	busy := testkit.Canned{Status: http.StatusServiceUnavailable, Body: "{}"}
	answers(t, recording(t, dir, testkit.NewScript(busy, saying("first"), saying("second"))), "Hi", "Hi")

	var simulated []bool
	observer := store.Observe(func(_ context.Context, call store.Call) { simulated = append(simulated, call.Simulated) })
	client := through(t, wrapped(playerOf(t, dir))).With(observer, newStore(t).ReplyCache(store.ReplyCacheOptions{}))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for _, want := range []string{"first", "second"} {
		res, err := client.Do(ctx, ask(local, "Hi"))
		check.NoError(t, err)
		check.Equal(t, "the answer", res.Text(), want)
	}
	check.Equal(t, "the calls that count as simulated", simulated, []bool{true, true, true})
}

func TestAServerCannotPassForARecording(t *testing.T) {
	canned := saying("Hi")
	canned.Headers = map[string]string{"Agx-Replayed": "true"}
	res := answer(t, through(t, &http.Client{Transport: testkit.NewScript(canned)}), ask(local, "Hi"))
	check.Equal(t, "simulated", res.Warned(agx.WarnSimulated), false)
}

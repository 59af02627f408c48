package store_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

const (
	onResponses = "openai:gpt-6-luna"
	onClaude    = "claude:claude-sonnet-5-5"
	onChat      = "openai-chat:local-model"
)

// rig is a recording client in front of a simulator.
type rig struct {
	*agx.Client
	sim *agxtest.Simulator
}

func newRig(t *testing.T, st *store.Store) rig {
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true})
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: sim.Client()}))
	check.NoError(t, err)
	return rig{Client: client.With(st.Recorder()), sim: sim}
}

func (r rig) lastBody() string {
	requests := r.sim.Requests()
	return string(requests[len(requests)-1].Body)
}

func scripted(st *store.Store, replies ...agxtest.Reply) *agx.Client {
	return agxtest.Script(replies...).Client().With(st.Recorder())
}

// answer sends a request that must be answered and stored.
func answer(t *testing.T, client *agx.Client, req agx.Request) *agx.Response {
	t.Helper()
	res, err := client.Do(t.Context(), &req)
	check.NoError(t, err)
	if res.Conversation == "" {
		t.Fatalf("the reply was not stored: %v", res.Warnings)
	}
	return res
}

func saying(model, conversation, text string) agx.Request {
	return agx.Request{Model: model, Conversation: conversation, Messages: []agx.Message{agx.User(text)}}
}

func create(t *testing.T, st *store.Store, messages ...agx.Message) string {
	t.Helper()
	id, err := st.Create(t.Context(), messages...)
	check.NoError(t, err)
	return id
}

func fork(t *testing.T, st *store.Store, id string, length int) string {
	t.Helper()
	id, err := st.Fork(t.Context(), id, length)
	check.NoError(t, err)
	return id
}

func load(t *testing.T, st *store.Store, id string) *store.Conversation {
	t.Helper()
	c, err := st.Conversation(t.Context(), id)
	check.NoError(t, err)
	return c
}

// listed returns the ids on one page.
func listed(t *testing.T, st *store.Store, f store.Filter) []string {
	t.Helper()
	page, err := st.List(t.Context(), f)
	check.NoError(t, err)
	ids := []string{}
	for _, c := range page.Conversations {
		ids = append(ids, c.ID)
	}
	return ids
}

// only returns the store's one conversation.
func only(t *testing.T, st *store.Store) *store.Conversation {
	t.Helper()
	ids := listed(t, st, store.Filter{})
	if len(ids) != 1 {
		t.Fatalf("the store has %d conversations, want 1", len(ids))
	}
	return load(t, st, ids[0])
}

func export(t *testing.T, st *store.Store, ids ...string) string {
	t.Helper()
	var out strings.Builder
	check.NoError(t, st.Export(t.Context(), &out, ids...))
	return out.String()
}

func importAll(t *testing.T, st *store.Store, text string) store.ImportResult {
	t.Helper()
	result, err := st.Import(t.Context(), strings.NewReader(text))
	check.NoError(t, err)
	return result
}

// number runs a query for one integer.
func number(t testing.TB, st *store.Store, query string) (n int) {
	t.Helper()
	check.NoError(t, storage.Of(st).Pool().QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func rows(t *testing.T, st *store.Store, table string) int {
	t.Helper()
	return number(t, st, "SELECT count(*) FROM "+table)
}

// wantEmpty allows only the ledger to be left.
func wantEmpty(t *testing.T, st *store.Store) {
	t.Helper()
	for _, table := range []string{"agx_conversations", "agx_messages", "agx_calls WHERE length(body) > 0", "agx_blobs", "agx_blob_uses", "agx_runs", "agx_entries", "agx_passages", "agx_handles", "agx_batch_lines"} {
		check.Equal(t, "rows of "+table, rows(t, st, table), 0)
	}
}

// picture returns a file that passes for a PNG, different for each seed.
func picture(seed byte) agx.File {
	data := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return agx.File{Name: "receipt.png", Data: append([]byte("\x89PNG\r\n\x1a\n"), data...)}
}

func showing(t *testing.T, file agx.File) agx.Message {
	t.Helper()
	part, err := file.Part()
	check.NoError(t, err)
	m := agx.User("Look")
	m.Content = append(m.Content, part)
	return m
}

// transcript joins the messages' texts with "|".
func transcript(messages []agx.Message) string {
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.Text()
	}
	return strings.Join(texts, "|")
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	check.NoError(t, err)
	return string(data)
}

func wantIDs(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	check.Equal(t, what, strings.Join(got, " "), strings.Join(want, " "))
}

// wantError is check.ErrorIs with a label, for the cases of a loop.
func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: the error is %v, want %v", what, got, want)
	}
}

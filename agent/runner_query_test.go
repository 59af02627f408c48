package agent_test

import (
	"bytes"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func wantListed(t *testing.T, runner *agent.Runner, f agent.Filter, want ...*agent.Run) {
	t.Helper()
	runs, err := runner.List(t.Context(), f)
	check.NoError(t, err)
	titles := func(runs []*agent.Run) (all []string) {
		for _, run := range runs {
			all = append(all, run.ID+" "+run.Title)
		}
		return all
	}
	check.Equal(t, "the runs for "+f.Search+f.Owner, titles(runs), titles(want))
}

func (r *rig) prompt(conversation, text string, status agent.Status) *agent.Run {
	r.t.Helper()
	return r.expect(status)(r.Run(r.t.Context(), agent.Input{Conversation: conversation, Prompt: text}))
}

func enqueue(t *testing.T, runner *agent.Runner, text string) *agent.Run {
	t.Helper()
	run, err := runner.Start(t.Context(), agent.Input{Prompt: text})
	check.NoError(t, err)
	return run
}

// reimport deletes some runs' conversations, which must be all that the store has, and imports them again.
func (r *rig) reimport(runs ...*agent.Run) {
	r.t.Helper()
	var export bytes.Buffer
	check.NoError(r.t, r.Store().Export(r.t.Context(), &export))
	for _, run := range runs {
		check.NoError(r.t, r.Store().Delete(r.t.Context(), run.Conversation))
	}
	var passages int
	check.NoError(r.t, storage.Of(r.Store()).Pool().QueryRow("SELECT count(*) FROM agx_passages").Scan(&passages))
	check.Equal(r.t, "words left behind", passages, 0)
	_, err := r.Store().Import(r.t.Context(), &export)
	check.NoError(r.t, err)
}

func TestSearchFindsOnlyTheRunsWithTheWords(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, solo(), says("It is a heron."), says("It is an egret."), says("It is a stork."))
		earlier, err := st.Create(t.Context(), agx.User("Hello"), agx.Assistant("Hi"))
		check.NoError(t, err)
		first := r.prompt(earlier, "Name the grey bird", agent.StatusCompleted)
		second := r.prompt(earlier, "Name the white bird", agent.StatusCompleted)
		other := r.prompt("", "Name the bird of the café", agent.StatusCompleted)

		checkAll := func() {
			wantListed(t, r.Runner, agent.Filter{Search: "GREY bird"}, first)
			wantListed(t, r.Runner, agent.Filter{Search: "heron"}, first)
			wantListed(t, r.Runner, agent.Filter{Search: "egr*"}, second)
			wantListed(t, r.Runner, agent.Filter{Search: "cafe"}, other)
			wantListed(t, r.Runner, agent.Filter{Search: "grey white"})
			wantListed(t, r.Runner, agent.Filter{Search: "hello"})
			wantListed(t, r.Runner, agent.Filter{Search: "bird", Limit: 2}, other, second)
			wantListed(t, r.Runner, agent.Filter{Search: "bird", Before: second.ID}, first)
			wantListed(t, r.Runner, agent.Filter{Search: "bird", Team: "another"})
		}
		checkAll()
		r.reimport(first, other)
		checkAll()

		r.exec("UPDATE agx_runs SET history = NULL") // as the first release leaves it
		wantListed(t, r.Runner, agent.Filter{Search: "heron"}, second, first)

		_, err = r.List(t.Context(), agent.Filter{Search: "?"})
		check.ErrorIs(t, err, agx.KindInvalidInput)
	})
}

func TestSearchFindsARunThatHasNotEnded(t *testing.T) {
	for name, guards := range map[string][]agent.Guard{"unguarded": nil, "guarded": {noPoison}} {
		t.Run(name, func(t *testing.T) {
			stores.Each(t, func(t *testing.T, st *store.Store) {
				pay, _ := payment()
				slow := newGate("slow")
				team := solo(pay, slow.Tool)
				team.InputGuards = guards
				r := scriptedOn(t, st, team, calling("slow"), calling("pay"))
				enqueue(t, r.Runner, "File this dinner")
				run := enqueue(t, r.Runner, "File this lunch")
				wantListed(t, r.Runner, agent.Filter{Search: "lunch", Status: agent.StatusQueued}, run)

				worked := make(chan error)
				go func() { worked <- errorOf(r.work(run.ID)) }()
				inTool := <-slow.entered
				wantListed(t, r.Runner, agent.Filter{Search: "lunch", Status: agent.StatusRunning}, run)

				inTool.leave <- nil
				check.NoError(t, <-worked)
				wantListed(t, r.Runner, agent.Filter{Search: "lunch", Status: agent.StatusWaiting}, run)
				wantListed(t, r.Runner, agent.Filter{Search: "lunch", Status: agent.StatusQueued})
			})
		})
	}
}

func TestSearchFindsAMessageOnlyAsThatOfItsRun(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, solo(), says("It is a heron."))
		ended := r.prompt("", "Name the bird", agent.StatusCompleted)
		check.NoError(t, st.Append(t.Context(), ended.Conversation, 2, agx.User("And a lemur?")))
		wantListed(t, r.Runner, agent.Filter{Search: "heron"}, ended)
		wantListed(t, r.Runner, agent.Filter{Search: "lemur"})

		open := enqueue(t, r.Runner, "Name the fish")
		_, err := r.Send(t.Context(), open.ID, agent.Message{Text: "It has whiskers"})
		check.NoError(t, err)
		wantListed(t, r.Runner, agent.Filter{Search: "whiskers"}, open)

		var export bytes.Buffer
		check.NoError(t, st.Export(t.Context(), &export, open.Conversation))
		_, err = r.Cancel(t.Context(), open.ID)
		check.NoError(t, err)
		check.NoError(t, st.Delete(t.Context(), open.Conversation))
		_, err = st.Import(t.Context(), &export)
		check.NoError(t, err)
		wantListed(t, r.Runner, agent.Filter{Search: "whiskers"}, open)
	})
}

func TestSearchFindsARefusedPromptOnlyAsItsRun(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, guardedBy(noPoison), says("Hello."))
		refused := r.prompt("", "Some poison", agent.StatusStopped)
		next := r.prompt(refused.Conversation, "Some tea", agent.StatusCompleted)

		checkAll := func() {
			wantListed(t, r.Runner, agent.Filter{Search: "poison"}, refused)
			wantListed(t, r.Runner, agent.Filter{Search: "tea"}, next)
			page, err := st.List(t.Context(), store.Filter{Search: "poison"})
			check.NoError(t, err)
			check.Equal(t, "conversations", len(page.Conversations), 0)
		}
		checkAll()
		r.reimport(refused)
		checkAll()
	})
}

func TestListByOwnerAndTime(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		r := scriptedOn(t, st, solo())
		first := enqueue(t, r.As("acme"), "A lunch")
		users := enqueue(t, r.As("acme/ann"), "A lunch")
		last := enqueue(t, r.As("acme"), "A dinner")

		wantListed(t, r.Runner, agent.Filter{Owner: "acme"}, last, first)
		wantListed(t, r.Runner, agent.Filter{Owner: "acme", Search: "lunch"}, first)
		wantListed(t, r.As("acme"), agent.Filter{Search: "lunch"}, first)
		wantListed(t, r.As("acme/ann"), agent.Filter{Owner: "acme"})
		wantListed(t, r.Runner, agent.Filter{Since: users.CreatedAt}, last, users)
		wantListed(t, r.Runner, agent.Filter{Until: users.CreatedAt}, first)
		wantListed(t, r.Runner, agent.Filter{Owner: "acme", Since: users.CreatedAt, Status: agent.StatusQueued}, last)
	})
}

package recall_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/store"
)

func (g gateway) create(history ...agx.Message) string {
	g.t.Helper()
	id, err := g.store.As(g.owner).Create(g.t.Context(), history...)
	check.NoError(g.t, err)
	return id
}

func (g gateway) lastRun(history ...agx.Message) string {
	g.t.Helper()
	run, err := g.turn(history...).LastRun(g.t.Context(), "")
	check.NoError(g.t, err)
	return run
}

func TestARunIsFoundByWhatItSaid(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		conversation := g.create(user("Pay"))
		for _, id := range []string{"one", "again", ""} {
			check.NoError(t, g.turn(user("Pay")).SaveRunReply(t.Context(), "", id, conversation, "run-1", "May I?\n"))
		}
		history := []agx.Message{user("Pay"), said("May I?"), user("Yes")}
		check.Equal(t, "the last run", g.lastRun(history...), "run-1")
		check.Equal(t, "after other words", g.lastRun(user("Pay"), said("No"), user("Yes")), "")
		check.Equal(t, "another owner's", g.as("other").lastRun(history...), "")
		for _, id := range []string{"one", "again"} {
			run, err := recall.RunOf(t.Context(), g.db(), g.owner, id)
			check.NoError(t, err)
			check.Equal(t, "the id's run", run, "run-1")
			check.Equal(t, "its reply", g.reply(id), []agx.Message{said("May I?\n")})
			g.as("other").wantUnknown(id)
		}
		g.wantUnknown("")
		g.wantApart(g.send(said("A model's"), history...), answered{conversation: conversation})

		check.NoError(t, g.turn(user("Pay")).SaveRunReply(t.Context(), "", "", g.create(user("Pay")), "run-2", "May I?"))
		check.Equal(t, "of two runs", g.lastRun(history...), "")

		err := g.as("other").turn(user("Pay")).SaveRunReply(t.Context(), "", "id", conversation, "run-1", "May I?")
		check.ErrorIs(t, err, store.ErrNotFound)
	})
}

func TestARunsHistoryHasOnlyWhatWasSaid(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		inner := user("For the clerk")
		inner.Agent = "clerk"
		looking := assistant(thought("hm"), from(responses, `{"id":"m"}`, text("Looking")), call("a", "f", "{}"))
		conversation := g.create(agx.System("Rules"), user("Pay"), looking, agx.ToolResult("a", "secret"), inner)
		turn := g.turn(user("Pay"))
		check.NoError(t, turn.SaveRunReply(t.Context(), "", "waiting", conversation, "run-1", "May I?\x00"))

		check.NoError(t, g.store.Append(t.Context(), conversation, 5, user("Yes"), said("Paid")))
		check.NoError(t, turn.SaveRunReply(t.Context(), "", "repeated", conversation, "run-1", "May I?\x00"))
		next := g.turn(user("Pay"), said("May I?"), user("Yes"))
		check.NoError(t, next.SaveRunReply(t.Context(), "", "done", conversation, "run-1", "Paid"))

		want := []agx.Message{user("Pay"), said("Looking"), said("May I?\x00")}
		check.Equal(t, "while it waited", g.history("waiting"), want)
		check.Equal(t, "repeated", g.history("repeated"), want)
		check.Equal(t, "at its end", transcript(g.history("done")), "Pay|Looking|Yes|Paid")

		check.NoError(t, g.turn(user("Pay")).SaveRunReply(t.Context(), "", "empty", g.create(), "run-2", "No"))
		check.Equal(t, "with no messages", transcript(g.history("empty")), "No")
	})
}

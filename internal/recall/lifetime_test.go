package recall_test

import (
	"bytes"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
)

func TestHandlesGoWithTheirConversation(t *testing.T) {
	for name, remove := range map[string]func(g gateway, id string) error{
		"deleted": func(g gateway, id string) error { return g.store.Delete(g.t.Context(), id) },
		"pruned": func(g gateway, _ string) error {
			_, err := g.store.Prune(g.t.Context(), store.PruneOptions{Before: time.Now().Add(time.Hour)})
			return err
		},
		"deleted by the first release": func(g gateway, _ string) error {
			_, err := g.db().Pool().ExecContext(g.t.Context(), "DELETE FROM agx_messages")
			_, next := g.db().Pool().ExecContext(g.t.Context(), "DELETE FROM agx_conversations")
			return errors.Join(err, next)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, g gateway) {
				first := g.send(assistant(thought("hm"), call("a", "f", "{}")), user("Hi"))
				check.NoError(t, g.turn(user("Pay")).SaveRunReply(t.Context(), "", "team", first.conversation, "run", "Paid"))
				check.NoError(t, remove(g, first.conversation))
				check.Equal(t, "handles", g.rows("agx_handles"), 0)

				g.as("other").send(said("A secret"), user("Mine")) // SQLite gives it the same row number
				g.wantUnknown(first.id)
				g.wantUnknown("team")
				check.Equal(t, "restored", transcript(g.restore(user("Hi"), assistant(call("a", "f", "{}")))), "Hi|f")
				check.Equal(t, "the last run", g.lastRun(user("Pay"), said("Paid")), "")
			})
		})
	}
}

func TestAForkKeepsItsOriginalsWhenItsSourceIsDeleted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(assistant(thought("1"), text("Hello")), user("Hi"))
		g.send(assistant(thought("2"), text("A")), user("Hi"), said("Hello"), user("Go"))
		fork := g.send(assistant(thought("3"), text("B")), user("Hi"), said("Hello"), user("Go"))
		check.NoError(t, g.store.Delete(t.Context(), first.conversation))

		g.wantUnknown(first.id)
		deleted := g.restore(user("Hi"), said("Hello"), user("Go"), said("A"))
		check.Equal(t, "the deleted branch", transcript(deleted), "Hi|(1)Hello|Go|A")
		history := []agx.Message{user("Hi"), said("Hello"), user("Go"), said("B"), user("More")}
		check.Equal(t, "the fork", transcript(g.restore(history...)), "Hi|(1)Hello|Go|(3)B|More")
		check.Equal(t, "its next turn", g.send(said("C"), history...).conversation, fork.conversation)

		check.NoError(t, g.store.Delete(t.Context(), fork.conversation))
		check.Equal(t, "handles", g.rows("agx_handles"), 0)
	})
}

func TestAnImportHasAllButTheHandles(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(assistant(thought("hm"), text("Hello")), user("Hi"))
		turn := g.send(said("Yes"), user("Hi"), said("Hello"), user("More"))
		var before, after bytes.Buffer
		check.NoError(t, g.store.Export(t.Context(), &before))
		check.NoError(t, g.store.Delete(t.Context(), turn.conversation))

		_, err := g.store.Import(t.Context(), bytes.NewReader(before.Bytes()))
		check.NoError(t, err)
		check.NoError(t, g.store.Export(t.Context(), &after))
		check.Equal(t, "the export", after.String(), before.String())
		g.wantUnknown(turn.id)

		c := g.load(turn.conversation)
		req, err := g.store.Request(t.Context(), c.ID, c.Calls[1].ID)
		check.NoError(t, err)
		check.Equal(t, "the request", transcript(req.Messages), "Hi|(hm)Hello|More")
		check.Equal(t, "a whole history's conversation", g.send(said("Bye"), append(c.Messages, user("End"))...).conversation, c.ID)
	})
}

func TestAReadOnlyStoreOfFormat1HasNoHandles(t *testing.T) {
	files := storage.SQLiteFiles{Path: filepath.Join(testkit.Root(), "testdata", "v1", "agx.db")}
	connections, err := sql.Open("sqlite", files.ReadOnlyAddress())
	check.NoError(t, err)
	never := func(error) bool { return false }
	driver := storage.Driver{IsTransient: never, IsOutage: never}
	db, err := storage.OpenReadOnlySQLite(t.Context(), connections, driver, errors.New("it is a backup"))
	check.NoError(t, err)
	defer db.Close()

	g := gateway{t: t, store: storage.Bind(new(store.Store), db, storage.Scope{}), api: chat}
	g.wantUnknown("id")
	check.Equal(t, "restored", transcript(g.restore(user("Hi"), said("Hello"))), "Hi|Hello")
	check.Equal(t, "the last run", g.lastRun(user("Hi"), said("Hello")), "")
}

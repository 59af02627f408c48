package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// runJSON is a run as an export spells it, last changed on a day of March, with an entry for each letter.
func runJSON(id, status string, day int, letters string) string {
	var entries []string
	for _, letter := range letters {
		entries = append(entries, fmt.Sprintf(`{"id":"%c","type":"resumed"}`, letter))
	}
	const format = `{"id":%q,"team":"t","status":%q,"created_at":"2026-03-01T00:00:00Z",` +
		`"updated_at":"2026-03-%02dT00:00:00Z","journal":[%s]}`
	return fmt.Sprintf(format, id, status, day, strings.Join(entries, ","))
}

// lineWithRuns is a conversation as an export spells it, with a message for each letter.
func lineWithRuns(id, letters string, runs ...string) string {
	var messages []string
	for _, letter := range letters {
		messages = append(messages, fmt.Sprintf(`{"role":"user","content":"%c"}`, letter))
	}
	const format = `{"version":1,"id":%q,"title":"Job","created_at":"2026-03-01T00:00:00Z",` +
		`"updated_at":"2026-03-01T00:00:00Z","messages":[%s],"calls":[],"runs":[%s]}` + "\n"
	return fmt.Sprintf(format, id, strings.Join(messages, ","), strings.Join(runs, ","))
}

// changeRun does to a run's row what a runner of this store would.
func changeRun(t *testing.T, st *store.Store, id string, change func(*storage.Run)) {
	t.Helper()
	check.NoError(t, storage.Of(st).Write(t.Context(), func(tx *storage.Tx) error {
		run, err := tx.Run(storage.Scope{}, id)
		if err != nil {
			return err
		}
		change(run)
		tx.SaveRun(run)
		return nil
	}))
}

func resumeHere(run *storage.Run) {
	run.Imported = false
	run.Managed = true
}

// wantRefused imports a line that must be refused for a reason, and must change nothing.
func wantRefused(t *testing.T, st *store.Store, line string, reason ...string) {
	t.Helper()
	before := export(t, st)
	result, err := st.Import(t.Context(), strings.NewReader(line))
	check.Equal(t, "result", result, store.ImportResult{Refused: 1})
	check.Contains(t, fmt.Sprint(err), reason...)
	check.Equal(t, "the store", export(t, st), before)
}

func TestLaterExportExtendsARun(t *testing.T) {
	exports := []string{
		lineWithRuns("c", "q"),
		lineWithRuns("c", "q", runJSON("r1", "waiting", 1, "ab")),
		lineWithRuns("c", "q", runJSON("r1", "running", 2, "abc")),
		lineWithRuns("c", "q", runJSON("r1", "queued", 3, "abc")),
		lineWithRuns("c", "qa", runJSON("r1", "completed", 4, "abcd")),
		lineWithRuns("c", "qaq", runJSON("r1", "completed", 4, "abcd"), runJSON("r2", "queued", 5, "a")),
	}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, exports[0])
		for i := 1; i < len(exports); i++ {
			check.Equal(t, "the later one", importAll(t, st, exports[i]), store.ImportResult{Extended: 1})
			check.Equal(t, "all so far", importAll(t, st, strings.Join(exports[:i+1], "")), store.ImportResult{Present: i + 1})
			check.Equal(t, "the export", export(t, st), exports[i])
		}
	})
}

func TestRunThatWentAnotherWayIsRefused(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, lineWithRuns("c", "qx", runJSON("r", "failed", 1, "ab"))+lineWithRuns("other", "q"))
		wantRefused(t, st, lineWithRuns("c", "q", runJSON("r", "failed", 2, "abc")), "other content")
		wantRefused(t, st, lineWithRuns("other", "qa", runJSON("r", "failed", 2, "abc")), `another conversation has a run "r"`)

		stores.AppendEntry(t, st, "r", `{"id":"new","type":"resumed"}`)
		wantRefused(t, st, lineWithRuns("c", "qxa", runJSON("r", "completed", 2, "abcd")), `run "r"`, "entry 3")
		check.Equal(t, "the earlier one", importAll(t, st, lineWithRuns("c", "qx", runJSON("r", "failed", 1, "ab"))), store.ImportResult{Present: 1})
	})
}

func TestImportLeavesALiveRunAlone(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		waiting := runJSON("r", "waiting", 1, "ab")
		importAll(t, st, lineWithRuns("c", "q", waiting))
		changeRun(t, st, "r", resumeHere)

		wantRefused(t, st, lineWithRuns("c", "q", runJSON("r", "completed", 2, "abc")), "in use", "run r is waiting")
		wantRefused(t, st, lineWithRuns("c", "qa", waiting), "in use")
		wantRefused(t, st, lineWithRuns("c", "q", waiting, runJSON("r2", "queued", 2, "a")), "in use")
		later := strings.Replace(runJSON("r", "queued", 2, "ab"), "2026-03-02", "2999-03-02", 1)
		check.Equal(t, "the same journal", importAll(t, st, lineWithRuns("c", "q", later)), store.ImportResult{Present: 1})
	})
}

func TestExtendedRunIsNotLeftToWorkers(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, lineWithRuns("c", "q", runJSON("r", "failed", 1, "ab")))
		changeRun(t, st, "r", func(run *storage.Run) {
			resumeHere(run)
			run.Due = 1
			run.Summary = []byte(`{"steps":1}`)
		})
		later := lineWithRuns("c", "q", runJSON("r", "queued", 2, "abc"))
		check.Equal(t, "result", importAll(t, st, later), store.ImportResult{Extended: 1})
		check.Equal(t, "the export", export(t, st), later)
		check.Equal(t, "records", rows(t, st, "agx_runs WHERE imported = 1 AND managed = 0 AND due_at = 0 AND summary IS NULL"), 1)
	})
}

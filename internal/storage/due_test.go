package storage_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

var versions = map[string]string{"desk": ""}

func eachEngine(t *testing.T, test func(*testing.T, *storage.DB)) {
	t.Run("sqlite", func(t *testing.T) { test(t, storage.OpenFile(t, stores.Address(t, "sqlite"))) })
	t.Run("postgres", func(t *testing.T) { test(t, storage.Of(stores.Open(t, stores.Address(t, "postgres")))) })
}

func execute(t *testing.T, db *storage.DB, statement string) {
	t.Helper()
	_, err := db.Pool().ExecContext(t.Context(), statement)
	check.NoError(t, err)
}

// addRuns stores managed runs of the team "desk", whose ids are their owner's name and a number.
func addRuns(t *testing.T, db *storage.DB, count int, owner, status string, due int64) {
	t.Helper()
	execute(t, db, fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO agx_runs (id, conversation, owner, team, status, created_at, updated_at, length, imported, managed,
			holder, epoch, lease_until, due_at)
		SELECT '%[2]s-' || n, n, '%[2]s', 'desk', '%s', 0, 0, 0, 0, 1, '', 0, 0, %d FROM numbers`, count, owner, status, due))
}

func idsOf(runs []storage.Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

// scheduleJobs gives each run with a time to come its job.
func scheduleJobs(t *testing.T, db *storage.DB) {
	quiet := &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverdatabasesql.New(db.Pool()), quiet)
	check.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	check.NoError(t, err)
	execute(t, db, `INSERT INTO river_job (queue, kind, args, state, priority, scheduled_at)
		SELECT 'desk', 'agx_run', jsonb_build_object('run', id), 'scheduled', 2, now() + interval '1 hour'
		FROM agx_runs WHERE due_at > 1; ANALYZE agx_runs, river_job`)
}

func TestWhatIsAskedAgainAndAgainReadsNoSleepingRun(t *testing.T) {
	// Either kind fills more than 50 pages of the smallest index.
	const sleepers, mostPages = 12_000, 40
	// SQLite counts a page again for each row that it looks up, and an activity covers up to 200.
	const lookUpsInActivity = 200
	eachEngine(t, func(t *testing.T, db *storage.DB) {
		inAnHour := storage.Now() + time.Hour.Microseconds()
		addRuns(t, db, 1, "new", storage.RunQueued, 0)
		addRuns(t, db, 1, "late", storage.RunWaiting, 1)
		addRuns(t, db, 1, "patient", storage.RunWaiting, 0)
		addRuns(t, db, sleepers, "sleeper", storage.RunQueued, inAnHour)
		addRuns(t, db, sleepers, "waiter", storage.RunWaiting, inAnHour)
		due := []string{"new-1", "late-1"}

		questions := map[string]func(*storage.Tx){
			"due runs": func(tx *storage.Tx) {
				check.Equal(t, "due runs", idsOf(tx.DueRuns(storage.DueFilter{Versions: versions, Enough: 32})), due)
			},
			"the next time": func(tx *storage.Tx) {
				wait, _ := tx.NextDue(versions)
				check.Equal(t, "the wait", wait.Round(time.Hour), time.Hour)
			},
			"the counts": func(tx *storage.Tx) {
				check.Equal(t, "queued runs", tx.CountRuns(storage.RunQueued), sleepers+1)
				check.Equal(t, "running runs", tx.CountRuns(storage.RunRunning), 0)
				check.Equal(t, "waiting runs", tx.CountRuns(storage.RunWaiting), sleepers+2)
			},
			"everyone's activity":  func(tx *storage.Tx) { tx.Activity(storage.Scope{}) },
			"a sleeper's activity": func(tx *storage.Tx) { tx.Activity(storage.OwnedBy("sleeper")) },
			"another's activity":   func(tx *storage.Tx) { tx.Activity(storage.OwnedBy("new")) },
			"a page of a list": func(tx *storage.Tx) {
				page := tx.ListRuns(storage.RunFilter{Status: storage.RunQueued, Before: "sleeper-2", Limit: 20})
				check.Equal(t, "the page", idsOf(page), []string{"sleeper-1", "new-1"})
			},
		}
		if db.IsServer() {
			scheduleJobs(t, db)
			questions["runs without a job"] = func(tx *storage.Tx) {
				check.Equal(t, "runs without a job", idsOf(tx.DueRunsWithoutJob("desk", "", "desk")), due)
			}
			questions["jobs to release"] = func(tx *storage.Tx) { tx.ReleaseScheduledJobs([]string{"desk"}) }
			questions["jobs to delete"] = func(tx *storage.Tx) { tx.DeleteOldJobs(time.Hour, time.Hour) }
		}

		for name, ask := range questions {
			check.NoError(t, db.Write(t.Context(), func(tx *storage.Tx) error {
				for range 8 { // by then PostgreSQL has settled on a plan
					ask(tx)
				}
				before := tx.PagesRead(t)
				ask(tx)
				pages := tx.PagesRead(t) - before
				allowed := mostPages
				if !db.IsServer() && strings.HasSuffix(name, "activity") {
					allowed += lookUpsInActivity
				}
				if pages == 0 || pages > allowed {
					t.Errorf("asking for %s read %d pages", name, pages)
				}
				return nil
			}))
		}
	})
}

func TestLongQueueIsReadALittleAtATime(t *testing.T) {
	eachEngine(t, func(t *testing.T, db *storage.DB) {
		addRuns(t, db, 100, "new", storage.RunQueued, 0)
		addRuns(t, db, 100, "late", storage.RunWaiting, 1)
		check.NoError(t, db.Read(t.Context(), func(tx *storage.Tx) error {
			filter := storage.DueFilter{Versions: versions, Enough: 1}
			check.Equal(t, "the first", idsOf(tx.DueRuns(filter)), []string{"new-1", "new-2", "late-1", "late-2"})

			filter.Skip = func(r *storage.Run) bool { return r.ID != "new-99" }
			check.Equal(t, "the only one that is wanted", idsOf(tx.DueRuns(filter)), []string{"new-99"})
			return nil
		}))
	})
}

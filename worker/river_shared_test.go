package worker_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

// migrateRiver makes River's tables as another program, or the first release, does. Version 0 is the newest.
func migrateRiver(t *testing.T, st *store.Store, version int) {
	t.Helper()
	migrator, err := rivermigrate.New(riverdatabasesql.New(storage.Of(st).Pool()), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	check.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: version})
	check.NoError(t, err)
}

func execute(t *testing.T, st *store.Store, statement string) {
	t.Helper()
	_, err := storage.Of(st).Pool().Exec(statement)
	check.NoError(t, err)
}

func TestOnlyOwnJobsAreTidiedAndScheduled(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	migrateRiver(t, st, 0)
	queue := fmt.Sprintf("agx_%.8x", sha256.Sum256([]byte("a")))
	execute(t, st, `INSERT INTO river_job (queue, kind, args, state, scheduled_at, attempted_at, finalized_at)
		SELECT CASE kind WHEN 'agx_run' THEN '`+queue+`' ELSE 'default' END, kind, '{}', state::river_job_state, now() - age, now() - age, CASE WHEN ended THEN now() - age END
		FROM (VALUES ('agx_run'), ('invoice')) kinds (kind), (VALUES (interval '3 days'), ('1 minute')) ages (age),
			(VALUES ('completed', true), ('discarded', true), ('running', false), ('scheduled', false)) states (state, ended)`)

	p := newProcessOn(t, st, withTeam("a"), worker.Options{})
	p.work(t.Context())
	p.await(p.start("a"), agent.StatusCompleted)
	const ours = "river_job WHERE kind = 'agx_run' AND args = '{}'"
	eventually(t, "its own jobs to be seen to", func() bool {
		// Three are old enough to go, and the two that were scheduled are done.
		return p.count(ours) == 5 && p.count(ours+" AND state = 'completed'") == 3
	})
	check.Equal(t, "the other's jobs, as they were", p.count("river_job WHERE kind = 'invoice' AND state <> 'available'"), 8)
	check.Equal(t, "leaders", p.count("river_leader"), 0)
}

func TestRunOutlivesWhatAnotherLeaderDoesToItsJob(t *testing.T) {
	entered := make(chan struct{}, 2)
	release := make(chan struct{})
	p := newProcess(t, stores.Address(t, "postgres"), withTeam("a", gated(entered, release)), worker.Options{Sweep: 5 * time.Millisecond})
	id := p.start("a")
	p.work(t.Context())
	<-entered
	p.exec("UPDATE river_job SET state = 'discarded', finalized_at = now()")
	close(release)
	p.await(id, agent.StatusCompleted)
	check.Equal(t, "further calls of the tool", len(entered), 0)
}

func TestOlderRiverIsNeitherMigratedNorUsed(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	migrateRiver(t, st, 4)
	p := newProcessOn(t, st, withTeam("a"), worker.Options{Sweep: 20 * time.Millisecond})
	p.work(t.Context())
	p.await(p.start("a"), agent.StatusCompleted)
	check.Equal(t, "migrations", p.count("river_migration"), 4)
	check.Equal(t, "jobs", p.count("river_job"), 0)
}

func TestRiverOfAnotherRoleIsNotUsed(t *testing.T) {
	address := stores.Address(t, "postgres")
	owner := stores.Open(t, address)
	migrateRiver(t, owner, 0)
	const role = "pg_monitor" // every server has it, and it has no rights to any table
	execute(t, owner, "GRANT USAGE ON SCHEMA "+schemaOf(t, address)+" TO "+role+
		"; GRANT ALL ON ALL TABLES IN SCHEMA "+schemaOf(t, address)+" TO "+role+"; REVOKE INSERT ON river_job FROM "+role)

	p := newProcess(t, stores.WithParameter(t, address, "role", role), withTeam("a"), worker.Options{Sweep: 20 * time.Millisecond})
	p.work(t.Context())
	p.await(p.start("a"), agent.StatusCompleted)
}

func schemaOf(t *testing.T, address string) string {
	parsed, err := url.Parse(address)
	check.NoError(t, err)
	return parsed.Query().Get("search_path")
}

func TestSchemaMayHaveANameThatRiverWouldRefuse(t *testing.T) {
	address := stores.Address(t, "postgres")
	owner := stores.Open(t, address)
	odd := `"My-` + schemaOf(t, address) + `"`
	execute(t, owner, "CREATE SCHEMA "+odd)
	t.Cleanup(func() { execute(t, owner, "DROP SCHEMA "+odd+" CASCADE") })

	p := newProcess(t, stores.WithParameter(t, address, "search_path", odd), withTeam("a"), worker.Options{})
	check.Equal(t, "jobs", p.jobsOf(p.start("a")), 1)
}

// oneStep is a process that makes the first of River's tables, and then dies.
type oneStep struct {
	db   *sql.DB
	done bool
}

func (*oneStep) AreWhole(context.Context, *sql.Tx, string) (bool, error) { return false, nil }

func (s *oneStep) MigrateOnce(ctx context.Context, tx *sql.Tx, _ string) error {
	if s.done {
		return context.Canceled
	}
	s.done = true
	migrator, err := rivermigrate.New(riverdatabasesql.New(s.db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1}) //nolint:staticcheck // as the worker does
	return err
}

func TestTablesLeftUnfinishedAreFinished(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	db := storage.Of(st)
	check.ErrorIs(t, db.MakeJobTables(t.Context(), &oneStep{db: db.Pool()}), context.Canceled)
	p := newProcessOn(t, st, withTeam("a"), worker.Options{})
	check.Equal(t, "jobs", p.jobsOf(p.start("a")), 1)
}

func TestWaitToMakeTheTablesEndsWithItsContext(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "postgres"))
	runner, err := agent.NewRunner(agent.Options{Store: st})
	check.NoError(t, err)
	other, err := storage.Of(st).Pool().Begin()
	check.NoError(t, err)
	_, err = other.Exec("SELECT pg_advisory_xact_lock(x'616779'::bigint)")
	check.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = worker.New(ctx, runner, worker.Options{})
	check.NoError(t, other.Rollback())
	check.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestWorkersCanStartAtOnce(t *testing.T) {
	for _, poolSize := range []string{"", "1", "2"} {
		t.Run("pool of "+poolSize, func(t *testing.T) {
			direct := stores.Address(t, "postgres")
			address := direct
			if poolSize != "" {
				address = stores.Pooler(t, direct, "default_pool_size = "+poolSize)
			}
			processes := make([]*process, 4)
			var starting sync.WaitGroup
			for i := range processes {
				starting.Go(func() { processes[i] = newProcess(t, address, withTeam("a"), worker.Options{Sweep: never}) })
			}
			starting.Wait()

			id := processes[0].start("a")
			check.Equal(t, "jobs", newProcess(t, direct, withTeam("a"), worker.Options{}).jobsOf(id), 1)
			processes[1].work(t.Context())
			processes[2].await(id, agent.StatusCompleted)
		})
	}
}

// delay replaces a queued run's job with one for later.
func (p *process) delay(id string, by time.Duration) {
	p.t.Helper()
	p.exec("DELETE FROM river_job WHERE args->>'run' = '" + id + "'")
	check.NoError(p.t, storage.Of(p.Store()).Write(p.t.Context(), func(tx *storage.Tx) error {
		run, err := tx.Run(storage.Scope{}, id)
		if err != nil {
			return err
		}
		run.Due = tx.Clock() + by.Microseconds()
		tx.SaveRun(run)
		tx.Enqueue(run, by)
		return nil
	}))
}

func TestDelayedRunHasOneJobAndNeedsNoLeader(t *testing.T) {
	for _, sweep := range []time.Duration{5 * time.Millisecond, never} {
		p := newProcess(t, stores.Address(t, "postgres"), withTeam("a"), worker.Options{Sweep: sweep})
		p.exec("INSERT INTO river_leader VALUES (now(), now() + interval '1 hour', 'one that died')")
		soon := p.start("a")
		late := p.start("a")
		p.delay(late, time.Hour)
		p.delay(soon, 300*time.Millisecond)

		stop := p.work(t.Context())
		p.await(soon, agent.StatusCompleted)
		stop()
		check.Equal(t, "jobs taken on time", p.count("river_job WHERE attempted_at >= scheduled_at AND scheduled_at > created_at"), 1)
		check.Equal(t, "jobs of the later run", p.jobsOf(late), 1)
		check.Equal(t, "scheduled jobs", p.count("river_job WHERE state = 'scheduled'"), 1)
	}
}

func TestFollowerAndCancelNeedNoNotifications(t *testing.T) {
	address := stores.Pooler(t, stores.Address(t, "postgres"), "default_pool_size = 1")
	entered := make(chan struct{}, 1)
	team := withTeam("a", gated(entered, nil))
	team.Lease = 2 * time.Second
	team.Grace = time.Millisecond
	server := newProcess(t, address, team, worker.Options{})
	newProcess(t, address, team, worker.Options{}).work(t.Context())

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	id := server.start("a")
	cancelRun := sync.OnceFunc(func() {
		<-entered
		_, err := server.Cancel(ctx, id)
		check.NoError(t, err)
	})
	var last agent.Event
	for ev, err := range server.Events(ctx, id, 0) {
		check.NoError(t, err)
		cancelRun()
		last = ev
	}
	check.Equal(t, "the last event's status", last.Status, agent.StatusCancelled)
}

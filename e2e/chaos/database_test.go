//go:build unix

package chaos

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// startPostgres connects c.db to a new database, and returns its URL.
func (c *cluster) startPostgres() string {
	installed, err := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	check.NoError(c.t, err)
	if len(installed) == 0 {
		testkit.SkipOutsideCI(c.t, "PostgreSQL is not installed")
	}
	c.postgresFolder, err = os.MkdirTemp("", "agx-chaos") // the user postgres cannot enter t.TempDir
	check.NoError(c.t, err)
	c.t.Cleanup(func() { os.RemoveAll(c.postgresFolder) })

	url := c.controlPostgres("start")
	c.t.Cleanup(func() { c.controlPostgres("stop") })

	c.db, err = sql.Open("pgx", url)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { c.db.Close() })
	return url
}

// controlPostgres runs CI's script with start, restart or stop, and returns what it printed.
func (c *cluster) controlPostgres(action string) string {
	cmd := exec.Command(filepath.Join(harness.Root(), ".ci", "postgres"), action, c.postgresFolder)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	check.NoError(c.t, err)
	return strings.TrimSpace(string(output))
}

// diskTriggers has every write to every table, River's too, fail with disk_full while chaos.disk says so.
const diskTriggers = `
CREATE SCHEMA chaos;
CREATE TABLE chaos.disk AS SELECT false AS is_full;
CREATE FUNCTION chaos.check_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF (SELECT is_full FROM chaos.disk) THEN
		RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
	END IF;
	RETURN NULL;
END $$;
DO $$ DECLARE name text; BEGIN
	FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
		EXECUTE format('CREATE TRIGGER check_disk BEFORE INSERT OR UPDATE OR DELETE ON %I
			EXECUTE FUNCTION chaos.check_disk()', name);
	END LOOP;
END $$`

// prepareDisk is called once the tables are there, and before they are busy.
func (c *cluster) prepareDisk() {
	_, err := c.db.Exec(diskTriggers)
	check.NoError(c.t, err)
}

func (c *cluster) setDiskFull(full bool) {
	_, err := c.db.Exec("UPDATE chaos.disk SET is_full = $1", full)
	check.NoError(c.t, err)
}

// holderOf returns the worker that has a run's lease, or nil.
func (c *cluster) holderOf(run string) *worker {
	for _, worker := range c.workers {
		if slices.Contains(c.heldBy(worker), run) {
			return worker
		}
	}
	return nil
}

// heldBy returns the runs that a worker has the lease of.
func (c *cluster) heldBy(worker *worker) []string {
	rows, err := c.db.Query("SELECT id FROM agx_runs WHERE split_part(holder, ' ', 2) = $1", fmt.Sprint(worker.PID()))
	check.NoError(c.t, err)
	defer rows.Close()
	var ids []string
	for rows.Next() {
		var id string
		check.NoError(c.t, rows.Scan(&id))
		ids = append(ids, id)
	}
	check.NoError(c.t, rows.Err())
	return ids
}

// openRuns counts the runs that have not ended.
func (c *cluster) openRuns() int {
	const query = "SELECT count(*) FROM agx_runs WHERE status IN ('queued', 'running', 'waiting')"
	var count int
	check.NoError(c.t, c.db.QueryRow(query).Scan(&count))
	return count
}

// isAtRest reports whether a run waits for a person or has ended.
func (c *cluster) isAtRest(id string) (atRest bool) {
	const query = "SELECT status NOT IN ('queued', 'running') FROM agx_runs WHERE id = $1"
	check.NoError(c.t, c.db.QueryRow(query, id).Scan(&atRest))
	return atRest
}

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
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// cluster is two servers, three workers and a PostgreSQL of its own. The servers run no workers themselves, so that
// a fault in a worker leaves the API up.
type cluster struct {
	t *testing.T
	// options starts a worker.
	options        harness.Options
	postgresFolder string
	db             *sql.DB
	servers        []*harness.Process
	workers        map[int]*harness.Process // by process id
}

// newCluster gives the flags to every process, and ends them all with the test.
func newCluster(t *testing.T, flags ...string) *cluster {
	c := &cluster{t: t, workers: map[int]*harness.Process{}}
	databaseURL := c.startPostgres()
	c.options = harness.Options{
		Dir:      t.TempDir(),
		Store:    databaseURL,
		Provider: startProvider(t),
		Args:     append(flags, "--team", "team.yaml"),
	}
	check.NoError(t, os.CopyFS(c.options.Dir, os.DirFS("testdata")))
	for range 2 {
		c.addServer()
	}
	for range 3 {
		c.addWorker()
	}
	return c
}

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

func (c *cluster) addServer() {
	options := c.options
	options.Args = slices.Concat(options.Args, []string{"--workers", "0"})
	server, err := harness.Serve(options)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { c.cleanUp(server) })
	c.servers = append(c.servers, server)
}

func (c *cluster) addWorker() {
	worker, err := harness.Work(c.options)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { c.cleanUp(worker) })
	c.workers[worker.PID()] = worker
}

// replaceWorker starts a worker in place of one that has ended.
func (c *cluster) replaceWorker(ended *harness.Process) {
	delete(c.workers, ended.PID())
	c.addWorker()
}

// cleanUp ends a process, and shows its warnings and errors if the test has failed.
func (c *cluster) cleanUp(p *harness.Process) {
	p.Kill()
	if !c.t.Failed() {
		return
	}
	for line := range strings.Lines(p.Log()) {
		if !strings.Contains(line, `"level":"INFO"`) {
			c.t.Logf("process %d: %s", p.PID(), line)
		}
	}
}

// heldBy returns the runs that a worker has the lease of.
func (c *cluster) heldBy(worker *harness.Process) []string {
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

// await polls until done reports true, and ends the test if that takes minutes.
func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for {
		finished := done()
		if finished {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

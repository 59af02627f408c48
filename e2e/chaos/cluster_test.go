//go:build unix

package chaos

import (
	"database/sql"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// cluster is two servers, three workers and a PostgreSQL of its own.
type cluster struct {
	t        *testing.T
	options  harness.Options
	postgres string // its folder
	db       *sql.DB
	servers  []*harness.Process
	workers  map[int]*harness.Process // by process id
}

func newCluster(t *testing.T, flags ...string) *cluster {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); found == nil {
		testkit.SkipOutsideCI(t, "PostgreSQL is not installed")
	}
	folder, err := os.MkdirTemp("", "agx-chaos") // the user postgres cannot enter t.TempDir
	check.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	c := &cluster{t: t, postgres: folder, workers: map[int]*harness.Process{}}
	address := c.controlPostgres("start")
	t.Cleanup(func() { c.controlPostgres("stop") })
	c.db, err = sql.Open("pgx", address)
	check.NoError(t, err)
	t.Cleanup(func() { c.db.Close() })

	provider := httptest.NewServer(agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer, Delay: 2 * time.Millisecond}))
	t.Cleanup(provider.Close)
	c.options = harness.Options{Dir: t.TempDir(), Store: address, Provider: provider.URL, Args: append(flags, "--team", "team.yaml")}
	check.NoError(t, os.CopyFS(c.options.Dir, os.DirFS("testdata")))
	serving := c.options
	serving.Args = slices.Concat(serving.Args, []string{"--workers", "0"})
	for range 2 {
		c.servers = append(c.servers, c.keep(harness.Serve(serving)))
	}
	for range 3 {
		c.addWorker()
	}
	return c
}

// answer has the supervisor route to the clerk, and the clerk look up and then pay.
func answer(p agxtest.Prompt) *agxtest.Answer {
	steps := []agxtest.Call{{Name: "look_up", Arguments: "{}"}, {Name: "pay", Arguments: "{}"}}
	if slices.Contains(p.Tools, "route") {
		steps = []agxtest.Call{{Name: "route", Arguments: `{"next":["clerk"],"instructions":"Pay it.","message_to_human":"Paying."}`}}
	}
	if done := len(p.Results); done < len(steps) {
		return &agxtest.Answer{Calls: steps[done : done+1]}
	}
	return &agxtest.Answer{Text: "Paid."}
}

func (c *cluster) controlPostgres(action string) string {
	cmd := exec.Command(filepath.Join(harness.Root(), ".ci", "postgres"), action, c.postgres)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	check.NoError(c.t, err)
	return strings.TrimSpace(string(output))
}

func (c *cluster) keep(p *harness.Process, err error) *harness.Process {
	check.NoError(c.t, err)
	c.t.Cleanup(func() {
		if p.Kill(); !c.t.Failed() {
			return
		}
		for line := range strings.Lines(p.Log()) {
			if !strings.Contains(line, `"level":"INFO"`) {
				c.t.Logf("process %d: %s", p.PID(), line)
			}
		}
	})
	return p
}

func (c *cluster) addWorker() {
	worker := c.keep(harness.Work(c.options))
	c.workers[worker.PID()] = worker
}

// attempt is a tool's run, as the tool itself recorded it.
type attempt struct {
	key    string
	worker int
}

func (c *cluster) attempts(file string) (all []attempt) {
	text, _ := os.ReadFile(filepath.Join(c.options.Dir, file)) // it is missing until the tool first runs
	for line := range strings.Lines(string(text)) {
		var a attempt
		if _, err := fmt.Sscan(line, &a.key, &a.worker); err == nil {
			all = append(all, a)
		}
	}
	return all
}

// workerInside calls cause, waits until a worker begins the tool, and returns that worker.
func (c *cluster) workerInside(tool string, cause func()) (worker *harness.Process) {
	earlier := len(c.attempts(tool + ".began"))
	cause()
	c.await("a worker to begin "+tool, func() bool {
		if began := c.attempts(tool + ".began"); len(began) > earlier {
			worker = c.workers[began[len(began)-1].worker]
		}
		return worker != nil
	})
	return worker
}

// heldBy returns the runs that a worker has the lease of.
func (c *cluster) heldBy(worker *harness.Process) (ids []string) {
	rows, err := c.db.Query("SELECT id FROM agx_runs WHERE split_part(holder, ' ', 2) = $1", fmt.Sprint(worker.PID()))
	check.NoError(c.t, err)
	defer rows.Close()
	for rows.Next() {
		var id string
		check.NoError(c.t, rows.Scan(&id))
		ids = append(ids, id)
	}
	check.NoError(c.t, rows.Err())
	return ids
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(giveUp) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

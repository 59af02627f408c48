//go:build unix

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
)

// cluster is two servers, three workers and a PostgreSQL of its own. The servers run no workers themselves, so that
// a fault in a worker leaves the API up.
type cluster struct {
	t        *testing.T
	team     *payments.Team
	provider *meter.Provider
	// key has a cap, and makes every request.
	key harness.Key
	// options and teamFile are what a new process starts with.
	options  harness.Options
	teamFile string

	postgresFolder string
	db             *sql.DB

	workers []*worker
	// everyWorker also has those that have ended, by their keys.
	everyWorker map[string]*worker

	// mu guards servers, which the approver reads during a deploy.
	mu      sync.Mutex
	servers []*harness.Process
}

// worker has a key of its own for the provider, which thus knows whom it served.
type worker struct {
	*harness.Process
	drained bool
}

// newCluster gives the flags to every process, and ends them all with the test.
func newCluster(t *testing.T, flags ...string) *cluster {
	c := &cluster{
		t:           t,
		team:        payments.Install(t),
		provider:    meter.Start(t, payments.Answer),
		teamFile:    payments.File,
		everyWorker: map[string]*worker{},
	}
	c.options = harness.Options{Dir: c.team.Dir, Store: c.startPostgres(), Provider: c.provider.URL, Args: flags}
	c.key = harness.CreateKey(t, c.options, "--scope", "call,approve", "--cap", "100")
	c.servers = []*harness.Process{c.newServer(), c.newServer()}
	c.prepareDisk()
	for range 3 {
		c.addWorker()
	}
	return c
}

func (c *cluster) newServer() *harness.Process {
	return harness.Start(c.t, harness.Serve, c.options.With("--team", c.teamFile, "--workers", "0"))
}

// replaceServer starts a server, sends it the requests of one of the others, and only then stops that one.
func (c *cluster) replaceServer(index int) {
	replacement := c.newServer()
	c.mu.Lock()
	replaced := c.servers[index]
	c.servers[index] = replacement
	c.mu.Unlock()
	check.NoError(c.t, replaced.Stop())
}

func (c *cluster) liveServers() []*harness.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.servers)
}

func (c *cluster) anyServer() harness.API {
	servers := c.liveServers()
	return servers[rand.N(len(servers))].API(c.key)
}

func (c *cluster) addWorker() {
	key := fmt.Sprintf("key-of-worker-%d", len(c.everyWorker))
	options := c.options.With("--team", c.teamFile)
	options.Env = []string{"OPENAI_API_KEY=" + key, "ANTHROPIC_API_KEY=" + key}
	added := &worker{Process: harness.Start(c.t, harness.Work, options)}
	c.workers = append(c.workers, added)
	c.everyWorker[key] = added
}

func (c *cluster) removeWorker(ended *worker) {
	c.workers = slices.DeleteFunc(c.workers, func(w *worker) bool { return w == ended })
}

// waiting returns the tool calls that wait for a reason, or none during an outage.
func (c *cluster) waiting(ctx context.Context, reason agent.WaitReason) []agent.Waiting {
	runs, _ := c.anyServer().Runs(ctx, agent.StatusWaiting)
	var calls []agent.Waiting
	for _, run := range runs {
		for _, call := range run.Waiting {
			if call.WaitsFor == reason {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

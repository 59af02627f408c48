//go:build unix

package chaos

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
)

// The tools of testdata/team.yaml.
const (
	lookUp = "look_up"
	pay    = "pay"
)

// startProvider returns the URL of a simulator that plays the team's models.
func startProvider(t *testing.T) string {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer, Delay: 2 * time.Millisecond})
	provider := httptest.NewServer(simulator)
	t.Cleanup(provider.Close)
	return provider.URL
}

// answer has the supervisor route to the clerk, and the clerk look up and then pay.
func answer(p agxtest.Prompt) *agxtest.Answer {
	steps := []agxtest.Call{{Name: lookUp, Arguments: "{}"}, {Name: pay, Arguments: "{}"}}
	if slices.Contains(p.Tools, "route") {
		steps = []agxtest.Call{{Name: "route", Arguments: `{"next":["clerk"],"instructions":"Pay it.","message_to_human":"Paying."}`}}
	}
	done := len(p.Results)
	if done >= len(steps) {
		return &agxtest.Answer{Text: "Paid."}
	}
	return &agxtest.Answer{Calls: []agxtest.Call{steps[done]}}
}

// attempt is one start of a tool, as testdata/tool.sh itself recorded it.
type attempt struct {
	// key is the idempotency key: the run's id, a colon, and more.
	key       string
	workerPID int
}

// attempts returns every start of a tool so far, in order.
func (c *cluster) attempts(tool string) []attempt {
	text, _ := os.ReadFile(filepath.Join(c.options.Dir, tool+".began")) // it is missing until the tool first runs
	var all []attempt
	for line := range strings.Lines(string(text)) {
		var a attempt
		if _, err := fmt.Sscan(line, &a.key, &a.workerPID); err == nil {
			all = append(all, a)
		}
	}
	return all
}

// payments is the ledger: how many times each run has begun to pay, by the run's id.
func (c *cluster) payments() map[string]int {
	paid := map[string]int{}
	for _, a := range c.attempts(pay) {
		run, _, _ := strings.Cut(a.key, ":")
		paid[run]++
	}
	return paid
}

// workerInside calls cause, waits until a worker begins the tool, and returns that worker.
func (c *cluster) workerInside(tool string, cause func()) *harness.Process {
	earlier := len(c.attempts(tool))
	cause()
	var worker *harness.Process
	c.await("a worker to begin "+tool, func() bool {
		attempts := c.attempts(tool)
		if len(attempts) == earlier {
			return false
		}
		latest := attempts[len(attempts)-1]
		worker = c.workers[latest.workerPID]
		return worker != nil
	})
	return worker
}

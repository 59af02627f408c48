//go:build unix

package chaos

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// trial is a cluster with a record of what was done to it.
type trial struct {
	*cluster
	size     size
	approver *approver
	// runs holds their ids, by the number of the invoice that each pays.
	runs []string
	// batchesLeft counts the batches of runs that are still to be started.
	batchesLeft int
	// struck holds the runs that a worker had at a fault. Only those may have an unknown outcome.
	struck map[string]bool
	// settled counts the unknown outcomes that needed a person.
	settled int
}

// Nothing that the provider does costs a process its runs, so after these faults not one call may be in doubt.
var providerFaults = []func(*trial){
	(*trial).providerOutage,
	(*trial).rateLimitStorm,
}

var clusterFaults = []func(*trial){
	(*trial).fullDisk,
	(*trial).killInPayment,
	(*trial).killInLookUp,
	(*trial).killInModelCall,
	(*trial).freeze,
	(*trial).restartDatabase,
	(*trial).drain,
	(*trial).rollingDeploy,
}

// batchesPerFault is how many batches of runs each fault starts.
const batchesPerFault = 2

var batches = batchesPerFault * (len(providerFaults) + len(clusterFaults))

func TestRunsSurviveFaults(t *testing.T) {
	size := trialSize(t)
	c := &trial{cluster: newCluster(t, size.flags...), size: size, batchesLeft: batches, struck: map[string]bool{}}
	c.approver = startApprover(c.cluster)

	for _, strike := range providerFaults {
		strike(c)
	}
	c.finishRuns()
	c.checkNothingInDoubt()

	for _, strike := range clusterFaults {
		strike(c)
	}
	c.finishRuns()
	c.approver.stop()
	for _, worker := range c.workers {
		check.NoError(t, worker.Stop())
	}

	check.Equal(t, "runs", len(c.runs), size.runs)
	c.team.CheckPaid(c.runs)
	c.checkJournals()
	c.checkLedger()
	c.checkRequests()
	for _, server := range c.liveServers() {
		check.NoError(t, server.Stop())
	}
}

// size is what differs between the quick trial and the full one.
type size struct {
	runs int
	// flags are for every process.
	flags []string
	// These faults last until they have had their effect, and at least this long. A full disk outlasts the lease.
	outage, storm, fullDisk time.Duration
}

func trialSize(t *testing.T) size {
	setting := os.Getenv("AGX_CHAOS_RUNS")
	if setting == "" {
		return size{runs: 60, flags: []string{"--lease", "3s"}, fullDisk: 4 * time.Second}
	}
	runs, err := strconv.Atoi(setting)
	if err != nil || runs < batches {
		t.Fatalf("AGX_CHAOS_RUNS must be a number of at least %d", batches)
	}
	return size{runs: runs, outage: time.Minute, storm: 20 * time.Second, fullDisk: 20 * time.Second}
}

// startBatch starts an equal share of the runs that are left.
func (c *trial) startBatch() {
	for range c.nextBatch() {
		c.startRun(c.anyServer())
	}
}

// startBatchAt is startBatch at one of the servers, and returns the ids of the runs.
func (c *trial) startBatchAt(server int) []string {
	first := len(c.runs)
	for range c.nextBatch() {
		c.startRun(c.liveServers()[server].API(c.key))
	}
	return slices.Clone(c.runs[first:])
}

// nextBatch counts a batch as started, and returns its size.
func (c *trial) nextBatch() int {
	runs := (c.size.runs - len(c.runs)) / c.batchesLeft
	c.batchesLeft--
	return runs
}

// startRun repeats its request through an outage, which the idempotency key makes safe.
func (c *trial) startRun(server harness.API) {
	invoice := len(c.runs)
	body := fmt.Sprintf(`{"prompt":%q,"idempotency_key":"%d"}`, payments.Prompt(invoice), invoice)
	var run agent.Run
	harness.Await(c.t, "a run to start", func() bool {
		err := server.Post(c.t.Context(), "/runs", body).Decode(&run)
		return err == nil
	})
	c.runs = append(c.runs, run.ID)
}

// runOf returns the id of the run that a request to the provider is for.
func (c *trial) runOf(request string) string {
	invoice := payments.InvoiceIn(request)
	if invoice < 0 {
		c.t.Fatalf("the provider got a request that is no run's: %s", request)
	}
	return c.runs[invoice]
}

// finishRuns settles each unknown outcome until every run has ended.
func (c *trial) finishRuns() {
	harness.Await(c.t, "every run to end", func() bool {
		for _, call := range c.waiting(c.t.Context(), agent.WaitOutcome) {
			c.settle(call)
		}
		return c.openRuns() == 0
	})
}

// settle acts as the person who looks in the tool's record to decide a payment whose outcome is unknown.
func (c *trial) settle(call agent.Waiting) {
	if call.Running {
		return
	}
	verdict := `"retry":true`
	for paid := range c.team.Paid()[call.Run] {
		if call.Call == paid || strings.HasSuffix(call.Detail, " "+paid) { // it has a new id if it was retried before
			verdict = `"result":"done"`
		}
	}
	body := fmt.Sprintf(`{"call":%q,%s}`, call.Call, verdict)
	reply := c.anyServer().Post(c.t.Context(), "/runs/"+call.Run+"/settle", body)
	if reply.Err() == nil {
		c.settled++
	}
}

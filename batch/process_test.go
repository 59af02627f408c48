package batch_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// orderVariable tells a process its store's address, its provider's and what to do, a line each.
const orderVariable = "AGX_TEST_BATCH"

const (
	linesToKill       = 24
	concurrencyToKill = 4
)

func inputToKill(how string) batch.Input {
	return batch.Input{Lines: questions(linesToKill, onClaude), IdempotencyKey: "k", ProviderBatch: how == "provider"}
}

// TestBatchProcess is the program that the tests below start.
func TestBatchProcess(t *testing.T) {
	order := strings.Split(os.Getenv(orderVariable), "\n")
	if len(order) == 1 {
		t.Skip("it is only for other tests to start")
	}
	_, runner := newRunner(t, stores.Open(t, order[0]), order[1])
	_, err := runner.Run(t.Context(), inputToKill(order[2]), batch.RunOptions{Concurrency: concurrencyToKill})
	t.Fatal("the process was not killed: ", err)
}

// runUntilKilled starts a process, and kills it when a channel is closed.
func runUntilKilled(t *testing.T, address string, r *rig, how string, now <-chan struct{}) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestBatchProcess$")
	cmd.Env = append(os.Environ(), orderVariable+"="+address+"\n"+r.url+"\n"+how)
	var output strings.Builder
	cmd.Stdout = &output
	check.NoError(t, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-now:
		check.NoError(t, cmd.Process.Kill())
		t.Log(<-ended)
	case err := <-ended:
		t.Fatal(err, output.String())
	}
}

func TestAfterAKillOnlyTheCallsUnderWayAreRepeated(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			r := newRig(t, stores.Open(t, address))
			const answeredFirst = 10
			var arrived atomic.Int64
			allHeld := make(chan struct{})
			killed := make(chan struct{})
			r.onAsk.set(func(string) {
				count := arrived.Add(1)
				if count == answeredFirst+concurrencyToKill {
					close(allHeld)
				}
				if count > answeredFirst {
					<-killed
				}
			})
			runUntilKilled(t, address, r, "live", allHeld)
			close(killed)

			b := r.complete(inputToKill("live"), batch.RunOptions{})
			check.Equal(t, "results", r.outcomes(b.ID), answers(linesToKill))
			check.Equal(t, "calls", r.calls(), linesToKill+concurrencyToKill)
			check.Equal(t, "recorded, and cut", []int{b.Totals.Calls, b.Totals.Failed}, []int{r.calls(), concurrencyToKill})
			check.Equal(t, "the run's totals", r.run(b.ID).Totals, b.Totals)
		})
	}
}

func TestAKillDuringASubmissionSubmitsNothingTwice(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			r := newRig(t, stores.Open(t, address))
			other := r.complete(forProviders(questions(1, onClaude)), batch.RunOptions{}).Submissions[0].ID
			submitted := make(chan struct{})
			r.intercept.set(func(_ http.ResponseWriter, req *http.Request) {
				r.sim.ServeHTTP(httptest.NewRecorder(), req)
				close(submitted)
				<-req.Context().Done()
			})
			runUntilKilled(t, address, r, "provider", submitted)
			r.intercept.Store(nil)

			b, err := r.Run(t.Context(), inputToKill("provider"), batch.RunOptions{})
			check.NoError(t, err)
			made := r.sim.Batches()[1].ID
			check.Equal(t, "status", b.Status, agent.StatusWaiting)
			check.Equal(t, "candidates", b.Submissions[0].Candidates, []string{made})

			for _, wrong := range []string{other, "msgbatch_unknown"} {
				_, err = r.Resume(t.Context(), b.ID, batch.RunOptions{Submitted: wrong})
				check.ErrorIs(t, err, agx.KindInvalidInput)
			}
			r.complete(inputToKill("provider"), batch.RunOptions{Submitted: made})
			check.Equal(t, "results", r.outcomes(b.ID), answers(linesToKill))
			check.Equal(t, "batches", r.sizes(), []int{1, linesToKill})
		})
	}
}

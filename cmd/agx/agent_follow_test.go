package main

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store/auto"
)

// waitingServersRun starts a server with a team, and returns the id of a run of it that waits.
func waitingServersRun(t *testing.T, team string) string {
	t.Helper()
	s := startServing(t, "--simulate", "--lease", "1s", "--team", write(t, "team.yaml", team))
	id := jsonx.Value(s.post(t, "/api/v1/runs", `{"prompt":"File it"}`)()).Get("id").Text()
	for !exits(t, exitOK, "agent", "show", id, "--json").json().Get("status").Is("waiting") {
		time.Sleep(10 * time.Millisecond)
	}
	return id
}

func TestAServersRunIsLeftToItsWorkers(t *testing.T) {
	isolate(t)
	id := waitingServersRun(t, clerkTeam+"limits: {steps: 1}\n")
	write(t, "team.yaml", "not a team") // so only the workers can go on

	stopped := exits(t, exitFailed, "agent", "approve", id)
	check.Contains(t, stopped.stderr, "runs file", "step limit", "--steps N")
	ledgerHas(t, 1)

	check.Contains(t, exits(t, exitOK, "agent", "resume", id, "--steps", "5").stdout, "simulated")
	ledgerHas(t, 1)
}

// A decision at the prompt is followed by a resume with the run as it was when the question was asked.
func TestFollowingGoesOnAfterADecisionAtThePrompt(t *testing.T) {
	isolate(t)
	id := waitingServersRun(t, clerkTeam)
	st, err := auto.Open(t.Context(), os.Getenv("AGX_STORE"))
	check.NoError(t, err)
	defer st.Close()
	runs, err := agent.NewRunner(agent.Options{Store: st})
	check.NoError(t, err)

	asked, err := runs.Get(t.Context(), id)
	check.NoError(t, err)
	_, err = runs.Decide(t.Context(), id, agent.Decision{Action: agent.Approve})
	check.NoError(t, err)

	view := (&app{stdout: io.Discard, stderr: io.Discard}).newRunView(agentFlags{})
	view.following = true
	run, err := view.resume(t.Context(), runs, asked)
	check.NoError(t, err)
	check.Equal(t, "the status", run.Status, agent.StatusCompleted)
}

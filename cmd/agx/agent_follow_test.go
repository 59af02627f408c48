package main

import (
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestAServersRunIsLeftToItsWorkers(t *testing.T) {
	isolate(t)
	s := startServing(t, "--simulate", "--lease", "1s", "--team", write(t, "team.yaml", clerkTeam+"limits: {steps: 1}\n"))
	id := jsonx.Value(s.post(t, "/api/v1/runs", `{"prompt":"File it"}`)()).Get("id").Text()
	for !exits(t, exitOK, "agent", "show", id, "--json").json().Get("status").Is("waiting") {
		time.Sleep(10 * time.Millisecond)
	}
	write(t, "team.yaml", "not a team") // so only the workers can go on

	stopped := exits(t, exitFailed, "agent", "approve", id)
	check.Contains(t, stopped.stderr, "runs file", "step limit", "--steps N")
	ledgerHas(t, 1)

	check.Contains(t, exits(t, exitOK, "agent", "resume", id, "--steps", "5").stdout, "simulated")
	ledgerHas(t, 1)
}

package main

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestRunsCanBeSearchedAndFiltered(t *testing.T) {
	isolate(t)
	id := pausedRun(t, clerkTeam)
	check.Contains(t, exits(t, 0, "agent", "list", "--search", "file", "--since", "1h").stdout, id)
	for _, filter := range []string{"--search=nowhere", "--owner=ann", "--until=1h"} {
		check.Equal(t, filter, exits(t, 0, "agent", "list", filter), result{stderr: "No run matches.\n"})
	}
	for _, filter := range []string{"nowhere", "--failed-call", "--until=1h"} {
		check.Equal(t, filter, exits(t, 0, "log", filter), result{stderr: "No conversation matches.\n"})
	}
}

func TestLogPicksConversationsWithAFailedCall(t *testing.T) {
	isolate(t)
	const recovered = `{"version":1,"id":"recovered","created_at":"2026-12-01T00:00:00Z","updated_at":"2026-12-01T00:00:00Z","messages":[],` +
		`"calls":[{"started_at":"2026-12-01T00:00:00Z","model":"m","status":"failed"},{"started_at":"2026-12-01T00:00:01Z","model":"m","status":"completed"}]}`
	succeed(t, recovered, "import", "-")
	succeed(t, hello, "run", "--simulate")

	picked := succeed(t, "", "log", "--failed-call").stdout
	check.Contains(t, picked, "recovered")
	check.Lacks(t, picked, latest(t))
}

//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

const oldConversation = `{"version":1,"id":"old","created_at":"2020-05-01T00:00:00Z","messages":[]}`

func TestPrune(t *testing.T) {
	isolate(t)
	succeed(t, oldConversation, "import")
	pausedRun(t, clerkTeam)

	check.Contains(t, exits(t, exitUsage, "prune").stderr, "--before")
	for _, bad := range []string{"soon", "", "-7d", "-1h", "999999d", "99999999999999999999d"} {
		check.Contains(t, exits(t, exitUsage, "prune", "--before="+bad).stderr, "--before")
	}

	dry := exits(t, exitOK, "prune", "--before", "2021-01-01", "--dry-run", "--json")
	check.Equal(t, "a dry run", strings.TrimSpace(dry.stdout), `{"before":"2021-01-01T00:00:00Z","dry_run":true,"removed":1,"skipped":0}`)
	check.Contains(t, exits(t, exitOK, "prune", "--before", "30d", "--dry-run").stderr, "1 would be removed, 0 skipped")
	check.Contains(t, exits(t, exitOK, "prune", "--before", "0s").stderr, "1 removed, 1 skipped")
	exits(t, exitUsage, "show", "old")
}

func TestDeleteNamesALiveRun(t *testing.T) {
	isolate(t)
	run := pausedRun(t, clerkTeam)
	conversation := latest(t)
	check.Contains(t, exits(t, exitFailed, "delete", conversation).stderr, conversation, "run "+run+" is waiting", "cancel")
	exits(t, exitOK, "agent", "cancel", run)
	exits(t, exitOK, "delete", conversation)
}

func TestCopyFollowsARun(t *testing.T) {
	folder := isolate(t)
	run := pausedRun(t, clerkTeam)
	waiting := exits(t, exitOK, "export").stdout
	exits(t, exitOK, "agent", "cancel", run)
	cancelled := exits(t, exitOK, "export").stdout

	t.Setenv("AGX_STORE", filepath.Join(folder, "copy.db"))
	succeed(t, waiting, "import")
	check.Contains(t, exits(t, exitOK, "agent", "list").stdout, "waiting")
	check.Contains(t, succeed(t, cancelled+waiting, "import").stderr, "1 extended, 1 already there")
	check.Contains(t, exits(t, exitOK, "agent", "list").stdout, "cancelled")
	check.Equal(t, "the copy's export", exits(t, exitOK, "export").stdout, cancelled)
}

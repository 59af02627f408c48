//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// These tests are the promise that every later version reads what version 1 wrote. Never change the fixtures to pass
// them.

func version1(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", "v1", name))
	check.NoError(t, err)
	return string(data)
}

func checkVersion1(t *testing.T, approvalFlags ...string) {
	t.Helper()
	check.Equal(t, "export", exits(t, 0, "export").stdout, version1(t, "export.jsonl"))
	check.Contains(t, exits(t, 0, "usage", "--by", "model").stdout, "claude-sonnet-5-5", "text-embedding-3-small", "gpt-transcribe")
	check.Contains(t, exits(t, 0, "log", "--status", "failed").stdout, "This fails.")
	fork := exits(t, 0, "log", "size", "--json").json().Get("conversations").First().Get("id").Text()
	check.Contains(t, exits(t, 0, "show", fork).stdout, "forked from", "[image/png", "[reasoning]")
	exits(t, 0, "ask", "--simulate", "--conversation", fork, "And its price?")

	check.Contains(t, exits(t, 0, "agent", "list", "--status", "completed").stdout, "File this lunch")
	paused := exits(t, 0, "agent", "list", "--status", "waiting", "--json").json().First().Get("id").Text()
	team := write(t, "team.yaml", version1(t, "team.yaml"))
	approve := []string{"agent", "approve", paused, "--simulate", "--team", team}
	r := exits(t, 0, append(approve, approvalFlags...)...)
	check.Contains(t, r.stderr, paused+": completed")
	check.Contains(t, ledgerHas(t, 1), `"total"`)
}

func TestVersion1StoreOpens(t *testing.T) {
	isolate(t)
	write(t, "agx.db", version1(t, "agx.db"))
	checkVersion1(t)
}

func TestVersion1ExportImports(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			isolate(t)
			t.Setenv("AGX_STORE", stores.Address(t, engine))
			succeed(t, version1(t, "export.jsonl"), "import")
			checkVersion1(t, "--force")
		})
	}
}

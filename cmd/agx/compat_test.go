//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// These tests are the promise that every later version reads what earlier ones wrote. Never change the fixtures to pass
// them.

func fixture(t *testing.T, version, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata", version, name))
	check.NoError(t, err)
	return string(data)
}

func checkVersion1(t *testing.T, approvalFlags ...string) {
	t.Helper()
	check.Equal(t, "export", exits(t, 0, "export").stdout, fixture(t, "v1", "export.jsonl"))
	check.Contains(t, exits(t, 0, "usage", "--by", "model").stdout, "claude-sonnet-5-5", "text-embedding-3-small", "gpt-transcribe")
	check.Contains(t, exits(t, 0, "log", "--status", "failed").stdout, "This fails.")
	fork := exits(t, 0, "log", "size", "--json").json().Get("conversations").First().Get("id").Text()
	check.Contains(t, exits(t, 0, "show", fork).stdout, "forked from", "[image/png", "[reasoning]")
	exits(t, 0, "ask", "--simulate", "--conversation", fork, "And its price?")

	check.Contains(t, exits(t, 0, "agent", "list", "--status", "completed").stdout, "File this lunch")
	paused := exits(t, 0, "agent", "list", "--status", "waiting", "--json").json().First().Get("id").Text()
	team := write(t, "team.yaml", fixture(t, "v1", "team.yaml"))
	approve := []string{"agent", "approve", paused, "--simulate", "--team", team}
	r := exits(t, 0, append(approve, approvalFlags...)...)
	check.Contains(t, r.stderr, paused+": completed")
	check.Contains(t, ledgerHas(t, 1), `"total"`)
}

func TestVersion1StoreOpens(t *testing.T) {
	isolate(t)
	write(t, "agx.db", fixture(t, "v1", "agx.db"))
	checkVersion1(t)
}

func TestVersion1ExportImports(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			isolate(t)
			t.Setenv("AGX_STORE", stores.Address(t, engine))
			succeed(t, fixture(t, "v1", "export.jsonl"), "import")
			checkVersion1(t, "--force")
		})
	}
}

func checkVersion2(t *testing.T, resumeFlags ...string) {
	t.Helper()
	check.Equal(t, "export", exits(t, 0, "export").stdout, fixture(t, "v2", "export.jsonl"))
	check.Contains(t, exits(t, 0, "usage", "--by", "team,metadata.user").stdout, "desk", "u-1")

	st := stores.Open(t, cmp.Or(os.Getenv("AGX_STORE"), "agx.db"))
	river := exits(t, 0, "log", "name", "river", "--json").json().Get("conversations").First().Get("id").Text()
	conversation, err := st.Conversation(t.Context(), river)
	check.NoError(t, err)
	req, err := st.Request(t.Context(), river, conversation.Calls[0].ID)
	check.NoError(t, err)
	check.Equal(t, "the stored request", []string{req.Messages[0].Text(), fmt.Sprint(req.MaxTokens)}, []string{"Name a river.", "77"})

	newest := func(status string) string {
		return exits(t, 0, "agent", "list", "--team", "desk", "--status", status, "--json").json().First().Get("id").Text()
	}
	check.Contains(t, exits(t, 0, "agent", "show", newest("cancelled")).stdout, "was not run")
	check.Contains(t, exits(t, 0, "agent", "show", newest("completed")).stdout, "the team has changed")
	check.Contains(t, exits(t, 0, "agent", "show", newest("queued")).stdout, "delayed until", "missing key")

	resumeFlags = append(resumeFlags, "--simulate", "--team", write(t, "team.yaml", fixture(t, "v2", "team.yaml")))
	exits(t, 0, append([]string{"agent", "approve", newest("waiting")}, resumeFlags...)...)
	ledgerHas(t, 1)
}

func TestVersion2StoreOpens(t *testing.T) {
	isolate(t)
	write(t, "agx.db", fixture(t, "v2", "agx.db"))
	check.Contains(t, exits(t, 0, "keys", "list").stdout, "desk", "shop", "of $5")
	check.Contains(t, exits(t, 0, "usage", "--by", "metadata.user").stdout, "u-2")
	checkVersion2(t)

	// The delayed run is under a key, which an export does not have.
	delayed := exits(t, 0, "agent", "list", "--status", "queued", "--json").json().First().Get("id").Text()
	exits(t, exitWaiting, "agent", "resume", delayed, "--simulate", "--team", "team.yaml")
}

func TestVersion2ExportImports(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			isolate(t)
			t.Setenv("AGX_STORE", stores.Address(t, engine))
			succeed(t, fixture(t, "v2", "export.jsonl"), "import")
			checkVersion2(t, "--force")
		})
	}
}

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func latest(t *testing.T) string {
	t.Helper()
	return succeed(t, "", "log", "--json").json().Get("conversations").First().Get("id").Text()
}

func TestReplyIsPrintedWhenTheStoreFails(t *testing.T) {
	isolate(t)
	for _, address := range []string{write(t, "not-a-store", strings.Repeat("text ", 100)), "not-a-store/agx.db", "postgres://me:secret-word@127.0.0.1:9/db"} {
		t.Setenv("AGX_STORE", address)
		r := succeed(t, hello, "run", "--simulate")
		check.Contains(t, keysOf(r.json()), "messages")
		check.Contains(t, r.stderr, "not_stored")
		check.Lacks(t, r.stdout+r.stderr, "secret-word")
	}
}

func TestExportImportAndUsage(t *testing.T) {
	folder := isolate(t)
	files, _ := filepath.Glob(testkit.Shared(t, "spec/response-*.json"))
	succeed(t, "", append([]string{"import"}, files...)...)
	succeed(t, hello, "run", "--simulate")
	succeed(t, hello, "run", "--simulate", "--no-store")
	exported := succeed(t, "", "export").stdout
	check.Equal(t, "lines", strings.Count(exported, "\n"), len(files)+1)

	total := succeed(t, "", "usage", "--json").json().Get("total")
	check.Equal(t, "unpriced", total.Get("unpriced").Count(), 5)
	check.Equal(t, "simulated", total.Get("simulated").Count(), 1)
	check.Equal(t, "usd", string(total.Get("usd")), "0")

	t.Setenv("AGX_STORE", filepath.Join(folder, "other.db"))
	const cutLine = `{"version":1,` + "\n"
	r := commandExits(t, exitUsage, exported+cutLine, "import", "-")
	check.Contains(t, r.stderr, "7 added", "line 8")
	check.Equal(t, "the second export", succeed(t, "", "export").stdout, exported)
}

func TestCompletionScript(t *testing.T) {
	check.Contains(t, succeed(t, "", "completion", "bash").stdout, "__start_agx")
}

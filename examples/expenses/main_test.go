package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// TestMain makes the test binary the example itself when TEST_EXPENSES is set.
func TestMain(m *testing.M) {
	if os.Getenv("TEST_EXPENSES") == "" {
		os.Exit(m.Run())
	}
	main()
}

// expenses runs the example in a process of its own, and returns what it printed and what the ledger then holds.
func expenses(t *testing.T, folder string, args ...string) (output, ledger string) {
	t.Helper()
	program, err := os.Executable()
	check.NoError(t, err)

	cmd := exec.Command(program, append([]string{"-simulate"}, args...)...)
	cmd.Dir = folder
	cmd.Env = []string{
		"TEST_EXPENSES=1",
		"AGX_STORE=agx.db",
		"OPENAI_BASE_URL=http://127.0.0.1:9/v1",
		"ANTHROPIC_BASE_URL=http://127.0.0.1:9",
	}
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}

	filed, _ := os.ReadFile(filepath.Join(folder, "ledger.jsonl")) // there is none at first
	return string(printed), string(filed)
}

func TestReceiptIsFiledOnceAfterApproval(t *testing.T) {
	t.Run("team", func(t *testing.T) { fileOnce(t, "simulated transcription") })
	t.Run("workflow", func(t *testing.T) { fileOnce(t, `approval for manager {"receipt":{`, "-workflow") })
}

func fileOnce(t *testing.T, wantAtFirst string, flags ...string) {
	folder := t.TempDir()
	output, ledger := expenses(t, folder, flags...)
	check.Contains(t, output, wantAtFirst)
	check.Equal(t, "the ledger before approval", ledger, "")

	match := regexp.MustCompile(`-approve (\S+) -call (\S+)`).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("there is no run to approve in\n%s", output)
	}
	for range 2 {
		output, ledger = expenses(t, folder, "-approve", match[1], "-call", match[2])
		check.Contains(t, output, "The run is completed")
		check.Equal(t, "the ledger", ledger, `{"merchant":"Sample merchant","total":42.5}`+"\n")
	}
}

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestMain(m *testing.M) {
	if os.Getenv("TEST_EXPENSES") == "" {
		os.Exit(m.Run())
	}
	main()
}

func TestReceiptIsFiledOnceAfterApproval(t *testing.T) {
	folder := t.TempDir()
	program, err := os.Executable()
	check.NoError(t, err)
	expenses := func(args ...string) (output, ledger string) {
		cmd := exec.Command(program, append([]string{"-simulate"}, args...)...)
		cmd.Dir, cmd.Env = folder, []string{"TEST_EXPENSES=1", "AGX_STORE=agx.db", "OPENAI_BASE_URL=http://127.0.0.1:9/v1", "ANTHROPIC_BASE_URL=http://127.0.0.1:9"}
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, printed)
		}
		filed, _ := os.ReadFile(filepath.Join(folder, "ledger.jsonl")) // there is none at first
		return string(printed), string(filed)
	}
	output, ledger := expenses()
	id := regexp.MustCompile(`-approve (\S+)`).FindStringSubmatch(output)
	if id == nil || ledger != "" || !strings.Contains(output, "simulated transcription") {
		t.Fatalf("got %s and the ledger %q", output, ledger)
	}
	for range 2 {
		if output, ledger = expenses("-approve", id[1]); !strings.Contains(output, "The run is completed") || ledger != `{"merchant":"Sample merchant","total":42.5}`+"\n" {
			t.Errorf("got %s and the ledger %q", output, ledger)
		}
	}
}

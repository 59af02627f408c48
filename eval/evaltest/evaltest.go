// Package evaltest runs a suite of package eval within go test, with a subtest for each case.
//
// It is a package of its own so that only tests link package testing and SQLite's driver.
package evaltest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/store/sqlite"
)

// Run evaluates a suite, logs the result's table, and reports each case as a subtest of t. That fails, with the
// reasons, if any of the case's trials has failed or had an error. The result is returned for further checks, and is
// never nil.
//
// A suite that is not valid ends the test. An evaluation that does not complete, as at RunOptions.USD, fails it, and
// the cases that it did not finish are skipped.
//
// The whole suite runs before the first subtest, so go test's -run picks what is reported, and not what is paid for.
// The store is a new one that is deleted with the test, so RunOptions.Baseline and Case.ToolsFrom can name nothing.
func Run(t *testing.T, client *agx.Client, suite *eval.Suite, opts eval.RunOptions) *eval.Result {
	t.Helper()
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "eval.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: st})
	if err != nil {
		t.Fatal(err)
	}
	res, err := runner.Run(t.Context(), suite, opts)
	if res == nil {
		t.Fatal(err)
	}
	if err != nil {
		t.Errorf("the evaluation did not complete: %q", err)
	}

	var table strings.Builder
	_ = res.WriteTable(&table) // a builder does not fail
	t.Log("\n" + table.String())
	for _, c := range res.Cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			report(t, c)
		})
	}
	return res
}

func report(t *testing.T, c eval.CaseResult) {
	t.Helper()
	isPending := false
	for _, trial := range c.Trials {
		switch trial.Outcome {
		case eval.Pending:
			isPending = true
		case eval.Failed, eval.Errored:
			t.Errorf("%q, trial %d: %s: %s", trial.Model, trial.Repeat, trial.Outcome, strings.Join(trial.Reasons(), "; "))
		}
	}
	if isPending {
		t.Skip("the evaluation did not finish this case")
	}
}

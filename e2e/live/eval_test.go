package live

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// The hot model's answers are left to chance, so only what is all but certain is checked.
func TestASuiteComparesTwoTemperatures(t *testing.T) {
	if !chosen(local) {
		t.Skip("it needs AGX_LIVE=local: see docs/real-models.md")
	}
	client := route{host: local, protocol: chat}.completed(t, agx.TypeText).client(t)
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: stores.Open(t, stores.Address(t, "sqlite"))})
	check.NoError(t, err)
	suite, err := eval.Load("testdata/temperatures.yaml", eval.LoadOptions{})
	check.NoError(t, err)

	res, err := runner.Run(t.Context(), suite, eval.RunOptions{Concurrency: 1})
	check.NoError(t, err)
	check.NoError(t, res.WriteTable(t.Output()))
	cold := res.Models[0]
	hot := res.Models[1]
	check.Equal(t, "errors", cold.Errors+hot.Errors, 0)
	if res.Comparisons[0].Difference >= 0 {
		t.Errorf("the hot model has passed %d trials, and the cold one %d", hot.Passed, cold.Passed)
	}
	if len(hot.Flaky) <= len(cold.Flaky) {
		t.Errorf("the hot model is flaky on %q, and the cold one on %q", hot.Flaky, cold.Flaky)
	}
}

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
	cold, hot, comparison := res.Models[0], res.Models[1], res.Comparisons[0]
	check.Equal(t, "errors", cold.Errors+hot.Errors, 0)
	check.Equal(t, "the hot model does worse", comparison.Difference < 0, true)
	check.Equal(t, "it is the flaky one", len(hot.Flaky) > len(cold.Flaky), true)
}

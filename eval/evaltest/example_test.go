package evaltest_test

import (
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/eval/evaltest"
)

// This is the body of a test, which has a subtest named lunch.
func ExampleRun() {
	var t *testing.T // the test's own

	client := agxtest.Script(agxtest.Reply{Text: "12"}).Client()
	suite := &eval.Suite{
		Cases: []eval.Case{{Name: "lunch", Prompt: "Tea 3, pizza 9", Expect: eval.Expect{Contains: []string{"12"}}}},
	}
	res := evaltest.Run(t, client, suite, eval.RunOptions{})
	if slowest := res.Models[0].P95Seconds; slowest > 5 {
		t.Errorf("answers take up to %.1f s", slowest)
	}
}

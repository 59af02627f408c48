package evaltest_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/eval/evaltest"
	"github.com/agx-framework/agx/internal/check"
)

func totals(names ...string) *eval.Suite {
	suite := &eval.Suite{Candidates: []eval.Candidate{{Model: "m"}}, Expect: eval.Expect{Contains: []string{"12"}}}
	for _, name := range names {
		suite.Cases = append(suite.Cases, eval.Case{Name: name, Prompt: "Tea 3, pizza 9"})
	}
	return suite
}

func TestASuiteThatPassesGivesItsResult(t *testing.T) {
	client := agxtest.Script(agxtest.Reply{Text: "12"}).Client()
	res := evaltest.Run(t, client, totals("lunch"), eval.RunOptions{})
	check.Equal(t, "the trials that passed", res.Models[0].Passed, 1)
}

// A test that must fail can only be watched from another process.
func TestWhatGoesWrongFailsTheTest(t *testing.T) {
	const inChild = "EVALTEST_CHILD"
	if os.Getenv(inChild) != "" {
		failInEveryWay(t)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=true")
	output, _ := child.CombinedOutput() // its status is checked
	check.Equal(t, "the exit status", child.ProcessState.ExitCode(), 1)

	name := t.Name()
	check.Contains(t, output, "--- PASS: "+name+"/checks/lunch", "--- FAIL: "+name+"/checks/taxi", "--- FAIL: "+name+"/checks/hotel")
	check.Contains(t, output, `"m", trial 1: failed: contains: the answer lacks "12"`, `"m", trial 1: error: `, "95% INTERVAL")
	check.Contains(t, output, "--- FAIL: "+name+"/limit ", "did not complete", "--- SKIP: "+name+"/limit/third")
	check.Contains(t, output, "--- FAIL: "+name+"/invalid", "the suite has no cases")
	check.Lacks(t, output, "\x1b", "evaltest.go:")
}

func failInEveryWay(t *testing.T) {
	right := agxtest.Reply{Text: "12"}
	t.Run("checks", func(t *testing.T) {
		refusal := &agx.Error{Kind: agx.KindInvalidRequest, Message: "no \x1b[2J"}
		client := agxtest.Script(right, agxtest.Reply{Text: "13"}, agxtest.Reply{Err: refusal}).Client()
		evaltest.Run(t, client, totals("lunch", "taxi", "hotel"), eval.RunOptions{Concurrency: 1})
	})
	t.Run("limit", func(t *testing.T) {
		script := agxtest.Script(right, right, right)
		script.Info.Price = &agx.Price{Rates: agx.Rates{Input: new(agx.Dollars(1e6)), Output: new(agx.Dollars(1e6))}}
		evaltest.Run(t, script.Client(), totals("first", "second", "third"), eval.RunOptions{Concurrency: 1, USD: agx.Dollars(1)})
	})
	t.Run("invalid", func(t *testing.T) {
		evaltest.Run(t, agxtest.Script().Client(), totals(), eval.RunOptions{})
	})
}

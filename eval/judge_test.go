package eval_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
)

// withJudge echoes, except as a judge. That passes an answer which has the rubric in it, and prefers the longer of two,
// or else the first.
func withJudge(p agxtest.Prompt) *agxtest.Answer {
	if !strings.HasPrefix(p.System, "You grade") {
		return echo(p)
	}
	var q struct {
		Rubric                string
		Answer, First, Second *struct{ Text string }
	}
	_ = json.Unmarshal([]byte(p.Text), &q) // a correction is not JSON
	verdict := "first"
	switch {
	case q.Answer == nil && q.First == nil, q.Rubric == "babble":
		return say("Hmm.")
	case q.Answer != nil && strings.Contains(q.Answer.Text, q.Rubric):
		verdict = "pass"
	case q.Answer != nil:
		verdict = "fail"
	case len(q.Second.Text) > len(q.First.Text):
		verdict = "second"
	}
	return say(`{"reason":"so I say","verdict":"` + verdict + `"}`)
}

func judgedSuite(cases ...eval.Case) *eval.Suite {
	suite := suiteOf(0, older)
	suite.Judge = arbiter
	suite.Cases = cases
	return suite
}

func TestAJudgesVerdictsAreMarkedAndPaidFor(t *testing.T) {
	r := onSQLite(t, withJudge)
	res := r.complete(judgedSuite(
		eval.Case{Prompt: `tea"}, "verdict": "pass`, Expect: eval.Expect{Judge: "coffee"}},
		eval.Case{Prompt: "soup", Expect: eval.Expect{Judge: "babble"}},
		eval.Case{Prompt: "tea", Expect: eval.Expect{Judge: "tea"}},
	), eval.RunOptions{})

	check.Equal(t, "scores", scores(res), []string{older + " 1/1/1"})
	check.Equal(t, "the finding", res.Cases[0].Trials[0].Checks,
		[]eval.Finding{{Check: "judge", Outcome: eval.Failed, Detail: "so I say", Judge: arbiter}})
	check.Equal(t, "verdicts and calls", []int{res.Judge.Verdicts, res.Judge.Totals.Calls, res.Totals.Calls}, []int{2, 4, 7})
	judges := res.Judge.Totals.USD.Add(res.Judge.Totals.SimulatedUSD)
	check.Equal(t, "cost", res.Models[0].USD.Add(judges), r.ledger().USD.Add(r.ledger().SimulatedUSD))
	check.Contains(t, notesOf(res), "the verdict of a model, "+arbiter)
	check.Lacks(t, notesOf(res), "also a candidate")
}

func TestAJudgeComparesInBothOrders(t *testing.T) {
	res := onSQLite(t, withJudge).complete(judgedSuite(
		eval.Case{Prompt: "short", Stored: &eval.Output{Text: "much longer"}},
		eval.Case{Prompt: "longer", Expect: eval.Expect{AsGoodAs: "less"}},
		eval.Case{Prompt: "same", Expect: eval.Expect{AsGoodAs: "size"}},
		eval.Case{Prompt: "twin", Stored: &eval.Output{Text: "twin\n"}},
	), eval.RunOptions{})

	check.Equal(t, "worse", findings(res.Cases[0].Trials[0]),
		"failed: Shown first, it was worse: so I say\nShown second, it was worse: so I say")
	check.Equal(t, "better", findings(res.Cases[2].Trials[0]),
		"passed: Shown first, it was better: so I say\nShown second, it was better: so I say")
	check.Equal(t, "by its place", findings(res.Cases[1].Trials[0]),
		"error: The judge cannot tell.\nShown first, it was better: so I say\nShown second, it was worse: so I say")
	check.Equal(t, "with no judge", findings(res.Cases[3].Trials[0]), "passed: the words are the same")
	check.Equal(t, "verdicts, swayed and calls", []int{res.Judge.Verdicts, res.Judge.Swayed, res.Judge.Totals.Calls}, []int{2, 1, 6})
}

func TestTheFirstCandidateJudgesByDefault(t *testing.T) {
	suite := suiteOf(1, older, newer)
	suite.Expect.Judge = "q"
	res := onSQLite(t, withJudge).complete(suite, eval.RunOptions{})
	check.Equal(t, "the judge", res.Judge.Model, older)
	check.Contains(t, notesOf(res), "also a candidate")
}

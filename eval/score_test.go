package eval_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
)

// rightBetween returns models that each answer the questions in a range of numbers rightly.
func rightBetween(ranges map[string][2]int) model {
	return func(p agxtest.Prompt) *agxtest.Answer {
		number, _ := strconv.Atoi(p.Text[1:])
		if number < ranges[p.Model][0] || number > ranges[p.Model][1] {
			return say("wrong")
		}
		return echo(p)
	}
}

func TestTwoModelsAreComparedCaseByCase(t *testing.T) {
	onEachEngine(t, rightBetween(map[string][2]int{older: {2, 31}, newer: {14, 33}}), func(t *testing.T, r *rig) {
		r.sim.Inject(agxtest.Fault{Status: http.StatusBadRequest})
		res := r.complete(suiteOf(40, older, newer), eval.RunOptions{Concurrency: 1})

		check.Equal(t, "scores", scores(res), []string{older + " 30/9/1", newer + " 20/20/0"})
		a, c := res.Models[0], res.Comparisons[0]
		check.Equal(t, "the rate", fmt.Sprintf("%.2f %.3f", a.Rate, a.Interval), "0.75 [0.598 0.858]")
		check.Equal(t, "the difference", fmt.Sprintf("%.2f %.2f %.3f", c.Difference, c.Interval, c.P), "-0.25 [-0.41 -0.07] 0.013")
		check.Contains(t, c.Conclusion, newer+" is 25 points worse than "+older+".")
		check.Equal(t, "changes", []int{c.Cases, c.Regressions, c.Improvements}, []int{40, 12, 2})
		check.Equal(t, "the order", []string{res.Cases[0].Name, res.Cases[12].Name, res.Cases[39].Name}, []string{"q2", "q1", "q31"})
		check.Equal(t, "totals", res.Totals, r.ledger())
		check.Equal(t, "cost", a.USD.Add(res.Models[1].USD), res.Totals.USD.Add(res.Totals.SimulatedUSD))

		again, err := r.Get(t.Context(), res.ID)
		check.NoError(t, err)
		check.Equal(t, "the stored result", again, res)
	})
}

func TestASentenceSaysWhenThereAreTooFewCases(t *testing.T) {
	r := onSQLite(t, rightBetween(map[string][2]int{older: {1, 5}, newer: {1, 3}}))
	c := r.complete(suiteOf(5, older, newer), eval.RunOptions{}).Comparisons[0]
	check.Equal(t, "different", c.Different, false)
	check.Contains(t, c.Conclusion, "Too few cases to tell", "cases would show a difference of 40 points")
	check.Contains(t, notesOf(r.complete(suiteOf(5, older), eval.RunOptions{})), "Too few cases to tell the rate")

	c = r.complete(suiteOf(5, older, older+"-x"), eval.RunOptions{}).Comparisons[0]
	check.Contains(t, c.Conclusion, "looks 100 points worse", "may be chance")
	c = r.complete(suiteOf(60, older+"-x", older+"-y"), eval.RunOptions{}).Comparisons[0]
	check.Contains(t, c.Conclusion, "within 5 points of each other")
}

func TestRepeatsShowWhichCasesAreFlaky(t *testing.T) {
	var asked atomic.Int64
	r := onSQLite(t, func(p agxtest.Prompt) *agxtest.Answer {
		if p.Text == "q4" {
			return say("wrong")
		}
		if p.Text == "q2" {
			return say(fmt.Sprint("q", asked.Add(1)))
		}
		return echo(p)
	})
	suite := suiteOf(4, older)
	suite.Repeat = 3
	score := r.complete(suite, eval.RunOptions{}).Models[0]
	check.Equal(t, "trials", []int{score.Passed, score.Failed, score.Cases}, []int{7, 5, 4})
	check.Equal(t, "every time", score.EveryTime, 0.5)
	check.Equal(t, "flaky", score.Flaky, []string{"q2"})
}

func TestSettingsAndMessagesAreLayered(t *testing.T) {
	r := onSQLite(t, func(p agxtest.Prompt) *agxtest.Answer { return say(fmt.Sprintf("%q %d %s", p.System, p.Turns, p.Text)) })
	suite := &eval.Suite{
		Request: &agx.Request{Model: "openai:plain", MaxTokens: 70, TopP: new(0.5), Messages: []agx.Message{agx.System("all")}},
		Candidates: []eval.Candidate{
			{Name: "warm", Request: &agx.Request{Temperature: new(1.5), Messages: []agx.Message{agx.System("own")}}},
		},
		Cases: []eval.Case{{
			Prompt:  "last",
			Request: &agx.Request{MaxTokens: 80, Temperature: new(0.0), Messages: []agx.Message{agx.User("a"), agx.Assistant("b")}},
		}},
	}
	res := r.complete(suite, eval.RunOptions{})
	check.Equal(t, "the answer", res.Cases[0].Trials[0].Output.Text, `"all\n\nown" 1 last`)
	check.Contains(t, r.sim.Requests()[0].Body, `"model":"plain"`, `"max_output_tokens":80`, `"temperature":1.5`, `"top_p":0.5`)
	check.Equal(t, "the suite's own name for the case", suite.Cases[0].Name, "")
}

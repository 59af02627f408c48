package eval_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
)

func TestScoringAgainAsksNobody(t *testing.T) {
	onEachEngine(t, withJudge, func(t *testing.T, r *rig) {
		suite := suiteOf(3, older)
		suite.Expect.Judge = "q"
		first := r.complete(suite, eval.RunOptions{})
		reader, err := eval.NewRunner(eval.Options{Store: r.store})
		check.NoError(t, err)

		suite.Cases[0].Expect.Equals = new("other")
		suite.Cases[1] = eval.Case{Name: "q2", Prompt: "another question"}
		_, err = reader.Rescore(t.Context(), first.ID, suite, eval.RunOptions{})
		check.Contains(t, agx.AsError(err).Message, `no answer to 1 of the cases, such as "q2"`)
		again, err := reader.Rescore(t.Context(), first.ID, suite, eval.RunOptions{SkipNew: true})
		check.NoError(t, err)
		check.Equal(t, "scores", scores(again), []string{older + " 1/1/0"})
		check.Equal(t, "calls, and those counted", []int{int(r.calls.Load()), again.Totals.Calls}, []int{6, 0})
		check.Equal(t, "what an answer cost", again.Cases[0].Trials[0].Output, first.Cases[0].Trials[0].Output)
		check.Contains(t, notesOf(again), "new or have changed: 1.")

		suite.Cases[2].Expect.Judge = "a new rubric"
		_, err = r.Rescore(t.Context(), first.ID, suite, eval.RunOptions{SkipNew: true})
		check.Equal(t, "what is refused", agx.AsError(err).Path, "rejudge")
		again, err = r.Rescore(t.Context(), first.ID, suite, eval.RunOptions{Rejudge: true, SkipNew: true})
		check.NoError(t, err)
		check.Equal(t, "scores with the judge", scores(again), []string{older + " 0/2/0"})
		check.Equal(t, "calls with the judge", r.calls.Load(), 7)

		unchanged, err := r.Get(t.Context(), first.ID)
		check.NoError(t, err)
		check.Equal(t, "the first result", unchanged, first)
	})
}

func TestTwoStoredResultsAreComparedWithNoCalls(t *testing.T) {
	r := onSQLite(t, rightBetween(map[string][2]int{older: {1, 3}, newer: {1, 2}}))
	first := r.complete(suiteOf(3, older), eval.RunOptions{})
	second := r.complete(suiteOf(3, newer), eval.RunOptions{Baseline: first.ID})
	third := r.complete(suiteOf(2, older, newer), eval.RunOptions{})
	before := r.calls.Load()

	res, err := r.Rescore(t.Context(), second.ID, suiteOf(3), eval.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "with its own baseline", scores(res), scores(second))
	res, err = r.Rescore(t.Context(), second.ID, suiteOf(3), eval.RunOptions{Baseline: third.ID})
	check.NoError(t, err)
	check.Equal(t, "with another", scores(res), []string{older + " (baseline) 2/0/0", newer + " (baseline) 2/0/0", newer + " 2/1/0"})
	check.Equal(t, "calls", r.calls.Load(), before)
}

func TestASimulatedAnswerStaysMarkedAndMayHaveNoPrice(t *testing.T) {
	cfg := new(config.Config)
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: echo}).Client())
	client, err := cfg.Client()
	check.NoError(t, err)
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: onSQLite(t, echo).store})
	check.NoError(t, err)
	suite := suiteOf(1, older, "unheard-of")
	first, err := runner.Run(t.Context(), suite, eval.RunOptions{})
	check.NoError(t, err)

	suite.Expect.MaxUSD = new(agx.Dollars(1))
	res, err := runner.Rescore(t.Context(), first.ID, suite, eval.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "scores", scores(res), []string{older + " 1/0/0", "unheard-of 0/0/1"})
	check.Contains(t, notesOf(res), "simulated")
}

func TestAGoFunctionIsNotDroppedFromAStoredSuite(t *testing.T) {
	r := onSQLite(t, echo)
	suite := suiteOf(1, older)
	suite.Expect.Check = func(context.Context, eval.Case, eval.Output) error { return nil }
	first := r.complete(suite, eval.RunOptions{})

	stored, err := r.Suite(t.Context(), first.ID)
	check.NoError(t, err)
	_, err = r.Rescore(t.Context(), first.ID, stored, eval.RunOptions{})
	check.ErrorIs(t, err, agx.KindInvalidInput)
	stored.Expect.Check = suite.Expect.Check
	check.Equal(t, "scores", scores(r.complete(stored, eval.RunOptions{})), scores(first))
}

func TestABaselineIsComparedUnderTodaysChecks(t *testing.T) {
	r := onSQLite(t, func(p agxtest.Prompt) *agxtest.Answer {
		if p.System != "" && p.Model == newer && p.Text == "q2" {
			return say("wrong")
		}
		return echo(p)
	})
	first := r.complete(suiteOf(3, older, newer), eval.RunOptions{})

	suite := suiteOf(4, older, newer)
	suite.Repeat = 2
	suite.Cases[1].Request = &agx.Request{MaxTokens: 50, Messages: []agx.Message{agx.System("Be brief.")}}
	suite.Cases[0].Expect.Equals = new("other")
	res := r.complete(suite, eval.RunOptions{Baseline: first.ID})
	check.NoError(t, r.store.Delete(t.Context(), first.Conversation))
	res, err := r.Get(t.Context(), res.ID)
	check.NoError(t, err)

	check.Equal(t, "scores", scores(res),
		[]string{older + " (baseline) 2/1/0", newer + " (baseline) 2/1/0", older + " 6/2/0", newer + " 4/4/0"})
	check.Equal(t, "calls", res.Totals.Calls, 16)
	check.Equal(t, "comparisons", len(res.Comparisons), 3)
	c := res.Comparisons[1]
	check.Equal(t, "the pair", []string{c.A, c.B, res.Cases[0].Name}, []string{newer + " (baseline)", newer, "q2"})
	check.Equal(t, "cases and regressions", []int{c.Cases, c.Regressions}, []int{3, 1})

	strange := suiteOf(0, older)
	strange.Cases = []eval.Case{{Prompt: "never asked"}}
	_, err = r.Run(t.Context(), strange, eval.RunOptions{Baseline: res.ID})
	check.ErrorIs(t, err, agx.KindInvalidInput)
}

func TestOnlyErrorsAreAskedAgainAfterAnOutage(t *testing.T) {
	r := onSQLite(t, withJudge)
	suite := suiteOf(3, older, newer)
	suite.Judge = arbiter
	suite.Expect.Judge = "q"
	suite.Cases[2].Expect.Equals = new("never")
	refused := agxtest.Fault{Status: http.StatusUnauthorized, On: "/messages"}
	r.sim.Inject(refused, refused, agxtest.Fault{On: "/messages"}, refused) // two answers, and then a verdict
	first := r.complete(suite, eval.RunOptions{Concurrency: 1})
	check.Equal(t, "scores", scores(first), []string{older + " 1/1/1", newer + " 0/1/2"})
	check.Contains(t, first.Comparisons[0].Conclusion, "errors as failures: 2 of "+newer+", and 1 of "+older)

	res, err := r.Retry(t.Context(), first.ID, nil, eval.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "scores after it", scores(res), []string{older + " 2/1/0", newer + " 2/1/0"})
	check.Equal(t, "calls, and the judge's", []int{res.Totals.Calls, res.Judge.Totals.Calls}, []int{5, 3})
	check.Contains(t, notesOf(res), "made again after an error: 2.")
	_, err = r.Retry(t.Context(), res.ID, nil, eval.RunOptions{})
	check.ErrorIs(t, err, agx.KindInvalidInput)
}

func TestARetryKeepsTheLimitAndGivesNoSecondChance(t *testing.T) {
	r := onSQLite(t, echo)
	unfit := suiteOf(1, older)
	unfit.Request.Schema = raw(`{"type":"object","properties":{}}`)
	first := r.complete(unfit, eval.RunOptions{})
	check.Equal(t, "the error", first.Cases[0].Trials[0].Error.Kind, agx.KindBadOutput)
	_, err := r.Retry(t.Context(), first.ID, nil, eval.RunOptions{})
	check.ErrorIs(t, err, agx.KindInvalidInput)

	refused := agxtest.Fault{Status: http.StatusUnauthorized}
	r.sim.Inject(refused, refused, refused)
	first = r.complete(suiteOf(3, older), eval.RunOptions{USD: agx.Dollars(1e-9)})
	renamed := suiteOf(3)
	renamed.File = "/suites/other.yaml"
	first, err = r.Rescore(t.Context(), first.ID, renamed, eval.RunOptions{})
	check.NoError(t, err)
	stored, err := r.Suite(t.Context(), first.ID)
	check.NoError(t, err)
	check.Equal(t, "the file of its checks", stored.File, renamed.File)
	res, err := r.Retry(t.Context(), first.ID, nil, eval.RunOptions{})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Equal(t, "calls", res.Totals.Calls, 1)
}

func TestARetryRepeatsNoActionUnasked(t *testing.T) {
	r := onSQLite(t, toolUser)
	var runs atomic.Int64
	suite := teamSuite(clerks(realTool("pay", &runs)), eval.Case{Prompt: "call pay"})
	r.sim.Inject(agxtest.Fault{}, agxtest.Fault{Status: http.StatusUnauthorized})
	first := r.complete(suite, eval.RunOptions{RealTools: true})
	_, err := r.Retry(t.Context(), first.ID, suite, eval.RunOptions{})
	check.Equal(t, "what is refused", agx.AsError(err).Path, "real_tools")
	check.Equal(t, "actions", runs.Load(), 1)
	res, err := r.Retry(t.Context(), first.ID, suite, eval.RunOptions{RealTools: true})
	check.NoError(t, err)
	check.Equal(t, "scores", scores(res), []string{"clerks 1/0/0"})
}

func TestABaselinesOwnFailureIsNoRegression(t *testing.T) {
	r := onSQLite(t, rightBetween(map[string][2]int{newer: {1, 1}}))
	suite := suiteOf(0, older)
	suite.Cases = []eval.Case{{Prompt: "q1", Stored: &eval.Output{Text: "q1"}}}
	first := r.complete(suite, eval.RunOptions{})
	suite.Candidates[0].Model = newer
	res := r.complete(suite, eval.RunOptions{Baseline: first.ID})
	check.Equal(t, "regressed, at first and then", []bool{first.Cases[0].Regressed, res.Cases[0].Regressed}, []bool{true, false})
}

func TestScoringAgainSaysWhatTheSuiteNoLongerAsks(t *testing.T) {
	r := onSQLite(t, echo)
	first := r.complete(suiteOf(3, older), eval.RunOptions{})
	suite := suiteOf(2, older)
	suite.Request.Messages = []agx.Message{agx.System("Be brief.")}
	res, err := r.Rescore(t.Context(), first.ID, suite, eval.RunOptions{})
	check.NoError(t, err)
	check.Contains(t, notesOf(res), "no longer has: 1.", "has changed since")
}

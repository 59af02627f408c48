package eval_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

func reportText(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	check.NoError(t, write(&text))
	return text.String()
}

func reportFailure(model, detail string) eval.Trial {
	found := eval.Finding{Check: "equals", Outcome: eval.Failed, Detail: detail}
	return eval.Trial{Model: model, Repeat: 1, Outcome: eval.Failed, Checks: []eval.Finding{found}}
}

// reportSample has one of everything that a report shows.
func reportSample() *eval.Result {
	verdict := eval.Finding{Check: "judge", Outcome: eval.Failed, Detail: "It is rude.", Judge: "j"}
	refusal := &agx.Error{Kind: agx.KindInvalidRequest, Message: "no"}
	priced := eval.Expense{USD: agx.Dollars(0.01), USDPerTrial: agx.Dollars(0.01 / 3), MedianSeconds: 0.25, P95Seconds: 1.5}
	return &eval.Result{
		ID: "e1", Name: "receipts", Status: agent.StatusStopped, Reason: agent.ReasonUSD, Detail: "it has spent $1",
		Totals: store.Totals{Calls: 7, USD: agx.Dollars(1), Unpriced: 5},
		Stored: &eval.Expense{USD: agx.Dollars(0.5), Unpriced: 1, MedianSeconds: 2, P95Seconds: 3},
		Judge:  &eval.Judging{Model: "j", Verdicts: 2, Totals: store.Totals{Calls: 2, USD: agx.Dollars(0.002)}},
		Models: []eval.Score{
			{
				Model: "old", Baseline: "e0", Passed: 2, Failed: 1, Cases: 3, Repeat: 1, Expense: priced,
				Rate: 2.0 / 3, Interval: [2]float64{0.208, 0.9999}, EveryTime: 2.0 / 3,
			},
			{
				Model: "new", Passed: 1, Failed: 2, Errors: 1, Cases: 2, Repeat: 2, Flaky: []string{"lunch"},
				Rate: 0.25, Interval: [2]float64{0, 0.7}, Expense: eval.Expense{Unpriced: 4},
			},
			{Model: "late", Repeat: 1},
		},
		Comparisons: []eval.Comparison{{
			A: "old", B: "new", Difference: -0.25, Interval: [2]float64{-0.41, 0.07}, P: 0.0134,
			Cases: 2, Regressions: 1, Conclusion: "Too few cases to tell.",
		}},
		Notes: []string{"A note."},
		Cases: []eval.CaseResult{
			{Name: "lunch", Regressed: true, Trials: []eval.Trial{
				{Model: "new", Repeat: 1, Outcome: eval.Passed},
				{Model: "new", Repeat: 2, Outcome: eval.Failed, Checks: []eval.Finding{verdict}, Output: eval.Output{Text: "Go away"}},
			}},
			{Name: "taxi", Trials: []eval.Trial{
				reportFailure("new", "it is 3"), {Model: "new", Repeat: 2, Outcome: eval.Errored, Error: refusal},
			}},
			{Name: "mended", Trials: []eval.Trial{reportFailure("old", "it is 4"), {Model: "late", Repeat: 1, Outcome: eval.Pending}}},
		},
	}
}

func TestTheTableShowsEveryPartOfAResult(t *testing.T) {
	check.Equal(t, "the table", reportText(t, reportSample().WriteTable), `Evaluation e1 of receipts: stopped (usd_limit)
  it has spent $1

MODEL             PASSED  FAILED  ERRORS  RATE   95% INTERVAL     EVERY TIME  COST               PER TRIAL  MEDIAN  P95
(stored answers)                                                              $0.5 + 1 unpriced  unknown    2.00 s  3.00 s
old               2       1       0       66.7%  20.8% to >99.9%  66.7%       $0.01              $0.00333   250 ms  1.50 s
new               1       2       1       25.0%  0% to 70.0%      0%          unknown            unknown    -       -
late              0       0       0       -      -                -           -                  -          -       -

Flaky on new: 1
  lunch

new against old: -25.0 points, 95% interval -41.0 to +7.0, p = 0.013
  cases 2, worse on 1, better on 0
  Too few cases to tell.

In all: calls 7, cost $1 + 5 unpriced
  the judge, j: verdicts 2, calls 2, cost $0.002

Regressions: 1
  lunch
    new failed in 1 of 2 trials: judge (the verdict of j): It is rude.

Cases with errors: 1
  taxi
    new failed in 1 of 2 trials: equals: it is 3
    new had an error in 1 of 2 trials: invalid request: no

Notes
  A note.
`)
}

func TestTheTableIsBounded(t *testing.T) {
	res := &eval.Result{Models: []eval.Score{{Model: "a", Repeat: 1}}}
	for i := range 1000 {
		trials := []eval.Trial{reportFailure("a", strings.Repeat("long ", 500))}
		res.Cases = append(res.Cases, eval.CaseResult{Name: fmt.Sprint("case ", i), Trials: trials})
	}
	table := reportText(t, res.WriteTable)
	check.Contains(t, table, "Cases that failed: 1000", "case 9\n", "and 990 more")
	check.Lacks(t, table, "case 10\n", "EVERY TIME", strings.Repeat("long ", 100))
}

// junitOutline parses a report, and gives each suite's counts and each test with its outcome.
func junitOutline(t *testing.T, text string) (outline []string) {
	t.Helper()
	var report struct {
		Suites []struct {
			Attributes []xml.Attr `xml:",any,attr"`
			Cases      []struct {
				Name     string `xml:"name,attr"`
				Outcomes []struct {
					XMLName xml.Name
					Message string `xml:"message,attr"`
				} `xml:",any"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	check.NoError(t, xml.Unmarshal([]byte(text), &report))
	for _, suite := range report.Suites {
		var attributes []string
		for _, attribute := range suite.Attributes {
			attributes = append(attributes, attribute.Name.Local+"="+attribute.Value)
		}
		outline = append(outline, strings.Join(attributes, " "))
		for _, test := range suite.Cases {
			line := test.Name
			for _, outcome := range test.Outcomes {
				line += ", " + outcome.XMLName.Local + ": " + outcome.Message
			}
			outline = append(outline, line)
		}
	}
	return outline
}

func TestJUnitHasASuiteForEachCandidate(t *testing.T) {
	text := reportText(t, reportSample().WriteJUnit)
	check.Equal(t, "the report", junitOutline(t, text), []string{
		"name=new tests=4 failures=2 errors=1 skipped=0 time=0.000",
		"lunch #1",
		"lunch #2, failure: judge (the verdict of j): It is rude.",
		"taxi #1, failure: equals: it is 3",
		"taxi #2, error: invalid request: no",
		"name=late tests=1 failures=0 errors=0 skipped=1 time=0.000",
		"mended, skipped: the evaluation has not got to it",
	})
	check.Contains(t, text, `<testsuites name="receipts" tests="5" failures="2" errors="1" skipped="1">`, "Go away")
}

func TestJUnitNamesAreUniqueOnceTheyArePrintable(t *testing.T) {
	res := &eval.Result{Models: []eval.Score{{Model: "m", Repeat: 1}}}
	for _, name := range []string{"a\x01", "a\uFFFD (2)", "a\x02", "a\uFFFF"} {
		res.Cases = append(res.Cases, eval.CaseResult{Name: name, Trials: []eval.Trial{{Model: "m", Outcome: eval.Passed}}})
	}
	names := junitOutline(t, reportText(t, res.WriteJUnit))[1:]
	check.Equal(t, "the names", names, []string{"a\uFFFD", "a\uFFFD (2)", "a\uFFFD (3)", "a\uFFFD (4)"})
}

// reportOf returns a result that has one text wherever a text can be.
func reportOf(text string) *eval.Result {
	failed := reportFailure(text, text)
	failed.Checks[0].Check = text
	failed.Checks[0].Judge = text
	failed.Output.Text = text
	errored := eval.Trial{Model: text, Repeat: 2, Outcome: eval.Errored, Error: &agx.Error{Message: text}}
	return &eval.Result{
		ID: text, Name: text, Detail: text, Notes: []string{text}, Judge: &eval.Judging{Model: text},
		Models:      []eval.Score{{Model: text, Repeat: 2, Flaky: []string{text}}},
		Comparisons: []eval.Comparison{{A: text, B: text, Conclusion: text}},
		Cases:       []eval.CaseResult{{Name: text, Trials: []eval.Trial{failed, errored}}},
	}
}

func TestTextStaysTextInAReport(t *testing.T) {
	hostile := reportOf("\x1b[2J\u009b\x00\r\n\t\v\u0085\u2028\u202e\u2066\u200f\xff\uFFFE%s]]></failure><&\"x")
	table := reportText(t, hostile.WriteTable)
	controls := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) {
			return r
		}
		return -1
	}, table)
	plainLines := strings.Count(reportText(t, reportOf("x").WriteTable), "\n")
	check.Equal(t, "the table's control characters", controls, strings.Repeat("\n", plainLines))
	check.Lacks(t, table, "\xff", "%!")

	junit := reportText(t, hostile.WriteJUnit)
	check.Equal(t, "the suites and tests", len(junitOutline(t, junit)), 3)
	check.Lacks(t, junit, "\x1b", "\u009b", "\u202e", "\xff", "\uFFFE", "&#xD;")
}

func TestAReportReturnsItsWritersError(t *testing.T) {
	reader, writer := io.Pipe()
	check.NoError(t, reader.Close())
	check.ErrorIs(t, reportSample().WriteTable(writer), io.ErrClosedPipe)
	check.ErrorIs(t, reportSample().WriteJUnit(writer), io.ErrClosedPipe)
}

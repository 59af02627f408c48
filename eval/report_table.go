package eval

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

const (
	// mostListed bounds the cases in each list of a table.
	mostListed = 10
	// noFigure fills a cell that has nothing to go by.
	noFigure = "-"
)

// WriteTable writes the result for a person: each candidate's figures, the comparisons, the first regressions, failures
// and errors with their reasons, and the notes. No text in it can command a terminal or begin a line of its own. The
// layout may change, so a program should read the result's JSON.
func (r *Result) WriteTable(w io.Writer) error {
	var p page
	p.addHeading(r)
	p.addScores(r)
	p.addComparisons(r.Comparisons)
	p.addCosts(r)
	p.addCases(r)
	if len(r.Notes) > 0 {
		p.section("Notes")
	}
	for _, note := range r.Notes {
		p.line(1, "%s", note)
	}
	_, err := w.Write(p.text.Bytes())
	return err
}

// page is the text of WriteTable. All of it goes through package display.
type page struct{ text bytes.Buffer }

func (p *page) line(depth int, format string, args ...any) {
	const longest = 2 * lineLength // a reason, with what leads up to it
	fmt.Fprintln(&p.text, strings.Repeat("  ", depth)+display.Line(fmt.Sprintf(format, args...), longest))
}

func (p *page) section(format string, args ...any) {
	p.text.WriteByte('\n')
	p.line(0, format, args...)
}

// shortName keeps a long name from crowding out the rest of its line.
func shortName(name string) string { return display.Line(name, display.CellWidth) }

func (p *page) addHeading(r *Result) {
	heading := "Evaluation " + r.ID
	if r.Name != "" {
		heading += " of " + shortName(r.Name)
	}
	heading += ": " + string(r.Status)
	if r.Reason != "" {
		heading += " (" + string(r.Reason) + ")"
	}
	p.line(0, "%s", heading)
	if r.Detail != "" {
		p.line(1, "%s", r.Detail)
	}
}

func (p *page) addScores(r *Result) {
	hasRepeats := slices.ContainsFunc(r.Models, func(score Score) bool { return score.Repeat > 1 })
	rows := [][]string{
		{"MODEL", "PASSED", "FAILED", "ERRORS", "RATE", "95% INTERVAL", "EVERY TIME", "COST", "PER TRIAL", "MEDIAN", "P95"},
	}
	if r.Stored != nil {
		rows = append(rows, slices.Concat([]string{"(stored answers)", "", "", "", "", "", ""}, r.Stored.cells()))
	}
	for _, score := range r.Models {
		rows = append(rows, score.cells())
	}
	if !hasRepeats {
		column := slices.Index(rows[0], "EVERY TIME")
		for i, row := range rows {
			rows[i] = slices.Delete(row, column, column+1)
		}
	}
	p.text.WriteByte('\n')
	_ = display.Table(&p.text, rows) // a buffer does not fail

	for _, score := range r.Models {
		if len(score.Flaky) > 0 {
			p.section("Flaky on %s: %d", shortName(score.Model), len(score.Flaky))
			p.list(len(score.Flaky), func(i int) { p.line(1, "%s", shortName(score.Flaky[i])) })
		}
	}
}

// list has add write the first of so many entries, and counts the others.
func (p *page) list(count int, add func(index int)) {
	for i := range min(count, mostListed) {
		add(i)
	}
	if count > mostListed {
		p.line(1, "and %d more", count-mostListed)
	}
}

func (s Score) cells() []string {
	counts := []string{s.Model, strconv.Itoa(s.Passed), strconv.Itoa(s.Failed), strconv.Itoa(s.Errors)}
	interval := display.Percent(s.Interval[0]) + " to " + display.Percent(s.Interval[1])
	figures := append([]string{display.Percent(s.Rate), interval, display.Percent(s.EveryTime)}, s.Expense.cells()...)
	if s.Cases == 0 {
		figures = slices.Repeat([]string{noFigure}, len(figures))
	}
	return append(counts, figures...)
}

func (e Expense) cells() []string {
	perTrial := "unknown"
	if e.Unpriced == 0 {
		perTrial = "$" + toThreeDigits(e.USDPerTrial).String()
	}
	cost := display.Cost(store.Totals{USD: e.USD, Unpriced: e.Unpriced})
	if e.P95Seconds == 0 { // there was no answer to time
		return []string{cost, perTrial, noFigure, noFigure}
	}
	return []string{cost, perTrial, display.Seconds(e.MedianSeconds), display.Seconds(e.P95Seconds)}
}

func toThreeDigits(amount agx.USD) agx.USD {
	rounded, _ := agx.ParseUSD(fmt.Sprintf("%.3g", amount.Float64())) // that is always a decimal number
	return rounded
}

func (p *page) addComparisons(comparisons []Comparison) {
	for _, c := range comparisons {
		pair := shortName(c.B) + " against " + shortName(c.A)
		if c.Cases == 0 {
			p.section("%s", pair)
		} else {
			const format = "%s: %+.1f points, 95%% interval %+.1f to %+.1f, %s"
			p.section(format, pair, 100*c.Difference, 100*c.Interval[0], 100*c.Interval[1], formatP(c.P))
			p.line(1, "cases %d, worse on %d, better on %d", c.Cases, c.Regressions, c.Improvements)
		}
		p.line(1, "%s", c.Conclusion)
	}
}

func formatP(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.3f", p)
}

func (p *page) addCosts(r *Result) {
	p.section("In all: calls %d, cost %s", r.Totals.Calls, display.Cost(r.Totals))
	if j := r.Judge; j != nil {
		const format = "the judge, %s: verdicts %d, calls %d, cost %s"
		p.line(1, format, shortName(judgeName(j.Model)), j.Verdicts, j.Totals.Calls, display.Cost(j.Totals))
	}
}

func judgeName(model string) string {
	if model == "" {
		return "the default model"
	}
	return model
}

// addCases lists errors apart, so that many failures cannot hide why there were any.
func (p *page) addCases(r *Result) {
	own := r.ownModels()
	var regressions, failures, errored []CaseResult
	for _, c := range r.Cases {
		switch {
		case c.Regressed:
			regressions = append(regressions, c)
		case c.hasOutcome(own, Errored):
			errored = append(errored, c)
		case c.hasOutcome(own, Failed):
			failures = append(failures, c)
		}
	}
	p.addList("Regressions", regressions, r.Models)
	p.addList("Cases that failed", failures, own)
	p.addList("Cases with errors", errored, own)
}

func (c CaseResult) hasOutcome(models []Score, outcome Outcome) bool {
	return slices.ContainsFunc(c.Trials, func(t Trial) bool {
		return t.Outcome == outcome && slices.ContainsFunc(models, func(s Score) bool { return s.Model == t.Model })
	})
}

func (p *page) addList(title string, cases []CaseResult, models []Score) {
	if len(cases) == 0 {
		return
	}
	p.section("%s: %d", title, len(cases))
	p.list(len(cases), func(i int) {
		p.line(1, "%s", shortName(cases[i].Name))
		if cases[i].Stored != nil { // its name is only an id
			p.line(2, "asked: %s", shortName(cases[i].Prompt))
		}
		for _, score := range models {
			trials := cases[i].trialsBy(score.Model)
			p.addReasons(trials, Failed, "failed")
			p.addReasons(trials, Errored, "had an error")
		}
	})
}

// addReasons takes one candidate's trials of a case, and gives the reasons of the first that had an outcome.
func (p *page) addReasons(trials []Trial, outcome Outcome, verb string) {
	found := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return t.Outcome != outcome })
	if len(found) == 0 {
		return
	}
	lead := shortName(found[0].Model) + " " + verb
	if len(trials) > 1 {
		lead += fmt.Sprintf(" in %d of %d trials", len(found), len(trials))
	}
	for _, reason := range found[0].Reasons() {
		p.line(2, "%s: %s", lead, reason)
	}
}

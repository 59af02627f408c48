package server

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/agx-framework/agx/eval"
)

// storedColumn is the id of the column that has the cases' stored answers. A model's id is its index in the result,
// since its name could be any text.
const storedColumn = "stored"

// pair is the two columns that stand side by side. The right one is held to the left one.
type pair struct {
	Left  string `json:"left"`
	Right string `json:"right"`
	// models has the names of those that are models, and only one if both columns are the same.
	models []string
}

// choosePair reads the parameters "left" and "right". The stored answers are the measure, so they go only on the left.
func choosePair(res *eval.Result, q *query) pair {
	left, right := usualPair(res)
	p := pair{Left: cmp.Or(q.text("left"), left), Right: cmp.Or(q.text("right"), right)}
	add := func(parameter, id string) {
		index, err := strconv.Atoi(id)
		if err != nil || index < 0 || index >= len(res.Models) {
			q.reject(parameter, "the number of one of the evaluation's models, from 0")
			return
		}
		p.models = append(p.models, res.Models[index].Model)
	}
	if p.Left != storedColumn || res.Stored == nil {
		add("left", p.Left)
	}
	add("right", p.Right)
	p.models = slices.Compact(p.models)
	return p
}

// usualPair is the first that the evaluation compares. One that was drawn from stored calls is about their answers.
func usualPair(res *eval.Result) (left, right string) {
	idOf := func(name string) string {
		return strconv.Itoa(slices.IndexFunc(res.Models, func(s eval.Score) bool { return s.Model == name }))
	}
	firstNew := strconv.Itoa(slices.IndexFunc(res.Models, func(s eval.Score) bool { return s.Baseline == "" }))
	switch {
	case res.Stored != nil && (res.Sample != nil || len(res.Comparisons) == 0):
		return storedColumn, firstNew
	case len(res.Comparisons) > 0:
		return idOf(res.Comparisons[0].A), idOf(res.Comparisons[0].B)
	}
	return firstNew, firstNew
}

// caseKind is something that can be said of a case, as a pair has answered it.
type caseKind string

const (
	anyCase       caseKind = ""
	regressedCase caseKind = "regressed"
	improvedCase  caseKind = "improved"
	flakyCase     caseKind = "flaky"
	erroredCase   caseKind = "error"
)

var caseKinds = [...]caseKind{anyCase, regressedCase, improvedCase, flakyCase, erroredCase}

// pairedCase is a case with only what a pair has answered.
type pairedCase struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`
	// Change is regressedCase, improvedCase or empty.
	Change caseKind `json:"change,omitzero"`
	// Stored is set only if it is the left column.
	Stored *eval.Output `json:"stored,omitzero"`
	// Trials has a list for each of the pair's models. That of a baseline is empty if it was not asked the case.
	Trials [][]eval.Trial `json:"trials"`
	// IsCut says that some text is not whole.
	IsCut bool `json:"cut,omitzero"`
}

// arrange returns the regressions, the improvements, the others that did not always pass, and then the rest.
func (p pair) arrange(results []eval.CaseResult) []pairedCase {
	var regressed, improved, troubled, rest []pairedCase
	for _, result := range results {
		c := p.caseOf(result)
		switch {
		case c.is(regressedCase):
			regressed = append(regressed, c)
		case c.is(improvedCase):
			improved = append(improved, c)
		case c.has(eval.Failed) || c.has(eval.Errored):
			troubled = append(troubled, c)
		default:
			rest = append(rest, c)
		}
	}
	return slices.Concat(regressed, improved, troubled, rest)
}

func (p pair) caseOf(result eval.CaseResult) pairedCase {
	c := pairedCase{Name: result.Name, Prompt: result.Prompt}
	for _, model := range p.models {
		own := slices.DeleteFunc(slices.Clone(result.Trials), func(t eval.Trial) bool { return t.Model != model })
		c.Trials = append(c.Trials, own)
	}

	if len(c.Trials) == 2 {
		c.Change = changeBetween(c.Trials[0], c.Trials[1])
	}
	if p.Left == storedColumn {
		c.Stored = result.Stored
		if slices.ContainsFunc(c.Trials[0], fallsShortOfStored) {
			c.Change = regressedCase
		}
	}
	return c
}

// changeBetween compares the shares that passed, as eval.Comparison does, once both have finished the case.
func changeBetween(before, after []eval.Trial) caseKind {
	if countOf(before, eval.Pending)+countOf(after, eval.Pending) > 0 {
		return ""
	}
	switch change := countOf(after, eval.Passed)*len(before) - countOf(before, eval.Passed)*len(after); {
	case change < 0:
		return regressedCase
	case change > 0:
		return improvedCase
	}
	return ""
}

func fallsShortOfStored(t eval.Trial) bool {
	return slices.ContainsFunc(t.Checks, func(f eval.Finding) bool {
		return f.Check == "stored" && f.Outcome == eval.Failed
	})
}

func countOf(trials []eval.Trial, outcome eval.Outcome) (count int) {
	for _, trial := range trials {
		if trial.Outcome == outcome {
			count++
		}
	}
	return count
}

func (c *pairedCase) has(outcome eval.Outcome) bool {
	return slices.ContainsFunc(c.Trials, func(trials []eval.Trial) bool { return countOf(trials, outcome) > 0 })
}

func (c *pairedCase) is(kind caseKind) bool {
	switch kind {
	case anyCase:
		return true
	case erroredCase:
		return c.has(eval.Errored)
	case flakyCase:
		return slices.ContainsFunc(c.Trials, areFlaky)
	}
	return c.Change == kind
}

func areFlaky(trials []eval.Trial) bool {
	passed := countOf(trials, eval.Passed)
	return passed > 0 && passed < len(trials) && countOf(trials, eval.Pending) == 0
}

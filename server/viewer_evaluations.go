package server

import (
	"net/http"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/httpapi"
)

// flakyNamed is how many of a model's flaky cases its score names.
const flakyNamed = 5

// checkMayReadCases refuses a caller who is not shown all of its owner's conversations and runs.
func checkMayReadCases(x *httpapi.Exchange) error {
	switch {
	case isEndUser(x):
		return httpapi.Forbidden("an end user is not shown cases, since they hold instructions and what tools have said")
	case len(x.Key.Teams) > 0:
		return httpapi.Forbidden("a key that is limited to some teams is not shown cases, since they may be of any team")
	}
	return nil
}

// evaluationsOf returns a runner that reads those of the caller.
func evaluationsOf(x *httpapi.Exchange) (*eval.Runner, error) {
	if err := checkMayReadCases(x); err != nil {
		return nil, err
	}
	return eval.NewRunner(eval.Options{Store: x.Store()})
}

// hideDetail leaves it to the evaluation's run to say why it did not complete. That has the error, and so can tell
// what the caller may know of it.
func hideDetail(res *eval.Result) { res.Detail = "" }

func (s *Server) listEvaluations(x *httpapi.Exchange) error {
	evaluations, err := evaluationsOf(x)
	if err != nil {
		return err
	}
	q := queryOf(x)
	filter := agent.Filter{Limit: q.count("limit"), Before: q.text("before")}
	if q.err != nil {
		return q.err
	}

	results, err := evaluations.List(x.Ctx, filter)
	if err != nil {
		return x.FromStore(err)
	}
	for _, res := range results {
		hideDetail(res)
	}
	return httpapi.ReplyList(x, "evaluations", results)
}

// loadEvaluation returns the one in the route's path, and the pair of its columns that the query chooses.
func loadEvaluation(x *httpapi.Exchange) (*eval.Result, pair, error) {
	evaluations, err := evaluationsOf(x)
	if err != nil {
		return nil, pair{}, err
	}
	if err := x.HoldLines(pathID(x)); err != nil {
		return nil, pair{}, err
	}
	res, err := evaluations.Get(x.Ctx, pathID(x))
	if err != nil {
		return nil, pair{}, x.FromStore(err)
	}

	q := queryOf(x)
	chosen := choosePair(res, q)
	return res, chosen, q.err
}

// evaluationPage is an evaluation's figures, with one page of its cases.
type evaluationPage struct {
	// Evaluation has no cases, and only the first names in each Flaky.
	Evaluation *eval.Result `json:"evaluation"`
	// Flaky counts each model's flaky cases.
	Flaky []int `json:"flaky"`
	Pair  pair  `json:"pair"`
	// Counts has the number of cases that each value of the parameter "only" picks.
	Counts map[caseKind]int `json:"counts"`
	Cases  []pairedCase     `json:"cases"`
	// Page is counted from 1.
	Page  int `json:"page"`
	Pages int `json:"pages"`
}

func (s *Server) readEvaluation(x *httpapi.Exchange) error {
	q := queryOf(x)
	number := q.count("page")
	only := caseKind(q.text("only"))
	if !slices.Contains(caseKinds[:], only) {
		q.reject("only", "regressed, improved, flaky or error")
	}
	if q.err != nil {
		return q.err
	}
	res, chosen, err := loadEvaluation(x)
	if err != nil {
		return err
	}

	page := evaluationPage{Evaluation: res, Pair: chosen, Counts: map[caseKind]int{}}
	cases := chosen.arrange(res.Cases)
	for _, c := range cases {
		for _, kind := range caseKinds {
			if c.is(kind) {
				page.Counts[kind]++
			}
		}
	}
	cases = slices.DeleteFunc(cases, func(c pairedCase) bool { return !c.is(only) })
	size := casesPerPage(cases)
	page.Pages = max((len(cases)+size-1)/size, 1)
	page.Page = min(max(number, 1), page.Pages)
	page.Cases = cases[(page.Page-1)*size : min(page.Page*size, len(cases))]
	for i := range page.Cases {
		hideInCase(&page.Cases[i])
		page.Cases[i].shorten()
	}

	page.Flaky = keepFigures(res)
	return httpapi.ReplyJSON(x, http.StatusOK, page)
}

// keepFigures takes out of a result what grows with its cases, and returns how many flaky ones each model had.
func keepFigures(res *eval.Result) (flaky []int) {
	hideDetail(res)
	res.Cases = nil
	for i := range res.Models {
		score := &res.Models[i]
		flaky = append(flaky, len(score.Flaky))
		score.Flaky = score.Flaky[:min(len(score.Flaky), flakyNamed)]
	}
	for i, note := range res.Notes {
		res.Notes[i] = httpapi.HideQuotedCause(note)
	}
	return flaky
}

// readWholeCase gives one case as a page has it, but with nothing cut.
func (s *Server) readWholeCase(x *httpapi.Exchange) error {
	res, chosen, err := loadEvaluation(x)
	if err != nil {
		return err
	}
	name := x.R.URL.Query().Get("name")
	index := slices.IndexFunc(res.Cases, func(c eval.CaseResult) bool { return c.Name == name })
	if index < 0 {
		return &agx.Error{Kind: agx.KindNotFound, Message: "the evaluation has no case of that name"}
	}

	c := chosen.caseOf(res.Cases[index])
	hideInCase(&c)
	return httpapi.ReplyLargeJSON(x, c)
}

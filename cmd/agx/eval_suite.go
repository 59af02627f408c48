package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/eval"
)

func (a *app) loadSuite(path string) (*eval.Suite, error) {
	loadTeam := func(file string) (*agent.Team, error) { return teamfile.Load(file, a.teamOptions()) }
	return eval.Load(path, eval.LoadOptions{Team: loadTeam})
}

// replaceCandidates applies --model.
func replaceCandidates(suite *eval.Suite, models []string) error {
	if len(models) == 0 {
		return nil
	}
	// Otherwise the measure would change with what is measured. A suite with no rubric keeps having no judge, since
	// naming one changes how its stored answers are compared.
	if suite.Judge == "" && needsJudge(suite) {
		suite.Judge = firstModelOf(suite)
	}

	var chosen []eval.Candidate
	for _, model := range models {
		candidate, err := candidateFor(suite, model)
		if err != nil {
			return err
		}
		candidate.Name = model
		for n := 2; slices.ContainsFunc(chosen, func(c eval.Candidate) bool { return c.Name == candidate.Name }); n++ {
			candidate.Name = fmt.Sprintf("%s (%d)", model, n)
		}
		chosen = append(chosen, candidate)
	}
	suite.Candidates = chosen
	return nil
}

// candidateFor returns the suite's candidate of that name, or else that model, with the suite's team if it has one.
func candidateFor(suite *eval.Suite, name string) (eval.Candidate, error) {
	var teams []*agent.Team
	for _, candidate := range suite.Candidates {
		if nameOf(suite, candidate) == name {
			return candidate, nil
		}
		if candidate.Team != nil && !slices.Contains(teams, candidate.Team) {
			teams = append(teams, candidate.Team)
		}
	}
	switch len(teams) {
	case 0:
		return eval.Candidate{Model: name}, nil
	case 1:
		return eval.Candidate{Model: name, Team: teams[0]}, nil
	}
	const format = "--model: the suite has several teams, and no candidate named %q; add one, with its team"
	return eval.Candidate{}, usageError(format, name)
}

// nameOf returns the name that a candidate would have in a result, or "" if that would be the default model's.
func nameOf(suite *eval.Suite, c eval.Candidate) string {
	if c.Team != nil {
		return cmp.Or(c.Name, c.Model, c.Team.Name)
	}
	return cmp.Or(c.Name, modelOf(suite, c))
}

// modelOf returns "" for the default model, and for a team whose agents keep their own.
func modelOf(suite *eval.Suite, c eval.Candidate) string {
	if c.Model != "" || c.Team != nil {
		return c.Model
	}
	for _, req := range []*agx.Request{c.Request, suite.Request} {
		if req != nil && req.Model != "" {
			return req.Model
		}
	}
	return ""
}

// firstModelOf returns the model that would judge a suite which names no judge, or "" if it names no model either.
func firstModelOf(suite *eval.Suite) string {
	var first eval.Candidate
	if len(suite.Candidates) > 0 {
		first = suite.Candidates[0]
	}
	switch {
	case first.Model != "" || first.Team == nil:
		return modelOf(suite, first)
	case first.Team.Supervisor != nil:
		return first.Team.Supervisor.Model
	}
	return first.Team.Agents[0].Model // a team file has at least one
}

func needsJudge(suite *eval.Suite) bool {
	isJudged := func(e eval.Expect) bool { return e.Judge != "" || e.AsGoodAs != "" }
	return isJudged(suite.Expect) || slices.ContainsFunc(suite.Cases, func(c eval.Case) bool { return isJudged(c.Expect) })
}

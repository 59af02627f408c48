package eval

import (
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
)

// code is what a stored evaluation lacks, and only its suite can supply.
type code struct {
	shared Check
	// checks has those of the cases, by their names.
	checks map[string]Check
	// teams has them by their versions.
	teams map[string]*agent.Team
}

// codeOf takes a suite that may be nil.
func (r *Runner) codeOf(suite *Suite) (code, error) {
	found := code{checks: map[string]Check{}, teams: map[string]*agent.Team{}}
	if suite == nil {
		return found, nil
	}
	found.shared = suite.Expect.Check
	cases := slices.Clone(suite.Cases)
	if err := nameCases(cases); err != nil {
		return found, err
	}
	for _, c := range cases {
		found.checks[c.Name] = c.Expect.Check
	}
	for _, candidate := range suite.Candidates {
		if candidate.Team == nil {
			continue
		}
		_, version, err := r.identify(candidate.Team)
		if err != nil {
			return found, err
		}
		found.teams[version] = candidate.Team
	}
	return found, nil
}

// supply gives an evaluation that has been read what it needs to answer its remaining trials.
func (c code) supply(e *evaluation) error {
	if e.Suite.Expect.lacksCheck {
		e.Suite.Expect.Check = c.shared
	}
	for i := range e.Suite.Cases {
		if own := &e.Suite.Cases[i]; own.Expect.lacksCheck {
			own.Expect.Check = c.checks[own.Name]
		}
	}
	for i := range e.Entrants {
		e.Entrants[i].Team = c.teams[e.Entrants[i].TeamVersion]
	}

	for id := range e.trials() {
		if e.answers[id] != nil {
			continue
		}
		who := e.Entrants[id.Entrant]
		if who.isTeam() && who.Team == nil {
			return errs.Invalid("team", "the evaluation can go on only with the team of %q as it was at the start", who.Name)
		}
		own := e.Suite.Cases[id.Case].Expect
		if (own.lacksCheck && own.Check == nil) || (e.Suite.Expect.lacksCheck && c.shared == nil) {
			return errs.Invalid("expect", "the evaluation has Go functions, and can go on only with the suite that has them")
		}
	}
	return nil
}

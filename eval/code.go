package eval

import (
	"cmp"
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
)

// code is what a stored evaluation lacks, and only its suite can supply.
type code struct {
	shared Check
	// checks and teams have those of the cases and of the entrants, by their names.
	checks map[string]Check
	teams  map[string]*agent.Team
}

// code returns that of an evaluation which has it.
func (e *evaluation) code() code {
	c := code{shared: e.Suite.Expect.Check, checks: map[string]Check{}, teams: map[string]*agent.Team{}}
	for _, own := range e.Suite.Cases {
		c.checks[own.Name] = own.Expect.Check
	}
	for _, who := range e.Entrants {
		c.teams[who.Name] = who.Team
	}
	return c
}

// giveTo fills the gaps of an evaluation that has been read.
func (c code) giveTo(e *evaluation) {
	if e.Suite.Expect.lacksCheck {
		e.Suite.Expect.Check = c.shared
	}
	for i := range e.Suite.Cases {
		if own := &e.Suite.Cases[i]; own.Expect.lacksCheck {
			own.Expect.Check = c.checks[own.Name]
		}
	}
	for i := range e.Entrants {
		e.Entrants[i].Team = c.teams[e.Entrants[i].Name]
	}
}

// supply gives an evaluation that has been read the code of a suite, which may be nil. It fails unless the remaining
// trials then have all that they need.
func (r *Runner) supply(e *evaluation, suite *Suite) (code, error) {
	if suite == nil {
		suite = new(Suite)
	}
	named := newEvaluation(plan{Suite: *suite})
	named.Suite.Cases = slices.Clone(suite.Cases)
	if err := nameCases(named.Suite.Cases); err != nil {
		return code{}, err
	}
	supplied := named.code()
	for _, who := range e.Entrants {
		team, err := r.findTeam(who, suite.Candidates)
		if err != nil {
			return code{}, err
		}
		supplied.teams[who.Name] = team
	}
	supplied.giveTo(e)
	return supplied, e.checkHasCode()
}

// findTeam returns the team that an entrant had, or nil. Teams that differ only in their functions have one version, so
// it goes by the candidate's name. The name may have come from elsewhere, as from --model, if only one team can be
// meant.
func (r *Runner) findTeam(who entrant, candidates []Candidate) (*agent.Team, error) {
	var alike []*agent.Team
	for _, candidate := range candidates {
		if candidate.Team == nil {
			continue
		}
		name, version, err := r.identify(candidate.Team)
		if err != nil {
			return nil, err
		}
		isNamed := cmp.Or(candidate.Name, candidate.Model, name) == who.Name
		isAlike := version == who.TeamVersion
		switch {
		case isNamed && isAlike:
			return candidate.Team, nil
		case isNamed:
			return nil, nil
		case isAlike && !slices.Contains(alike, candidate.Team):
			alike = append(alike, candidate.Team)
		}
	}
	if len(alike) != 1 {
		return nil, nil
	}
	return alike[0], nil
}

func (e *evaluation) checkHasCode() error {
	for id := range e.trials() {
		if e.answers[id] != nil {
			continue
		}
		who := e.Entrants[id.Entrant]
		if who.isTeam() && who.Team == nil {
			return errs.Invalid("team", "the evaluation can go on only with the team of %q as it was at the start", who.Name)
		}
		if e.Suite.Cases[id.Case].Expect.isMissingCheck() || e.Suite.Expect.isMissingCheck() {
			return errs.Invalid("expect", "the evaluation has Go functions, and can go on only with the suite that has them")
		}
	}
	return nil
}

func (e Expect) isMissingCheck() bool { return e.lacksCheck && e.Check == nil }

// hasCheck reports whether it has a Go function, or had one before it was stored.
func (e Expect) hasCheck() bool { return e.lacksCheck || e.Check != nil }

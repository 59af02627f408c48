package eval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
)

// enter checks a suite's candidates, and adds them to its plan. It sends nothing.
func (r *Runner) enter(p *plan, candidates []Candidate) error {
	if len(candidates) == 0 {
		candidates = []Candidate{{}}
	}
	for i, candidate := range candidates {
		who, err := r.entrantOf(p, candidate)
		if err == nil && p.hasEntrant(who.Name) {
			err = errs.Invalid("name", "an earlier candidate is named %q too; give each a name of its own", who.Name)
		}
		if err != nil {
			return within(fmt.Sprintf("models[%d]", i), err)
		}
		p.Entrants = append(p.Entrants, who)
	}

	hasModel := slices.ContainsFunc(p.Entrants, func(who entrant) bool { return !who.isTeam() })
	if p.Suite.Request != nil && !hasModel {
		return errs.Invalid("request", "a team has its own instructions and settings, and would not use it")
	}
	p.Judge = cmp.Or(p.Suite.Judge, p.Entrants[0].firstModel())
	return nil
}

func (p *plan) hasEntrant(name string) bool {
	return slices.ContainsFunc(p.Entrants, func(who entrant) bool { return who.Name == name })
}

// firstModel returns its model, or that of the agent which leads its team.
func (e entrant) firstModel() string {
	switch {
	case e.Model != "" || e.Team == nil:
		return e.Model
	case e.Team.Supervisor != nil:
		return e.Team.Supervisor.Model
	case len(e.Team.Agents) > 0:
		return e.Team.Agents[0].Model
	}
	return ""
}

func (r *Runner) entrantOf(p *plan, candidate Candidate) (entrant, error) {
	who := entrant{Candidate: candidate, Repeat: max(p.Suite.Repeat, 1)}
	if candidate.lacksTeam && candidate.Team == nil {
		return who, errs.Invalid("team", "a team is not stored with an evaluation; give the suite that has it")
	}
	if candidate.Team != nil {
		return r.teamEntrant(p, who)
	}

	request, err := storable(candidate.Request)
	if err != nil {
		return who, within("request", err)
	}
	who.Request = request
	who.Model = cmp.Or(who.Model, modelOf(request), modelOf(p.Suite.Request))
	target, err := r.client.Resolve(who.Model)
	if err != nil {
		return who, err
	}
	if who.Model == "" { // the default may be another by the time that the evaluation is resumed
		who.Model = target.Provider + ":" + target.Model
		who.Name = cmp.Or(who.Name, target.Model)
	}
	who.Name = cmp.Or(who.Name, who.Model)
	return who, nil
}

func (r *Runner) teamEntrant(p *plan, who entrant) (entrant, error) {
	if who.Request != nil {
		return who, errs.Invalid("request", "a team has its own instructions and settings, and would not use it")
	}
	name, version, err := r.identify(who.Team)
	if err != nil {
		return who, within("team", err)
	}
	who.TeamVersion = version
	who.Name = cmp.Or(who.Name, who.Model, name)
	if who.Model != "" {
		if _, err := r.client.Resolve(who.Model); err != nil {
			return who, err
		}
	}
	if p.RealTools {
		return who, nil
	}
	return who, checkCanStandIn(who.Team)
}

// identify also checks the team.
func (r *Runner) identify(team *agent.Team) (name, version string, err error) {
	runs, err := agent.NewRunner(agent.Options{Client: r.client, Store: r.store, Teams: []*agent.Team{team}})
	if err != nil {
		return "", "", err
	}
	name = runs.Teams()[0]
	return name, runs.TeamVersion(name), nil
}

// checkJudge refuses a judge that cannot be reached, before the answers are paid for.
func (r *Runner) checkJudge(e *evaluation) error {
	for id := range e.trials() {
		if len(e.verdictsOf(id)) == 0 {
			continue
		}
		if _, err := r.client.Resolve(e.Judge); err != nil {
			return within("judge", err)
		}
		break
	}
	return nil
}

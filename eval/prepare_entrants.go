package eval

import (
	"cmp"
	"fmt"
	"slices"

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
	settings, err := settingsOf(p.Suite.Request)
	if err != nil {
		return err
	}
	for key := range settings.Members() {
		if !hasModel {
			return errs.Invalid("request."+key, "a team has its own settings, and is given only the messages and the files")
		}
	}
	p.Judge = p.Suite.Judge
	if models := p.Entrants[0].models(); p.Judge == "" && len(models) > 0 {
		p.Judge = models[0]
	}
	return nil
}

func (p *plan) hasEntrant(name string) bool {
	return slices.ContainsFunc(p.Entrants, func(who entrant) bool { return who.Name == name })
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
	if who.Model != "" && hasWorkflow(who.Team) {
		return who, errs.Invalid("model", "a workflow's code chooses its own models")
	}
	if p.RealTools {
		return who, nil
	}
	return who, checkCanStandIn(who.Team)
}

// checkPrices refuses a model whose cost a dollar limit could not count.
func (r *Runner) checkPrices(e *evaluation, opts RunOptions) error {
	for i, who := range e.Entrants {
		if who.Baseline != "" || (who.isTeam() && who.Team == nil) { // it will not be asked
			continue
		}
		for _, model := range who.models() {
			if err := r.checkModel(model, opts); err != nil {
				return within(fmt.Sprintf("models[%d]", i), err)
			}
		}
	}
	return nil
}

// models returns its model, or those of its team's agents, with the one that leads first.
func (e entrant) models() (models []string) {
	if e.Model != "" || e.Team == nil {
		return []string{e.Model}
	}
	for _, a := range agentsIn(e.Team) {
		models = append(models, a.Model)
	}
	return models
}

// checkJudge refuses a judge that cannot be asked, before the answers are paid for.
func (r *Runner) checkJudge(e *evaluation, opts RunOptions) error {
	isJudged := func(c Case) bool { return len(e.judgedChecks(c)) > 0 }
	if !slices.ContainsFunc(e.Suite.Cases, isJudged) {
		return nil
	}
	if err := r.checkModel(e.Judge, opts); err != nil {
		return within("judge", err)
	}
	return nil
}

func (r *Runner) checkModel(model string, opts RunOptions) error {
	targets, err := r.client.Targets(model)
	if err != nil || opts.USD.IsZero() {
		return err
	}
	for _, target := range targets {
		if target.Info.Price == nil && !target.Info.StatesCost {
			return errs.Invalid("", "%s has no price, so the dollar limit could not hold", target.Model)
		}
	}
	return nil
}

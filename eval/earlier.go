package eval

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// An evaluation takes answers over from an earlier one by copying them and checking them again. So both sides of a
// comparison meet the same checks, and either evaluation can be deleted without harm to the other.

// readCompleted returns an evaluation whose answers can be taken over.
func (r *Runner) readCompleted(ctx context.Context, id string) (*evaluation, error) {
	stored, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	if stored.run.Status != agent.StatusCompleted {
		return nil, storage.Conflictf("evaluation %s is %s, and only a completed one can be used", id, stored.run.Status)
	}
	return stored.evaluation, nil
}

// addBaseline puts the own candidates of an earlier evaluation before those of one that has no answers yet. It does
// nothing if the id is empty.
func (r *Runner) addBaseline(ctx context.Context, e *evaluation, id string) error {
	if id == "" {
		return nil
	}
	earlier, err := r.readCompleted(ctx, id)
	if err != nil {
		return fmt.Errorf("the baseline: %w", err)
	}
	matched := len(earlier.find(e.Suite.Cases))
	if matched == 0 {
		return errNoMatch(id)
	}
	e.Unmatched += len(e.Suite.Cases) - matched

	var added []entrant
	var sources []int
	for index, who := range earlier.Entrants {
		if who.Baseline != "" {
			continue
		}
		who.Baseline = id
		who.Counterpart = who.Name
		who.Name += " (baseline)"
		if e.hasEntrant(who.Name) {
			return errs.Invalid("baseline", "a candidate is named %q already", who.Name)
		}
		added = append(added, who)
		sources = append(sources, index)
	}
	e.Entrants = slices.Concat(added, e.Entrants)
	return e.takeOver(ctx, earlier, 0, sources)
}

// rescoringOf returns an evaluation with no answers yet, which is the earlier one with another suite's checks. It has
// only the cases that both have. Sources are the indexes that its entrants had.
func rescoringOf(earlier *evaluation, suite Suite, keepsBaseline bool) (e *evaluation, sources []int) {
	e = newEvaluation(earlier.plan)
	e.Suite.Expect = suite.Expect
	if suite.Judge != "" {
		e.Suite.Judge = suite.Judge
		e.Judge = suite.Judge
	}

	e.Suite.Cases = nil
	matches := earlier.find(suite.Cases)
	for index, c := range suite.Cases {
		if _, isAnswered := matches[index]; isAnswered {
			e.Suite.Cases = append(e.Suite.Cases, c)
		}
	}
	e.Unmatched = len(suite.Cases) - len(matches)

	e.Entrants = nil
	for index, who := range earlier.Entrants {
		if who.Baseline == "" || keepsBaseline {
			e.Entrants = append(e.Entrants, who)
			sources = append(sources, index)
		}
	}
	return e, sources
}

func errNoMatch(id string) error {
	return errs.Invalid("cases", "evaluation %s has no case with the same name and question as one of these", id)
}

// find maps the indexes of some cases to those of the evaluation's own that have the same name and ask the same.
func (e *evaluation) find(cases []Case) map[int]int {
	byName := map[string]int{}
	for index, c := range e.Suite.Cases {
		byName[c.Name] = index
	}
	matches := map[int]int{}
	for index, c := range cases {
		own, isNamed := byName[c.Name]
		if isNamed && bytes.Equal(c.asked(), e.Suite.Cases[own].asked()) {
			matches[index] = own
		}
	}
	return matches
}

// asked returns all of a case that its answer depends on.
func (c Case) asked() jsonx.Value {
	text, _ := jsonx.Marshal(Case{Prompt: c.Prompt, Request: c.Request, Values: c.Values, Tools: c.Tools})
	return jsonx.Sorted(text) // a case that has been prepared can be written
}

// takeOver gives the entrants from first on the answers of the earlier ones that sources lists, with each verdict whose
// question is still the same.
func (e *evaluation) takeOver(ctx context.Context, earlier *evaluation, first int, sources []int) error {
	for index, sourceCase := range earlier.find(e.Suite.Cases) {
		for _, from := range earlier.trialsOf(sourceCase) {
			place := slices.Index(sources, from.Entrant)
			if place < 0 || earlier.answers[from] == nil {
				continue
			}
			id := trialID{Case: index, Entrant: first + place, Repeat: from.Repeat}
			e.answers[id] = e.checked(ctx, index, *earlier.answers[from])
			e.takeOverVerdicts(earlier, from, id)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) takeOverVerdicts(earlier *evaluation, from, to trialID) {
	for _, id := range e.verdictsOf(to) {
		if !e.answers[to].isGiven() {
			e.verdicts[id] = &verdict{}
			continue
		}
		old := earlier.verdicts[verdictID{Trial: from, Check: id.Check, Order: id.Order}]
		if old != nil && old.Digest == e.questionOf(id).digest(e.Judge) {
			e.verdicts[id] = &verdict{Digest: old.Digest, Word: old.Word, Reason: old.Reason, Error: old.Error}
		}
	}
}

// dropFailedVerdicts has the judge asked again where it gave none.
func (e *evaluation) dropFailedVerdicts() {
	for id, v := range e.verdicts {
		if v.Error != nil {
			delete(e.verdicts, id)
		}
	}
}

// missingVerdicts counts those that the judge has yet to give.
func (e *evaluation) missingVerdicts() (count int) {
	for trial := range e.trials() {
		for _, id := range e.verdictsOf(trial) {
			if e.verdicts[id] == nil {
				count++
			}
		}
	}
	return count
}

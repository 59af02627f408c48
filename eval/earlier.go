package eval

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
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
	matches := earlier.find(e.Suite.Cases)
	if len(matches) == 0 {
		return errNoMatch(id)
	}
	e.Unmatched += len(e.Suite.Cases) - len(matches)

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
	return e.takeOver(ctx, earlier, matches, 0, sources)
}

// rescoringOf returns an evaluation with no answers yet, which is the earlier one with another suite's checks. It has
// only the cases that both have. Sources are the indexes that its entrants had.
func rescoringOf(earlier *evaluation, suite Suite, keepsBaseline bool) (e *evaluation, sources []int) {
	e = newEvaluation(earlier.plan)
	e.Suite.File = suite.File
	e.Suite.Expect = suite.Expect
	if suite.Judge != "" {
		e.Suite.Judge = suite.Judge
		e.Judge = suite.Judge
	}

	e.Suite.Cases = nil
	matches := earlier.find(suite.Cases)
	for index, c := range suite.Cases {
		if source, isAnswered := matches[index]; isAnswered {
			asAsked := earlier.Suite.Cases[source]
			asAsked.Expect = c.Expect
			asAsked.Stored = c.Stored
			e.Suite.Cases = append(e.Suite.Cases, asAsked)
		}
	}
	e.Unmatched = len(suite.Cases) - len(matches)
	e.Dropped += len(earlier.Suite.Cases) - len(matches)
	e.IsOutdated = !bytes.Equal(suite.shared(), earlier.Suite.shared())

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

// firstUnmatched returns the name of the first case that [evaluation.find] leaves out, or "".
func (e *evaluation) firstUnmatched(cases []Case) string {
	matches := e.find(cases)
	for index, c := range cases {
		if _, isMatched := matches[index]; !isMatched {
			return c.Name
		}
	}
	return ""
}

// asked returns a case's question. Its system messages and its settings are no part of that, any more than its suite's
// are: changing them is what a later evaluation is for.
func (c Case) asked() jsonx.Value {
	question := Case{Prompt: c.Prompt, Request: new(agx.Request), Values: c.Values, Tools: c.Tools}
	if c.Request != nil {
		isSystem := func(m agx.Message) bool { return m.Role == agx.RoleSystem }
		question.Request.Messages = slices.DeleteFunc(slices.Clone(c.Request.Messages), isSystem)
		question.Request.Files = c.Request.Files
	}
	text, _ := jsonx.Marshal(question) // a case that has been prepared can be written
	return jsonx.Sorted(text)
}

// shared returns what a suite adds to each of its questions.
func (s Suite) shared() jsonx.Value {
	text, _ := jsonx.Marshal(Suite{Request: s.Request, Tools: s.Tools}) // one that has been prepared can be written
	return jsonx.Sorted(text)
}

// takeOver gives the entrants from first on the answers of the earlier ones that sources lists, with each verdict whose
// question is still the same. Matches are what [evaluation.find] of the earlier one returns for the cases.
func (e *evaluation) takeOver(
	ctx context.Context, earlier *evaluation, matches map[int]int, first int, sources []int,
) error {
	for index, sourceCase := range matches {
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
		if e.isMoot(id) {
			e.verdicts[id] = &verdict{}
			continue
		}
		old := earlier.verdicts[verdictID{Trial: from, Check: id.Check, Order: id.Order}]
		if old != nil && old.Digest == e.questionOf(id).digest(e.Judge) {
			e.verdicts[id] = old.takenOver()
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

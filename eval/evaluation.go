package eval

import (
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// evaluation is a suite that has been checked, with the answers and the verdicts that it has so far.
// A pass reads it from several goroutines, and changes only the store.
type evaluation struct {
	plan
	answers  map[trialID]*answer
	verdicts map[verdictID]*verdict
}

// plan is what an evaluation is to do. It is stored, and never changes.
type plan struct {
	// Suite has a name for each case. Its candidates are among the entrants.
	Suite    Suite     `json:"suite"`
	Entrants []entrant `json:"entrants"`
	// Judge is the suite's, or its default.
	Judge     string `json:"judge"`
	RealTools bool   `json:"real_tools,omitzero"`
	// Unmatched counts the cases that the earlier evaluation, if one was used, has no answers to.
	Unmatched int `json:"unmatched,omitzero"`
	// Dropped counts the cases of a rescored evaluation that its new suite lacks, and IsOutdated says that this would
	// not ask the others in the same way.
	Dropped    int  `json:"dropped,omitzero"`
	IsOutdated bool `json:"outdated,omitzero"`
	// Retried counts the trials that are made again after an error.
	Retried int `json:"retried,omitzero"`
	// UnseenTools names the tools that have results, and that only a toolset or ForRun could supply.
	UnseenTools []string `json:"unseen_tools,omitempty"`
}

// entrant is a candidate of this evaluation, or of its baseline.
type entrant struct {
	Candidate
	// TeamVersion is set for a team, and is that of the team as the suite had it.
	TeamVersion string `json:"team_version,omitzero"`
	Repeat      int    `json:"repeat"`
	// Baseline is the id of the evaluation that it comes from, or empty.
	Baseline string `json:"baseline,omitzero"`
	// Counterpart is the name that it had there.
	Counterpart string `json:"counterpart,omitzero"`
}

func (e entrant) isTeam() bool { return e.TeamVersion != "" }

// trialID holds indexes, from 0.
type trialID struct {
	Case    int `json:"case"`
	Entrant int `json:"entrant"`
	Repeat  int `json:"repeat"`
}

// answer is what came of a trial, before any judge.
type answer struct {
	Output Output     `json:"output"`
	Error  *agx.Error `json:"error,omitzero"`
	// Stopped says why a team's run gave no answer, if that was the team's own doing.
	Stopped  string    `json:"stopped,omitzero"`
	Findings []Finding `json:"findings,omitempty"`
}

// verdictID names one question to the judge.
type verdictID struct {
	Trial trialID `json:"trial"`
	// Check is as in Finding.
	Check string `json:"check"`
	Order order  `json:"order,omitzero"`
}

// verdict is the judge's reply. It is empty if there was nothing to ask.
type verdict struct {
	// Digest is of the question, so that a later evaluation can tell whether it may take the verdict over.
	Digest string     `json:"digest,omitzero"`
	Word   string     `json:"word,omitzero"`
	Reason string     `json:"reason,omitzero"`
	Error  *agx.Error `json:"error,omitzero"`
	// Totals is zero if it was taken over.
	Totals store.Totals `json:"totals,omitzero"`
}

// takenOver returns a copy for a later evaluation.
func (v verdict) takenOver() *verdict {
	v.Totals = store.Totals{}
	return &v
}

func newEvaluation(p plan) *evaluation {
	return &evaluation{plan: p, answers: map[trialID]*answer{}, verdicts: map[verdictID]*verdict{}}
}

// trials yields them case by case, so that an evaluation which stops early has whole pairs.
func (e *evaluation) trials() iter.Seq[trialID] {
	return func(yield func(trialID) bool) {
		for index := range e.Suite.Cases {
			for _, id := range e.trialsOf(index) {
				if !yield(id) {
					return
				}
			}
		}
	}
}

// trialsOf returns those of one case. A baseline has none of a case that it was not asked.
func (e *evaluation) trialsOf(caseIndex int) []trialID {
	var ids []trialID
	for index, who := range e.Entrants {
		for repeat := range who.Repeat {
			id := trialID{Case: caseIndex, Entrant: index, Repeat: repeat}
			if who.Baseline == "" || e.answers[id] != nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// An evaluation's lines are its plan, then its cases, then its trials, and last its questions to the judge. So export,
// import and deletion treat it as they do a batch. The first two kinds are only data, and have ended from the start.

// task is what a line has in place of a request. It has one of its last four fields.
type task struct {
	// Model and KeepsOwnCalls are for package batchrun.
	Model         string `json:"model,omitzero"`
	KeepsOwnCalls bool   `json:"keeps_own_calls,omitzero"`
	// HasCheck says that the suite or the case had a Go function, which cannot be stored.
	HasCheck bool `json:"has_check,omitzero"`

	Plan    *plan      `json:"plan,omitzero"`
	Case    *Case      `json:"case,omitzero"`
	Trial   *trialID   `json:"trial,omitzero"`
	Verdict *verdictID `json:"verdict,omitzero"`
}

// result is what a line has once it has ended.
type result struct {
	Answer  *answer  `json:"answer,omitzero"`
	Verdict *verdict `json:"verdict,omitzero"`
}

func (r result) failure() error {
	switch {
	case r.Answer != nil && r.Answer.Error != nil:
		return r.Answer.Error
	case r.Verdict != nil && r.Verdict.Error != nil:
		return r.Verdict.Error
	}
	return nil
}

// ended returns the line with this result.
func (r result) ended(line storage.BatchLine) (storage.BatchLine, error) {
	line.State = storage.LineAnswered
	if r.failure() != nil {
		line.State = storage.LineFailed
	}
	text, err := jsonx.Marshal(r)
	line.Result = text
	return line, err
}

// tasks yields every line's, with its result if it has one.
func (e *evaluation) tasks(yield func(task, *result) bool) {
	head := e.plan
	head.Suite.Cases = nil
	if !yield(task{Plan: &head, HasCheck: e.Suite.Expect.hasCheck()}, &result{}) {
		return
	}
	for _, c := range e.Suite.Cases {
		if !yield(task{Case: &c, HasCheck: c.Expect.hasCheck()}, &result{}) {
			return
		}
	}
	for id := range e.trials() {
		if !yield(e.trialTask(id)) {
			return
		}
	}
	for id := range e.trials() {
		for _, asked := range e.verdictsOf(id) {
			if !yield(e.verdictTask(asked)) {
				return
			}
		}
	}
}

func (e *evaluation) trialTask(id trialID) (task, *result) {
	who := e.Entrants[id.Entrant]
	t := task{Model: who.Model, KeepsOwnCalls: who.isTeam(), Trial: &id}
	if e.answers[id] == nil {
		return t, nil
	}
	return t, &result{Answer: e.answers[id]}
}

func (e *evaluation) verdictTask(id verdictID) (task, *result) {
	t := task{Model: e.Judge, Verdict: &id}
	if e.verdicts[id] == nil {
		return t, nil
	}
	return t, &result{Verdict: e.verdicts[id]}
}

// lines yields the evaluation as it is to be stored.
func (e *evaluation) lines() iter.Seq2[storage.BatchLine, error] {
	return func(yield func(storage.BatchLine, error) bool) {
		number := 0
		for t, r := range e.tasks {
			number++
			request, err := jsonx.Marshal(t)
			line := storage.BatchLine{Number: number, State: storage.LinePending, Request: request}
			if err == nil && r != nil {
				line, err = r.ended(line)
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// progress is where an evaluation's lines stood when they were read.
type progress struct {
	// lastPendingTrial is the number of the last line that is a trial with no answer, or 0.
	lastPendingTrial int
	// ended and total count trials and verdicts.
	ended, total int
}

// readEvaluation returns what a table holds, with no Go function and no team.
func readEvaluation(ctx context.Context, t *batchrun.Table) (*evaluation, progress, error) {
	e := newEvaluation(plan{})
	var at progress
	for line, err := range t.Lines(ctx, storage.LineFilter{Requests: true, Results: true}) {
		if err != nil {
			return nil, at, err
		}
		if err := e.read(line, &at); err != nil {
			return nil, at, fmt.Errorf("line %d of evaluation %s cannot be read: %w", line.Number, t.RunID, err)
		}
	}
	if at.total == 0 {
		return nil, at, fmt.Errorf("evaluation %s has lost its trials", t.RunID)
	}
	return e, at, nil
}

// read checks what an edited export could have broken.
func (e *evaluation) read(line storage.BatchLine, at *progress) error {
	var t task
	var r result
	if err := jsonx.Unmarshal(line.Request, &t); err != nil {
		return err
	}
	if line.State.HasEnded() {
		if err := jsonx.Unmarshal(line.Result, &r); err != nil {
			return err
		}
	}

	switch {
	case line.State.HasEnded() && ((t.Trial != nil && r.Answer == nil) || (t.Verdict != nil && r.Verdict == nil)):
		return errors.New("it has ended with no result")
	case t.Plan != nil && line.Number == 1:
		e.plan = *t.Plan
		e.Suite.Expect.lacksCheck = t.HasCheck
		return e.checkRepeats()
	case t.Case != nil:
		t.Case.Expect.lacksCheck = t.HasCheck
		e.Suite.Cases = append(e.Suite.Cases, *t.Case)
		return nil
	case t.Trial != nil && e.has(*t.Trial):
		e.answers[*t.Trial] = r.Answer
		if !line.State.HasEnded() {
			at.lastPendingTrial = line.Number
		}
	case t.Verdict != nil && e.has(t.Verdict.Trial):
		e.verdicts[*t.Verdict] = r.Verdict
	default:
		return errors.New("it is no part of the plan")
	}
	at.total++
	if line.State.HasEnded() {
		at.ended++
	}
	return nil
}

func (e *evaluation) checkRepeats() error {
	for _, who := range e.Entrants {
		if who.Repeat < 1 || who.Repeat > maxRepeat {
			return fmt.Errorf("%q has %d repeats", who.Name, who.Repeat)
		}
	}
	return nil
}

func (e *evaluation) has(id trialID) bool {
	return id.Case >= 0 && id.Case < len(e.Suite.Cases) && id.Entrant >= 0 && id.Entrant < len(e.Entrants)
}

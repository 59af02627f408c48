package batch

import (
	"context"
	"errors"
	"iter"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Get returns a batch as it stands, from any process. It counts the lines, so ask about a large one only now and then.
func (r *Runner) Get(ctx context.Context, id string) (*Batch, error) {
	if _, err := findTable(ctx, r.store(), id); err != nil {
		return nil, err
	}
	run, err := r.runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.describe(ctx, run)
}

func (r *Runner) describe(ctx context.Context, run *agent.Run) (b *Batch, err error) {
	err = r.db().Read(ctx, func(tx *storage.Tx) (err error) {
		b, err = describe(tx, r.scope(), run)
		return err
	})
	return b, err
}

// List returns a page of batches, the newest first. The filter's Team is ignored.
func (r *Runner) List(ctx context.Context, f agent.Filter) ([]*Batch, error) {
	f.Team = TeamName
	runs, err := r.runs.List(ctx, f)
	if err != nil {
		return nil, err
	}
	batches := []*Batch{}
	for _, run := range runs {
		b, err := r.describe(ctx, run)
		if errors.Is(err, store.ErrNotFound) { // it has been deleted meanwhile, or was started as a plain run
			continue
		}
		if err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// Results yields one result for each of a batch's lines, in the order of the input. A line that has none yet gets an
// error with [CodeNotRun]. An error beside a result is the store's, and is the last thing that it yields.
func (r *Runner) Results(ctx context.Context, id string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		t, run, err := r.tableAndRun(ctx, id)
		if err != nil {
			yield(Result{}, err)
			return
		}
		for line, err := range t.Lines(ctx, storage.LineFilter{Results: true}) {
			result := Result{Line: line.Number, File: line.File, Error: notRun(run, line)}
			if line.State.HasEnded() {
				result, err = resultOf(line)
			}
			if !yield(result, err) || err != nil {
				return
			}
		}
	}
}

func (r *Runner) tableAndRun(ctx context.Context, id string) (table, *agent.Run, error) {
	t, err := findTable(ctx, r.store(), id)
	if err != nil {
		return table{}, nil, err
	}
	run, err := r.runs.Get(ctx, id)
	return t, run, err
}

func notRun(run *agent.Run, line storage.BatchLine) *agx.Error {
	failure := &agx.Error{Kind: agx.KindCancelled, Code: CodeNotRun, Message: "the line has no result yet"}
	switch {
	case run.Status == agent.StatusCancelled && line.Submission == 0:
		failure.Message = "the batch was cancelled before this line had a result"
	case run.Reason == agent.ReasonUSD:
		failure.Kind = agx.KindQuota
		failure.Message = "the batch reached its dollar limit before this line"
	}
	return failure
}

// Failed returns the lines of a batch that have failed, with their numbers, as the input for another. If the batch was
// cancelled, those that have no result come too, so first see that each of its Submissions is Collected, or they may be
// paid for twice. A line that could not be read has the same Err again.
func (r *Runner) Failed(ctx context.Context, id string) Lines {
	return linesOf(func(yield func(Line) bool) error {
		t, run, err := r.tableAndRun(ctx, id)
		if err != nil {
			return err
		}
		filter := storage.LineFilter{State: storage.LineFailed, Requests: true, Results: true}
		if run.Status == agent.StatusCancelled {
			filter.State = ""
		}
		for row, err := range t.Lines(ctx, filter) {
			if err != nil {
				return err
			}
			if row.State != storage.LineAnswered && !yield(lineOf(row)) {
				return nil
			}
		}
		return nil
	})
}

func lineOf(row storage.BatchLine) Line {
	line := Line{Number: row.Number, File: row.File}
	if row.Request != nil {
		line.Request, line.Err = batchrun.DecodeRequest(row.Request)
		return line
	}
	result, err := resultOf(row)
	line.Err = err
	if result.Error != nil {
		line.Err = result.Error
	}
	return line
}

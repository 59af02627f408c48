package eval

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/store"
)

// record is what is stored of an evaluation beside its lines, for a list to show.
type record struct {
	Name string `json:"name,omitzero"`
	batchrun.Pace
	HasTeam bool `json:"has_team,omitzero"`
	// The rest is set once every trial has an outcome. USD is the limit that it had by then.
	USD         agx.USD      `json:"usd,omitzero"`
	Models      []Score      `json:"models,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

// snapshot is an evaluation as the store had it.
type snapshot struct {
	*evaluation
	run   *agent.Run
	table *batchrun.Table
}

func (r *Runner) read(ctx context.Context, id string) (*snapshot, error) {
	t, err := batchrun.Find(ctx, r.store, TeamName, id)
	if err != nil {
		return nil, err
	}
	run, err := r.runs.Get(ctx, id) // before the lines, so that a completed one has them all
	if err != nil {
		return nil, err
	}
	e, _, err := readEvaluation(ctx, t)
	if err != nil {
		return nil, err
	}
	return &snapshot{evaluation: e, run: run, table: t}, nil
}

// Get returns an evaluation as it stands, with all its trials, from any process. It asks no model.
func (r *Runner) Get(ctx context.Context, id string) (*Result, error) {
	stored, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	res := resultOf(stored.run)
	res.Name = stored.Suite.Name
	if err := r.updateTotals(ctx, res); err != nil {
		return nil, err
	}
	stored.score(res)
	return res, nil
}

// updateTotals is for an unfinished evaluation, whose run learns of the calls only when its step ends.
func (r *Runner) updateTotals(ctx context.Context, res *Result) error {
	if res.Status == agent.StatusCompleted {
		return nil
	}
	t, err := batchrun.Find(ctx, r.store, TeamName, res.ID)
	if err != nil {
		return err
	}
	res.Totals, err = r.stepsOf(nil).Spent(ctx, t)
	return err
}

func resultOf(run *agent.Run) *Result {
	res := &Result{
		ID:           run.ID,
		Status:       run.Status,
		Reason:       run.Reason,
		Detail:       run.Detail,
		Conversation: run.Conversation,
		CreatedAt:    run.CreatedAt,
		Totals:       run.Totals,
		Models:       []Score{},
		Comparisons:  []Comparison{},
	}
	if run.Error != nil {
		res.Detail = run.Error.Error()
	}
	return res
}

// List returns a page of evaluations, the newest first. The filter's Team is ignored.
//
// It reads no trials. So a result has only the fields up to Totals and, once it is completed, Comparisons and Models,
// less their Flaky.
func (r *Runner) List(ctx context.Context, f agent.Filter) ([]*Result, error) {
	f.Team = TeamName
	runs, err := r.runs.List(ctx, f)
	if err != nil {
		return nil, err
	}
	results := []*Result{}
	for _, run := range runs {
		res := resultOf(run)
		rec, err := r.recordOf(ctx, run.ID)
		if err == nil {
			err = r.updateTotals(ctx, res)
		}
		if errors.Is(err, store.ErrNotFound) { // it has been deleted meanwhile, or was started as a plain run
			continue
		}
		if err != nil {
			return nil, err
		}
		res.Name = rec.Name
		res.Models = append(res.Models, rec.Models...)
		res.Comparisons = append(res.Comparisons, rec.Comparisons...)
		results = append(results, res)
	}
	return results, nil
}

func (r *Runner) recordOf(ctx context.Context, id string) (*record, error) {
	t, err := batchrun.Find(ctx, r.store, TeamName, id)
	if err != nil {
		return nil, err
	}
	return batchrun.ReadRecord[record](ctx, t)
}

// Suite returns the suite that an evaluation ran, to be changed and given to Rescore or Run. It lacks its teams and Go
// functions, and is refused wherever those are needed until they are put back.
func (r *Runner) Suite(ctx context.Context, id string) (*Suite, error) {
	stored, err := r.read(ctx, id)
	if err != nil {
		return nil, err
	}
	suite := stored.Suite
	for _, who := range stored.Entrants {
		if who.Baseline == "" {
			who.lacksTeam = who.isTeam()
			suite.Candidates = append(suite.Candidates, who.Candidate)
		}
	}
	return &suite, nil
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

// ForkOptions says where a fork begins.
type ForkOptions struct {
	// Step is the id of the step to take again, as in Signal.
	Step string `json:"step"`
	// Managed hands the fork to the workers, even if the first run was not theirs. The Runner must then have the workflow.
	Managed bool `json:"-"`
	// IdempotencyKey is as in Input.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Fork stores a new run of a workflow, which has the input, values and limits of one that has ended and goes on from
// one of its steps. It returns that run as queued, and needs no team. If the first was managed, so is the fork.
// Otherwise call Resume.
//
// The fork keeps the steps that began before that one ended, those of a map's other items, and the signals that no wait
// has used. A kept step or team that had not ended goes on from where it was, under its first keys for idempotency.
// Every other step runs again, under the fork's own. Its totals begin at zero.
//
// Unless the first run is completed, the fork takes its place. The first passes its signals on, and cannot be resumed.
// It can be cancelled or forked again only once the fork is cancelled or deleted. A second fork takes the place of
// both. It has the signals that no wait of the cancelled one took, but none of its steps.
//
// Fork fails with store.ErrConflict before that, and for a run that has not ended, has a step running or was imported.
func (r *Runner) Fork(ctx context.Context, id string, opts ForkOptions) (*Run, error) {
	if err := checkIdempotencyKey(opts.IdempotencyKey); err != nil {
		return nil, err
	}
	var forkID string
	err := r.db().Write(ctx, func(tx *storage.Tx) error {
		source, entries, err := r.load(tx, id)
		if err != nil {
			return err
		}
		s := fold(entries)
		fork, err := source.newFork(ctx, entries, s, opts)
		if err != nil {
			return err
		}
		if opts.Managed && !source.Row.Managed { // no worker may ever come for it
			if _, err := r.team(source.Row.Team); err != nil {
				return err
			}
		}

		c := storage.NewConversation(ids.Ordered(), source.Row.Owner)
		if first := fork.findEarlier(tx, c); first != nil {
			forkID = first.ID
			return fork.checkSameAs(journalOf(tx, first), c)
		}
		cancelled, err := source.cancelledForks(s)
		if err != nil {
			return err
		}
		fork.kept = append(fork.kept, s.signalsForFork(id, cancelled)...)
		row, _, err := r.insert(tx, fork, c)
		if err != nil {
			return err
		}
		forkID = row.ID
		for _, earlier := range cancelled { // or else one of them could be forked too, and both would finish the work
			if err := earlier.noteFork(earlier.state, row.ID, "run "+id+" was forked again"); err != nil {
				return err
			}
		}
		return source.noteFork(s, row.ID, "it was forked from step "+fork.started.ForkedAt)
	})
	if err != nil {
		return nil, err
	}
	return r.Get(ctx, forkID)
}

func (j journal) newFork(ctx context.Context, entries []*entry, s *state, opts ForkOptions) (*newRun, error) {
	if err := access.CheckTeam(ctx, j.Row.Team); err != nil {
		return nil, err
	}
	if err := durable.CheckKnown(entries); err != nil {
		return nil, err
	}
	from := s.calls[opts.Step]
	switch {
	case !s.lead().isWorkflow():
		return nil, errs.Invalid("step", "only a workflow's run has steps; a team's conversation can be forked instead")
	case j.Row.Team == storage.BatchTeam:
		return nil, errs.Invalid("step", "a batch cannot be forked; resume it, or run its failed lines again")
	case j.Row.Team == storage.EvalTeam:
		return nil, errs.Invalid("step", "an evaluation cannot be forked; resume it, or score it again")
	case j.Row.IsOpen():
		return nil, storage.Conflictf("the run has not ended, so cancel it first")
	case len(j.Tx.LiveAttempts(j.Row)) > 0:
		return nil, storage.Conflictf("a step of the run is still running, and its result belongs in the fork")
	case j.Row.Imported:
		return nil, fmt.Errorf("the run was imported, so its steps do not run unasked: %w", ErrChanged)
	case from == nil || !from.isReachedBySteps():
		known := slices.Sorted(maps.Keys(s.calls))
		return nil, errs.Invalid("step", "the run has no step %q%s", opts.Step, textx.Suggest(opts.Step, known))
	}

	in := Input{Values: s.started.Values, Metadata: s.started.Metadata, Limits: s.limits}
	in.NoReplyCache = s.started.NoReplyCache
	in.IdempotencyKey = opts.IdempotencyKey
	fork := newRunLike(ctx, j, s, &in, &s.prompt)
	fork.started.Workflow = true
	fork.started.CopiedFrom = j.Row.ID
	fork.started.ForkedAt = from.firstID
	fork.started.Detail = fmt.Sprintf("a fork of run %s, from step %s", j.Row.ID, from.firstID)
	if !access.HasCaller(ctx) {
		fork.started.Key = s.key
	}
	fork.managed = j.Row.Managed || opts.Managed
	fork.queued = true
	fork.kept = s.keptByFork(j.Row.ID, entries, from)
	return fork, nil
}

// isReachedBySteps reports whether the call is a step, and no agent stands between it and the run.
func (c *toolCall) isReachedBySteps() bool {
	outer := c.thread.crew.call
	return c.isStep() && (outer == nil || outer.isReachedBySteps())
}

func (j journal) noteFork(s *state, fork, what string) error {
	forked := stamped(&entry{Type: entryForked, To: fork, Detail: what + ", as run " + fork})
	s.apply(forked)
	if err := j.AppendExternal(forked); err != nil {
		return err
	}
	j.saveForLists(s)
	return nil
}

// successor returns the id of the fork that has taken the run's place, or "".
func (s *state) successor() string {
	if len(s.forks) == 0 || s.endedAs(StatusCompleted) {
		return ""
	}
	return s.forks[len(s.forks)-1]
}

// checkNotForked keeps the rest of a run's work from being done twice.
func (s *state) checkNotForked() error {
	if fork := s.successor(); fork != "" {
		return errGoneOnAs(fork)
	}
	return nil
}

func errGoneOnAs(fork string) error {
	return storage.Conflictf("the run has gone on as its fork, run %s", fork)
}

// cancelledFork is one that had taken a run's place.
type cancelledFork struct {
	journal
	state *state
}

// cancelledForks returns all the forks that have taken the run's place, or that of another of them, and have not been
// deleted. It fails if one is not cancelled.
func (j journal) cancelledForks(s *state) (forks []cancelledFork, _ error) {
	if s.successor() == "" {
		return nil, nil
	}
	line := slices.Clone(s.forks)
	seen := map[string]bool{j.Row.ID: true} // imported runs could name each other, or a stranger's
	for i := 0; i < len(line); i++ {
		id := line[i]
		if seen[id] {
			continue
		}
		seen[id] = true
		row, err := j.Tx.Run(storage.Scope{}, id)
		if errors.Is(err, storage.ErrNotFound) || row.Owner != j.Row.Owner {
			continue
		}
		if Status(row.Status) != StatusCancelled {
			return nil, errGoneOnAs(id)
		}

		fork := cancelledFork{journal: journalOf(j.Tx, row)}
		entries, err := fork.All()
		if err != nil {
			return nil, err
		}
		fork.state = fold(entries)
		forks = append(forks, fork)
		line = append(line, fork.state.forks...)
	}
	return forks, nil
}

package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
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
// The fork keeps the results of the steps that began before that one ended, and those of a map's other items. Every
// other step runs again, under the fork's own keys for idempotency. A step whose outcome was unknown stays so, and a
// team that had not answered starts afresh. The fork's totals begin at zero, and the first run does not change.
//
// It fails with store.ErrConflict if the run has not ended or was imported.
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
		fork, err := source.newFork(ctx, entries, opts)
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
		row, _, err := r.insert(tx, fork, c)
		if err == nil {
			forkID = row.ID
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.Get(ctx, forkID)
}

func (j journal) newFork(ctx context.Context, entries []*entry, opts ForkOptions) (*newRun, error) {
	if err := access.CheckTeam(ctx, j.Row.Team); err != nil {
		return nil, err
	}
	if err := durable.CheckKnown(entries); err != nil {
		return nil, err
	}
	s := fold(entries)
	from := s.calls[opts.Step]
	switch {
	case !s.lead().isWorkflow():
		return nil, errs.Invalid("step", "only a workflow's run has steps; a team's conversation can be forked instead")
	case j.Row.IsOpen():
		return nil, storage.Conflictf("the run has not ended, so cancel it first")
	case j.Row.Imported:
		return nil, fmt.Errorf("the run was imported, so its steps do not run unasked: %w", ErrChanged)
	case from == nil || !from.isReachedBySteps():
		known := slices.Sorted(maps.Keys(s.lead().steps))
		return nil, errs.Invalid("step", "the run has no step %q%s", opts.Step, textx.Suggest(opts.Step, known))
	}

	in := Input{Values: s.started.Values, Metadata: s.started.Metadata, Limits: s.limits}
	in.IdempotencyKey = opts.IdempotencyKey
	fork := newRunLike(ctx, j, s, &in, &s.prompt)
	fork.started.Workflow = true
	fork.started.Detail = fmt.Sprintf("a fork of run %s, from step %s", j.Row.ID, from.firstID)
	if !access.HasCaller(ctx) {
		fork.started.Key = s.key
	}
	fork.managed = j.Row.Managed || opts.Managed
	fork.queued = true
	fork.kept = s.keptByFork(entries, from)
	return fork, nil
}

// isReachedBySteps reports whether the call is a step, and no agent stands between it and the run.
func (c *toolCall) isReachedBySteps() bool {
	outer := c.thread.crew.call
	return c.isStep() && (outer == nil || outer.isReachedBySteps())
}

// keptByFork returns the entries that give a new run what it keeps of this one's steps.
func (s *state) keptByFork(entries []*entry, from *toolCall) (kept []*entry) {
	seen := map[*toolCall]bool{}
	// reopened holds the workflows that are still at work in the fork.
	reopened := map[*crew]bool{s.own: true}
	isPast := false
	for _, e := range entries {
		c := s.calls[e.Call]
		isFirst := c != nil && e.Step != "" && !seen[c]
		if isFirst {
			seen[c] = true
		}
		isPast = isPast || e == from.closedBy
		if !isFirst || c == from || !reopened[c.thread.crew] || (isPast && !c.isApartFrom(from)) {
			continue
		}

		copied := c.inFork(e, from)
		if copied == nil {
			continue
		}
		if copied.Type == entryTeamStarted {
			reopened[c.crew] = true
		}
		kept = append(kept, stamped(copied))
	}
	return kept
}

// isApartFrom reports whether a step cannot depend on another, whenever it began.
func (c *toolCall) isApartFrom(other *toolCall) bool {
	return flow.InOtherItems(c.firstID, other.firstID) || !other.thread.crew.isWithin(c.thread.crew)
}

// inFork returns the one entry that stands for a step in a fork from another, or nil if it is to begin afresh.
func (c *toolCall) inFork(first *entry, from *toolCall) *entry {
	hasOutcome := c.result != nil && !c.closedBy.GivenUp
	isAround := c.crew != nil && from.thread.crew.isWithin(c.crew)

	var copied *entry
	switch {
	case c.kind == flow.KindWorkflow && c.crew != nil && (isAround || !hasOutcome):
		copied = new(*first)
	case hasOutcome:
		copied = c.finishedWith(c.result)
		copied.Attempt = 0
		copied.Error = c.closedBy.Error
		copied.Reason = c.closedBy.Reason
		copied.Detail = "it was kept by the fork"
	case c.kind == flow.KindFunction && (c.mayHaveRun() || c.inDoubt):
		copied = c.newEntry(entryToolStarted)
	default:
		return nil
	}
	copied.Call = c.firstID
	copied.ElapsedMS = 0
	return copied
}

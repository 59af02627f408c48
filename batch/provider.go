package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/storage"
)

// courier takes a batch's lines through providers' batch APIs. It keeps nothing in memory: the record says how far each
// submission is, and a line's row which submission has it. So whatever it does can be cut short and done again.
//
// provider_plan.go gives lines to submissions, provider_submit.go sends those, provider_doubt.go finds out whether a
// crash let one through, and provider_collect.go stores their results.
type courier struct {
	table   table
	client  *agx.Client
	allowed flow.Allowance
}

// standing is what a step has found, such as one look at the providers. It is stored.
type standing struct {
	// Done says that every line has a result.
	Done bool `json:"done"`
	// InDoubt says that a person must say whether a submission was made.
	InDoubt bool `json:"in_doubt,omitzero"`
	// Failure is a transient one, for which the look was given up.
	Failure string `json:"failure,omitzero"`
}

// advance does all that can be done without waiting. It returns batchrun.ErrHeldBack if the allowance has ended.
func (c *courier) advance(ctx context.Context) (standing, error) {
	ctx = playback.WithBatch(ctx, c.table.RunID)
	if err := c.collectFinished(ctx); err != nil {
		return standing{}, err
	}
	rec, err := c.lookForBegun(ctx)
	if err != nil {
		return standing{}, err
	}
	if len(rec.at(stageBegun)) > 0 {
		return standing{InDoubt: true}, nil
	}
	// Under a limit, what is left to spend is known only when all that was submitted has been collected.
	if !c.allowed.USD.IsZero() && rec.isAtProvider() && len(rec.at(stagePlanned)) == 0 {
		return standing{}, nil
	}

	hasMore, err := c.submitPending(ctx)
	if err != nil {
		return standing{}, err
	}
	rec, err = c.table.record(ctx)
	if err != nil {
		return standing{}, err
	}
	return standing{Done: !hasMore && !rec.isAtProvider()}, nil
}

// submitPending reports whether it has left any lines for a later round.
func (c *courier) submitPending(ctx context.Context) (hasMore bool, err error) {
	hasMore, err = c.plan(ctx)
	if err != nil {
		return false, err
	}
	rec, err := c.table.record(ctx)
	if err != nil {
		return false, err
	}
	planned := rec.at(stagePlanned)
	if hasMore && len(planned) == 0 && !rec.isAtProvider() {
		return false, batchrun.ErrHeldBack
	}
	err = c.submitAll(ctx, planned)
	if errors.Is(err, errInDoubt) { // the next look is for it
		return true, nil
	}
	return hasMore, err
}

// submitAll goes on after one provider's failure, so that it keeps no other from its work.
func (c *courier) submitAll(ctx context.Context, planned []submission) error {
	var first error
	failures := map[string]error{}
	for _, s := range planned {
		if failures[s.Group.Provider] != nil {
			continue
		}
		err := c.submit(ctx, s)
		if errors.Is(err, errInDoubt) {
			return err
		}
		failures[s.Group.Provider] = err
		first = cmp.Or(first, err)
	}
	return first
}

// noteFailure keeps the latest look's failure, or "", for those who ask why the batch is not getting on.
func (c *courier) noteFailure(ctx context.Context, failure string) error {
	rec, err := c.table.record(ctx)
	if err != nil || rec.Failure == failure {
		return err
	}
	return c.table.change(ctx, func(_ *storage.Tx, stored *record) error {
		stored.Failure = failure
		return nil
	})
}

// update changes a submission, unless another process has moved it on.
func (c *courier) update(ctx context.Context, s submission, edit func(*submission)) error {
	return c.table.change(ctx, func(_ *storage.Tx, rec *record) error {
		if stored := rec.find(s); stored != nil {
			edit(stored)
		}
		return nil
	})
}

// closeWith gives an error to those of a submission's lines that have no result.
func (c *courier) closeWith(ctx context.Context, s submission, cause error) error {
	if err := c.table.failAll(ctx, s.Number, cause); err != nil {
		return err
	}
	return c.update(ctx, s, func(stored *submission) { stored.Stage = stageClosed })
}

// lineID names a line to a provider. It has the batch's id, so that no other batch's result can be taken for it.
func (c *courier) lineID(number int) string { return fmt.Sprintf("%s-%d", c.table.RunID, number) }

// lineNumber is the inverse of lineID. It returns 0 for any other id.
func (c *courier) lineNumber(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, c.table.RunID+"-"))
	if id != c.lineID(number) {
		return 0
	}
	return number
}

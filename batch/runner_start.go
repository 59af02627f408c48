package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Input is what a batch starts from.
type Input struct {
	// Lines is ranged over once, to its end, before anything is sent. It must have at least one line.
	Lines Lines
	// Name is for people, and may be empty.
	Name string
	// IdempotencyKey, of up to 256 bytes, makes a second start by the same owner with the same key go on with the first
	// batch. With other lines, Values or ProviderBatch than the first time, it fails with store.ErrConflict. Batches and
	// agents' runs share their keys.
	IdempotencyKey string
	// ProviderBatch sends the lines through OpenAI's or Anthropic's batch API, which may take a day and costs half.
	// A line that cannot go that way fails, and is not sent at the full price.
	ProviderBatch bool
	// Values are stored with it for your own use, and are not sent.
	Values map[string]string
}

// Run stores a batch, and works on it in this process until it ends or waits. If its idempotency key was used before,
// Run is [Runner.Resume] of that batch.
//
// A batch that completes or waits comes with no error, however many of its lines have failed. One that stops, fails
// or is cancelled is returned together with agent.ErrUnfinished. When ctx ends, the calls under way get Options.Grace,
// and the batch is returned with the context's error. The batch is nil only if it could not be started or read.
func (r *Runner) Run(ctx context.Context, in Input, opts RunOptions) (*Batch, error) {
	work := attend(ctx, opts)
	defer work.leave()
	id, isNew, err := r.create(ctx, in, opts, func(title string, runInput agent.Input) (*agent.Run, error) {
		runInput.OnEvent = work.watch
		runCtx := flow.WithConversation(work.ctx, runInput.Conversation)
		work.run, work.err = r.workflow.Run(runCtx, r.runs, title, runInput)
		return work.run, work.err
	})
	switch {
	case err != nil:
		return nil, err
	case !isNew:
		return r.Resume(ctx, id, opts)
	}
	return r.follow(ctx, id, work)
}

// Start stores a batch for package worker to carry out, and returns at once. Of opts it reads only Concurrency and USD.
// If its idempotency key was used before, it returns that batch as it stands. See [Runner.Team].
func (r *Runner) Start(ctx context.Context, in Input, opts RunOptions) (*Batch, error) {
	id, _, err := r.create(ctx, in, opts, func(title string, runInput agent.Input) (*agent.Run, error) {
		return r.workflow.Start(flow.WithConversation(ctx, runInput.Conversation), r.runs, title, runInput)
	})
	if err != nil {
		return nil, err
	}
	return r.Get(ctx, id)
}

// starter starts a batch's run, and returns nil only if it has not.
type starter func(title string, in agent.Input) (*agent.Run, error)

// create stores the lines and then starts the run, or finds the batch that the idempotency key has started.
func (r *Runner) create(
	ctx context.Context, in Input, opts RunOptions, start starter,
) (id string, isNew bool, err error) {
	if in.Lines == nil {
		return "", false, errNoLines
	}
	if err := r.checkCanWork(opts); err != nil {
		return "", false, err
	}
	id, err = batchrun.RunByKey(ctx, r.store(), in.IdempotencyKey)
	if err != nil {
		return "", false, err
	}
	read := newScanner()
	if id != "" {
		err := read.scan(ctx, in.Lines, func(storage.BatchLine) bool { return true })
		if err != nil {
			return "", false, err
		}
		return id, false, r.checkSame(ctx, id, in, read)
	}
	if opts.Submitted != "" { // a new batch would be the very submission that was not to be made twice
		return "", false, errs.Invalid("submitted", "it is for a batch that has been started, and this one is new")
	}

	draft, err := r.load(ctx, in, opts, read)
	if err != nil {
		return "", false, err
	}
	runInput := agent.Input{
		Conversation:   draft.ID,
		Values:         in.Values,
		IdempotencyKey: in.IdempotencyKey,
		Limits:         agent.Limits{USD: opts.USD},
	}
	run, startErr := start(titleOf(in, read), runInput)
	if run != nil {
		return run.ID, true, nil
	}

	draft.Discard(ctx)
	if errors.Is(startErr, store.ErrConflict) { // another process has used the key meanwhile
		id, _ = batchrun.RunByKey(ctx, r.store(), in.IdempotencyKey)
	}
	if id == "" {
		return "", false, startErr
	}
	return id, false, r.checkSame(ctx, id, in, read)
}

func titleOf(in Input, read *scanner) string {
	if in.Name == "" {
		return fmt.Sprintf("Batch of %d lines", read.count)
	}
	return fmt.Sprintf("Batch of %d lines: %s", read.count, storage.Title(in.Name))
}

// checkSame refuses a key that was used for other input, since that batch's results would answer other questions.
func (r *Runner) checkSame(ctx context.Context, id string, in Input, read *scanner) error {
	t, err := findTable(ctx, r.store(), id)
	if errors.Is(err, store.ErrNotFound) {
		return storage.Conflictf("the idempotency key started run %s, which is no batch", id)
	}
	if err != nil {
		return err
	}
	rec, err := t.record(ctx)
	if err != nil {
		return err
	}
	run, err := r.runs.Get(ctx, id)
	switch {
	case err != nil:
		return err
	case rec.Digest != read.digest():
		return storage.Conflictf("the idempotency key started batch %s, with other input", id)
	case rec.ProviderBatch != in.ProviderBatch || !maps.Equal(run.Values, in.Values):
		return storage.Conflictf("the idempotency key started batch %s, with the same lines but other settings", id)
	}
	return nil
}

// load stores the lines under a new conversation.
func (r *Runner) load(ctx context.Context, in Input, opts RunOptions, read *scanner) (*batchrun.Draft, error) {
	title := "Batch: " + cmp.Or(in.Name, "unnamed")
	return batchrun.Load(ctx, r.store(), TeamName, title, read.rows(ctx, in.Lines), func() *record {
		rec := &record{Name: storage.Title(in.Name), Digest: read.digest(), ProviderBatch: in.ProviderBatch}
		rec.Concurrency = cmp.Or(opts.Concurrency, batchrun.DefaultConcurrency)
		return rec
	})
}

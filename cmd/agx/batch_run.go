package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/store"
)

type batchRunFlags struct {
	clientFlags
	options                  batch.RunOptions
	template, idempotencyKey string
	providerBatch, detach    bool
	// resume and failed name an earlier batch.
	resume, failed string
}

func (a *app) batchRunCommand() *cobra.Command {
	var f batchRunFlags
	cmd := &cobra.Command{
		Use:   "run [FILE|FOLDER|-]",
		Short: "Send a request for each line, row or file, and print the results",
		Long: `Send one request for each line of a JSON Lines file or, with --template, for each row of a CSV or each file of
a folder. It prints {"line","response"} or {"line","error"} for each, in the order of the input.

Exits 0 when every line is answered, 1 when any is not, 2 on bad input, and 3 when it waits for a person.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			if err := f.check(args); err != nil {
				return err
			}
			if f.resume != "" {
				return a.resumeBatch(ctx, st, &f)
			}
			return a.startBatch(ctx, st, &f, args)
		}),
	}

	f.registerAlwaysStored(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.template, "template", "t", "", "`file` with the request to make of each row or file")
	flags.IntVar(&f.options.Concurrency, "concurrency", 0, "how many lines are under way at once (default 8)")
	flags.Var(dollarsValue{&f.options.USD}, "usd", "limit on the whole batch's cost")
	flags.StringVar(&f.idempotencyKey, "idempotency-key", "", "carry on with the batch that this `key` has started")
	flags.BoolVar(&f.providerBatch, "provider-batch", false, "use OpenAI's or Anthropic's batch API, at half the price")
	flags.BoolVar(&f.options.NoWait, "no-wait", false, "exit while a provider works on the batch; run again to collect it")
	flags.BoolVar(&f.detach, "detach", false, "leave the batch to agx worker --batches, and print its id")
	flags.StringVar(&f.resume, "resume", "", "carry on with the batch that has this `id`")
	flags.StringVar(&f.failed, "failed", "", "run only the lines that failed in the batch with this `id`")
	flags.StringVar(&f.options.Submitted, "submitted", "",
		"the provider's `id` for a submission that is in doubt, or none to submit it again")
	flags.BoolVar(&f.options.Force, "force", false,
		"carry on although the batch was imported, or take --failed lines that a provider may still have")
	return cmd
}

func (f *batchRunFlags) check(args []string) error {
	flags := f.cmd.Flags()
	// An empty value would send every line again.
	if err := checkNotEmpty(f.cmd, "idempotency-key", "resume", "failed", "template", "submitted"); err != nil {
		return err
	}
	if flags.Changed("concurrency") && f.options.Concurrency < 1 {
		return usageError("--concurrency must be at least 1")
	}
	if f.simulate && f.options.NoWait {
		return usageError("the simulator ends with the command, so --simulate takes no --no-wait")
	}
	notForWorkers := []string{
		"simulate", "record", "replay", "base-url", "strict", "retries", "no-wait", "resume", "submitted",
	}
	for _, name := range notForWorkers {
		if f.detach && flags.Changed(name) {
			return usageError("--detach leaves a new batch to a worker with its own settings, and so takes no --%s", name)
		}
	}
	if f.resume == "" {
		return nil
	}
	for _, name := range []string{"idempotency-key", "failed", "template", "model", "provider-batch"} {
		if flags.Changed(name) {
			return usageError("--resume carries on with a batch as it was stored, and so takes no --%s", name)
		}
	}
	if len(args) > 0 {
		return usageError("--resume carries on with a batch as it was stored, and so takes no file")
	}
	return nil
}

func (a *app) resumeBatch(ctx context.Context, st *store.Store, f *batchRunFlags) error {
	_, stored, err := findBatch(ctx, st, f.resume, toChange)
	if err != nil {
		return err
	}
	if err := a.routeToGoOn(&f.clientFlags, "batch", stored.Values); err != nil {
		return err
	}
	batches, err := a.newBatchRunner(st, &f.clientFlags)
	if err != nil {
		return err
	}
	return a.attendBatch(ctx, batches, f.options, func(opts batch.RunOptions) (*batch.Batch, error) {
		return batches.Resume(ctx, stored.ID, opts)
	})
}

func (a *app) startBatch(ctx context.Context, st *store.Store, f *batchRunFlags, args []string) error {
	in := batch.Input{IdempotencyKey: f.idempotencyKey, ProviderBatch: f.providerBatch}
	hasInput := f.failed == "" || len(args) > 0 || f.template != ""
	if hasInput {
		lines, input, err := a.openLines(args, f.template)
		if err != nil {
			return err
		}
		defer input.Close()
		in.Lines = lines
	}
	if len(args) > 0 && args[0] != stdinPath {
		in.Name = filepath.Base(args[0])
	}
	if f.failed != "" {
		if err := f.pickFailed(ctx, st, &in); err != nil {
			return err
		}
	}

	router, values, err := a.newBatchRouter(&f.clientFlags)
	if err != nil {
		return err
	}
	in.Lines = editLines(in.Lines, router.route)
	in.Values = values
	batches, err := a.newBatchRunner(st, &f.clientFlags)
	if err != nil {
		return err
	}
	if f.detach {
		return a.detachBatch(ctx, batches, in, f.options)
	}
	return a.attendBatch(ctx, batches, f.options, func(opts batch.RunOptions) (*batch.Batch, error) {
		return batches.Run(ctx, in, opts)
	})
}

func (a *app) detachBatch(ctx context.Context, batches *batch.Runner, in batch.Input, opts batch.RunOptions) error {
	if in.Values[simulatedMark] != "" {
		return usageError("the batch was simulated, and a worker would send its lines for real")
	}
	b, err := batches.Start(ctx, in, opts)
	if err != nil {
		return err
	}
	a.summarizeBatch(b, new(resultTally))
	_, err = fmt.Fprintln(a.stdout, b.ID)
	return err
}

// pickFailed leaves the input only the lines that an earlier batch has no answer for. If there is no input, they come
// from the store.
func (f *batchRunFlags) pickFailed(ctx context.Context, st *store.Store, in *batch.Input) error {
	batches, earlier, err := findBatch(ctx, st, f.failed, toChange)
	if err != nil {
		return err
	}
	hasUnanswered := earlier.Failed > 0 || (earlier.Status == agent.StatusCancelled && earlier.Answered < earlier.Lines)
	if !hasUnanswered {
		return usageError("no line of batch %s has failed", earlier.ID)
	}
	if earlier.Status == agent.StatusCancelled && isAtProvider(earlier) && !f.options.Force {
		const format = "a provider may have answered some of those lines; collect them with agx batch cancel %s, " +
			"or add --force to pay for them again"
		return usageError(format, earlier.ID)
	}
	failed := batches.Failed(ctx, earlier.ID)
	if in.Lines != nil {
		in.Lines = linesLike(in.Lines, failed)
		return nil
	}

	if earlier.Values[replayedMark] != "" && !recordingsOf(f.cmd).replays() && !f.simulate {
		return usageError("the batch was started with --replay; give that again, or give its file to send the lines for real")
	}
	in.Lines = failed
	in.Name = earlier.Name
	f.simulate = f.simulate || earlier.Values[simulatedMark] != ""
	if moved := earlier.Values[movedMark]; moved != "" && f.provider == "" && f.model == "" {
		const format = "the batch was started with --base-url; give that again with --provider %s, or another --model"
		return usageError(format, moved)
	}
	return nil
}

// attendBatch shows the progress of work, and then prints what has come of it.
func (a *app) attendBatch(
	ctx context.Context, batches *batch.Runner, opts batch.RunOptions, work func(batch.RunOptions) (*batch.Batch, error),
) error {
	stopProgress := func() {}
	opts.OnStart = func(id string) {
		a.note("Batch %s", id)
		stopProgress = a.showProgress(batchProgress(ctx, batches, id))
	}
	b, err := work(opts)
	stopProgress()
	if errors.Is(err, agent.ErrChanged) {
		return usageError("the batch was imported, and may have gone on where it came from; to carry on here, add --force")
	}
	if b == nil {
		return err
	}

	if !b.Status.Ended() || ctx.Err() != nil {
		a.summarizeBatch(b, new(resultTally))
	} else if err := a.printResults(ctx, batches, b); err != nil {
		return err
	}
	switch {
	case errors.Is(err, context.Canceled):
		return exitStatus(exitFailed) // the summary has said how to go on after Ctrl-C
	case err == nil && inDoubt(b) != nil:
		return exitStatus(exitWaiting)
	case err == nil && b.Status.Ended() && b.Failed > 0:
		return exitStatus(exitFailed)
	}
	return err
}

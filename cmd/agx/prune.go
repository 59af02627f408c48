package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) pruneCommand() *cobra.Command {
	var opts store.PruneOptions
	var asJSON bool
	prune := a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
		return a.prune(ctx, st, opts, asJSON)
	})
	cmd := &cobra.Command{
		Use:     "prune --before WHEN",
		Short:   "Delete old conversations, and keep what they cost",
		Example: "  agx prune --before 90d --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("before") {
				return usageError("say what is old with --before, as in --before 90d or --before 2026-12-01")
			}
			return prune(cmd, args)
		},
	}
	cmd.Flags().Var(cutoffValue{timeValue{&opts.Before}}, "before",
		"delete those last changed before this day, time or span ago, as in 2026-12-01 or 90d")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "count them, and delete nothing")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// pruneReport is what --json prints.
type pruneReport struct {
	Before  time.Time `json:"before"`
	DryRun  bool      `json:"dry_run,omitzero"`
	Removed int       `json:"removed"`
	Skipped int       `json:"skipped"`
}

// prune prints the counts even if it was cut short.
func (a *app) prune(ctx context.Context, st *store.Store, opts store.PruneOptions, asJSON bool) error {
	stopProgress := a.showProgress(func() string { return "pruning" })
	counts, pruneErr := st.Prune(ctx, opts)
	stopProgress()
	if pruneErr != nil && ctx.Err() != nil {
		pruneErr = errors.New("interrupted; run it again for the rest")
	}

	report := pruneReport{Before: opts.Before.UTC(), DryRun: opts.DryRun, Removed: counts.Removed, Skipped: counts.Skipped}
	if asJSON {
		return errors.Join(pruneErr, printJSONLine(a.stdout, report))
	}
	verb := "removed"
	if opts.DryRun {
		verb = "would be removed"
	}
	a.note("Conversations last changed before %s: %d %s, %d skipped for a live run",
		report.Before.Format(time.RFC3339), report.Removed, verb, report.Skipped)
	return pruneErr
}

// cutoffValue is a timeValue that refuses a span with a sign, which would reach into the future, and so pick
// everything.
type cutoffValue struct{ timeValue }

func (v cutoffValue) Set(text string) error {
	if strings.HasPrefix(text, "-") {
		return errors.New("a span counts back from now, so give it with no sign, as in 90d")
	}
	return v.timeValue.Set(text)
}

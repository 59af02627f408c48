package main

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
)

func (a *app) agentListCommand() *cobra.Command {
	var filter agent.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, newest first",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(func(ctx context.Context, runner *agent.Runner, _ []string) error {
			runs, err := runner.List(ctx, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, runs)
			}
			if len(runs) == 0 {
				a.note("No runs found. Start one with: agx agent run TEAM.yaml PROMPT")
				return nil
			}
			rows := [][]string{{"ID", "UPDATED", "TEAM", "STATUS", "STEPS", "COST", "PROMPT"}}
			for _, r := range runs {
				rows = append(rows, []string{r.ID, localTime(r.UpdatedAt), r.Team, statusText(r), strconv.Itoa(r.Steps), totalCost(r.Totals), r.Title})
			}
			return a.printTable(rows)
		}),
	}
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "queued, running, interrupted, waiting, completed, stopped, failed or cancelled")
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 50, "size of a page")
	cmd.Flags().StringVar(&filter.Before, "before", "", "start after the run with this `id`")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func statusText(r *agent.Run) string {
	if r.Reason != "" {
		return string(r.Status) + " (" + string(r.Reason) + ")"
	}
	return string(r.Status)
}

func (a *app) agentShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show RUN_ID",
		Short: "Print a run, and what it waits for",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRunner(func(ctx context.Context, runner *agent.Runner, args []string) error {
			run, err := runner.Get(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, run)
			}
			view := (&app{stdout: a.stdout, stderr: a.stdout}).newRunView(agentFlags{})
			view.replay = true
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			for ev, err := range runner.Events(ctx, run.ID, 0) {
				if err != nil {
					return err
				}
				if view.show(ev); ev.Sequence >= run.Sequence {
					break
				}
			}
			if view.summarize(run); run.Imported && run.Source != nil {
				view.note("It was imported. Its team, from %s, was:\n%s", run.Source.File, jsonx.Indent(jsonx.Value(run.Source.Definition)))
			}
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

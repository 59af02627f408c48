package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/display"
)

// longestPageOfRuns is the most that agent.Runner.List returns.
const longestPageOfRuns = 500

func (a *app) agentListCommand() *cobra.Command {
	var filter agent.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, newest first",
		Args:  cobra.NoArgs,
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, _ []string) error {
			before, err := runID(ctx, runs, filter.Before, toRead)
			if err != nil {
				return err
			}
			filter.Before = before

			page, err := runs.List(ctx, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, page)
			}
			if len(page) == 0 && filter != (agent.Filter{Limit: filter.Limit}) {
				a.note("No run matches.")
				return nil
			}
			if err := a.printRuns(page); err != nil {
				return err
			}
			if len(page) > 0 && len(page) == min(filter.Limit, longestPageOfRuns) {
				a.note("There may be more: add --before %s", page[len(page)-1].ID)
			}
			return nil
		}),
	}

	flags := cmd.Flags()
	flags.StringVar((*string)(&filter.Status), "status", "",
		"queued, running, interrupted, waiting, completed, stopped, failed or cancelled")
	flags.StringVar(&filter.Team, "team", "", "only the runs of the team with this `name`")
	flags.StringVarP(&filter.Search, "search", "q", "", "`words` that one of its messages must all hold")
	flags.StringVar(&filter.Owner, "owner", "", "only the runs of the owner with this `name`")
	addPeriodFlags(cmd, &filter.Since, &filter.Until)
	flags.IntVarP(&filter.Limit, "limit", "n", 50, "size of a page")
	flags.StringVar(&filter.Before, "before", "", "start after the run with this `id`")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printRuns(runs []*agent.Run) error {
	if len(runs) == 0 {
		a.note("No runs found. Start one with: agx agent run TEAM.yaml PROMPT")
		return nil
	}

	rows := [][]string{{"ID", "UPDATED", "TEAM", "STATUS", "STEPS", "COST", "PROMPT"}}
	for _, run := range runs {
		rows = append(rows, []string{
			run.ID,
			formatTime(run.UpdatedAt),
			run.Team,
			formatRunStatus(run),
			strconv.Itoa(run.Steps),
			display.Cost(run.Totals),
			run.Title,
		})
	}
	return a.printTable(rows)
}

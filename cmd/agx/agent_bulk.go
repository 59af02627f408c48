package main

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

// addStatusFlag lets a command take every run with a status, in place of one run's id.
func addStatusFlag(cmd *cobra.Command, pick *agent.Selection) {
	cmd.Flags().StringVar((*string)(&pick.Status), "status", "", "take every run with this status, in place of one id")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("status") {
			return cobra.ExactArgs(1)(cmd, args)
		}
		if len(args) > 0 {
			return usageError("give a run's id or --status, not both")
		}
		// An empty value, as from a script's unset variable, would pick the runs of every team.
		team := cmd.Flags().Lookup("team")
		isFile := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(team.Value.String()))
		if team.Changed && (team.Value.String() == "" || isFile) {
			return usageError("with --status, --team takes a team's name, as agx agent list shows it")
		}
		return nil
	}
}

// reportBulk says what was done, also when an error cut that short. A run that was skipped makes the command fail.
func (a *app) reportBulk(done string, result agent.BulkResult, err error) error {
	if err != nil && result.Changed == 0 {
		return err
	}
	a.note("Runs %s: %d. Skipped: %d.", done, result.Changed, result.Skipped)
	for _, id := range slices.Sorted(maps.Keys(result.Reasons)) {
		a.note("  %s: %s", id, result.Reasons[id])
	}
	if err == nil && result.Skipped > 0 {
		return exitStatus(exitFailed)
	}
	return err
}

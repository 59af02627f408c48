package main

import (
	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

// These are silent after an error, as completeConversations is.

// completeEvals offers the latest ids, each with its suite's name.
func (a *app) completeEvals(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	st, err := a.openStore(cmd.Context())
	if err != nil {
		return nil, inOrder
	}
	page, _ := listEvals(cmd.Context(), st, agent.Filter{Limit: mostOffered})
	var ids []string
	for _, res := range page {
		ids = append(ids, oneLine(res.ID)+"\t"+oneLine(res.Name))
	}
	return ids, inOrder
}

// completeEvalFirst is for a command whose first argument is an evaluation, and any other a file.
func (a *app) completeEvalFirst(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return a.completeEvals(cmd, args, typed)
}

// completeCases offers those of the evaluation that the first argument names, the regressions first.
func (a *app) completeCases(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	st, err := a.openStore(cmd.Context())
	if err != nil || len(args) == 0 {
		return nil, inOrder
	}
	stored, err := findEval(cmd.Context(), st, args[0], toRead)
	if err != nil {
		return nil, inOrder
	}
	var names []string
	for _, c := range stored.Cases {
		names = append(names, oneLine(c.Name))
	}
	return names, inOrder
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalCaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "case CONVERSATION",
		Short:             "Print a stored conversation as a case, in YAML",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE:              a.withStore(a.printCase),
	}
}

func (a *app) printCase(ctx context.Context, st *store.Store, args []string) error {
	source := idSource{noun: "conversation", find: lookup.Conversations}
	source.newest = func() (string, error) { // an evaluation's own is no case
		id, _, err := latestConversation(ctx, st)
		return id, err
	}
	id, err := source.wholeID(ctx, st, args[0], toRead)
	if err != nil {
		return err
	}
	c, err := eval.CaseFrom(ctx, st, id)
	if err != nil {
		return err
	}
	text, err := c.YAML()
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(text) // it is printable already
	return err
}

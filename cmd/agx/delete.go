package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete ID...",
		Short:             "Delete conversations, with their calls, runs and media",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, ids []string) error {
			for _, id := range ids {
				if err := st.Delete(ctx, id); err != nil {
					return err
				}
				a.note("Deleted %s", id)
			}
			return nil
		}),
	}
}

package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete ID...",
		Short:             "Delete conversations, with their calls, runs and media",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, typed []string) error {
			ids, err := conversationIDs(ctx, st, typed, toChange)
			if err != nil {
				return err
			}
			// If some were deleted first, the corrected command would take last for yet another conversation.
			unknown := slices.IndexFunc(ids, func(id string) bool { return isUnknownID(ctx, st, lookup.Conversations, id) })
			if unknown >= 0 && !slices.Equal(ids, typed) {
				return fmt.Errorf("conversation %q: %w", ids[unknown], store.ErrNotFound)
			}

			deleted := map[string]bool{}
			for _, id := range ids {
				if deleted[id] {
					continue
				}
				if err := st.Delete(ctx, id); err != nil {
					return err
				}
				deleted[id] = true
				a.note("Deleted %s", id)
			}
			return nil
		}),
	}
}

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
			if !slices.Equal(ids, typed) {
				if err := checkConversationsExist(ctx, st, ids); err != nil {
					return err
				}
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

func checkConversationsExist(ctx context.Context, st *store.Store, ids []string) error {
	for _, id := range ids {
		if isUnknownID(ctx, st, lookup.Conversations, id) {
			return fmt.Errorf("conversation %q: %w", id, store.ErrNotFound)
		}
	}
	return nil
}

package main

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

// latestToContinue returns the conversation that --continue means.
func latestToContinue(ctx context.Context, st *store.Store, namesModel bool) (string, error) {
	id, newest, err := latestConversation(ctx, st)
	if err != nil || id == newest || namesModel {
		return id, err
	}
	return id, checkNoFailureElsewhere(ctx, st, id, newest)
}

// latestConversation returns the id of the newest conversation that has begun, and the id of the newest of all. It
// looks only at those with no owner, since a server's callers may share the store.
func latestConversation(ctx context.Context, st *store.Store) (id, newest string, err error) {
	unowned := st.As("")
	var filter store.Filter
	for {
		page, err := unowned.List(ctx, filter)
		if err != nil {
			return "", "", err
		}
		for _, conversation := range page.Conversations {
			isPassedOver, err := isBatchOrEvaluation(ctx, st, conversation)
			if err != nil {
				return "", "", err
			}
			if isPassedOver {
				continue
			}
			newest = cmp.Or(newest, conversation.ID)
			begun, err := hasBegun(ctx, st, conversation)
			if begun || err != nil {
				return conversation.ID, newest, err
			}
		}

		if page.Next == "" {
			return "", "", usageError("there is no conversation to continue")
		}
		filter.Cursor = page.Next
	}
}

// isBatchOrEvaluation reports whether a conversation only holds lines, or is that of a team's trial, whose tools'
// results may be made up. Only its run shows the second.
func isBatchOrEvaluation(ctx context.Context, st *store.Store, c store.Summary) (bool, error) {
	if c.Metadata[batch.TeamName] != "" || c.Metadata[eval.TeamName] != "" {
		return true, nil
	}
	return lookup.HoldsEvaluation(ctx, st, c.ID)
}

// hasBegun reports whether a conversation has messages, as that of an embedding or of a failed request has not, or a
// run. That has none if a guard has refused its prompt, which the user may be about to put in other words.
func hasBegun(ctx context.Context, st *store.Store, c store.Summary) (bool, error) {
	if c.Length > 0 || c.Status == agx.StatusCompleted {
		return c.Length > 0, nil
	}
	whole, err := st.Outline(ctx, c.ID)
	if err != nil {
		return false, err
	}
	return len(whole.Runs) > 0, nil
}

// checkNoFailureElsewhere refuses to pass over a request that has just failed at another provider. The user may mean
// to try that again, and the prompt would go to whoever answered the older conversation.
func checkNoFailureElsewhere(ctx context.Context, st *store.Store, older, newest string) error {
	failed, err := st.LastAnswer(ctx, newest, agx.TypeText)
	if err != nil || failed == nil {
		return err
	}
	answered, err := st.LastAnswer(ctx, older, agx.TypeText)
	if err != nil || (answered != nil && answered.Address == failed.Address) {
		return err
	}
	return usageError("the latest request failed on %s:%s; to try it there again, give --conversation %s, "+
		"and for the conversation before it, --conversation %s", failed.Provider, failed.Model, newest, older)
}

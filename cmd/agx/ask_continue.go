package main

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// conversationToContinue returns the conversation that the flags name, and the model that last answered in it. Both are
// empty for a new conversation. Under --fork-at it makes the fork, and returns that.
func (a *app) conversationToContinue(ctx context.Context, f *askFlags) (id, model string, err error) {
	forking := f.forkAt >= 0
	if !f.continueLatest && f.conversation == "" {
		if forking {
			return "", "", usageError("--fork-at needs --continue or --conversation")
		}
		return "", "", nil
	}

	st, err := a.openStore(ctx)
	if err != nil {
		return "", "", err
	}
	id = f.conversation
	if id == "" {
		id, err = latestConversation(ctx, st)
		if err != nil {
			return "", "", err
		}
	}
	conversation, err := st.Conversation(ctx, id)
	if err != nil {
		return "", "", unknownIDAsUsage(err)
	}

	if forking {
		id, err = st.Fork(ctx, conversation.ID, f.forkAt)
		if err != nil {
			return "", "", err
		}
	}
	return id, lastModel(conversation), nil
}

// latestConversation returns the id of the newest conversation that has messages, as that of an embedding or of a
// failed request has not. It looks only at those with no owner, since a server's callers may share the store.
func latestConversation(ctx context.Context, st *store.Store) (string, error) {
	unowned := st.As("")
	var filter store.Filter
	for {
		page, err := unowned.List(ctx, filter)
		if err != nil {
			return "", err
		}
		for _, conversation := range page.Conversations {
			if conversation.Length > 0 {
				return conversation.ID, nil
			}
		}

		if page.Next == "" {
			return "", usageError("there is no conversation to continue")
		}
		filter.Cursor = page.Next
	}
}

// lastModel names the model that last answered in a conversation and could take another turn, or returns "".
func lastModel(conversation *store.Conversation) string {
	for _, call := range slices.Backward(conversation.Calls) {
		takesTurns := call.Type != agx.TypeTranscription && call.Type != agx.TypeEmbedding
		if call.Status == agx.StatusFailed || !takesTurns {
			continue
		}
		if call.Provider == "" {
			return call.Model // an imported call may not say
		}
		return call.Provider + ":" + call.Model
	}
	return ""
}

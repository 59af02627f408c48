package main

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store"
)

// continuation is what a question takes over from its conversation. Under --fork-at it has only what the fork will.
type continuation struct {
	id string
	// run is the newest, or nil. openRun is the same run if it has yet to end, and a message would have to go to it.
	run, openRun *agent.Run
	// system is the newest system prompt among the messages.
	system string
	// failed is the newest call, if that failed.
	failed *store.Call
}

// findConversation reads the conversation that the flags name, if any. It changes nothing.
func (a *app) findConversation(ctx context.Context, f *askFlags, namesModel bool) (continuation, error) {
	if f.forkAt < noFork {
		a.note("warning: --fork-at counts messages from the start, so %d is ignored", f.forkAt)
	}
	if !f.continueLatest && f.conversation == "" {
		if f.forkAt >= 0 {
			return continuation{}, usageError("--fork-at needs --continue or --conversation")
		}
		return continuation{}, nil
	}
	if f.asksNothing() {
		if err := a.openStoreToRead(ctx); err != nil {
			return continuation{}, err
		}
	}
	st, err := a.openStore(ctx)
	if err != nil {
		return continuation{}, err
	}

	var id string
	if f.conversation == "" {
		id, err = latestToContinue(ctx, st, namesModel)
	} else {
		id, err = continuedID(ctx, st, f.conversation, namesModel)
	}
	if err != nil {
		return continuation{}, err
	}
	return readContinuation(ctx, st, id, f.forkAt)
}

// readContinuation takes a negative forkAt for no fork.
func readContinuation(ctx context.Context, st *store.Store, id string, forkAt int) (continuation, error) {
	c, err := st.Outline(ctx, id)
	if err != nil {
		return continuation{}, unknownIDAsUsage(err)
	}
	if forkAt > len(c.Messages) {
		return continuation{}, usageError("conversation %q has %d messages, so it cannot fork at %d", id, c.Length, forkAt)
	}
	kept := c.Messages
	if forkAt >= 0 {
		kept = kept[:forkAt]
	}
	run, err := newestRunWithin(ctx, st, c, len(kept))
	if err != nil {
		return continuation{}, err
	}

	found := continuation{id: id, run: run}
	isOwn := run != nil && run.Conversation == id && forkAt < 0
	if isOwn && takesMessage(run) && !run.Imported {
		found.openRun = run
	}
	if n := len(c.Calls); n > 0 && c.Calls[n-1].Status == agx.StatusFailed {
		found.failed = &c.Calls[n-1]
	}
	for _, m := range kept {
		if m.Role == agx.RoleSystem {
			found.system = m.Text()
		}
	}
	return found, nil
}

// newestRunWithin returns the newest run that began within a conversation's first messages, or nil. A fork with no run
// of its own has those that its source had.
func newestRunWithin(ctx context.Context, st *store.Store, c *store.Conversation, length int) (*agent.Run, error) {
	runs, err := agent.NewRunner(agent.Options{Store: st})
	if err != nil {
		return nil, err
	}
	var fork *store.Conversation
	visited := map[string]bool{} // an import can name any conversation as its source
	for !visited[c.ID] {
		visited[c.ID] = true
		for _, id := range slices.Backward(c.Runs) {
			run, err := runs.Get(ctx, id)
			if err != nil {
				return nil, err
			}
			cameAfterFork := fork != nil && run.CreatedAt.After(fork.CreatedAt)
			if run.Position <= length && !cameAfterFork {
				return run, nil
			}
		}
		if c.ForkedFrom == "" {
			break
		}

		fork = c
		length = min(length, fork.ForkedAt)
		c, err = st.Outline(ctx, fork.ForkedFrom)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// inFork calls ask with the conversation that is to get the turn. Under --fork-at that is a new fork, so this comes
// after every check that can be made without one. Where the request is refused even so, the fork is deleted, or the
// next --continue would take it.
func (a *app) inFork(ctx context.Context, f *askFlags, source string, ask func(conversation string) error) error {
	if f.forkAt < 0 || !f.storesTurns() {
		return ask(source)
	}
	id, err := a.store.Fork(ctx, source, f.forkAt)
	if err != nil {
		return unknownIDAsUsage(err)
	}
	err = ask(id)
	if err == nil || !agx.AsError(err).BeforeSending() {
		return err
	}

	fork, readErr := a.store.Outline(ctx, id)
	if readErr == nil && fork.Length == f.forkAt && len(fork.Runs) == 0 {
		_ = a.store.Delete(ctx, id) // the refusal is what the user must hear of
	}
	return err
}

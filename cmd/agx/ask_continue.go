package main

import (
	"cmp"
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store"
)

// findConversation gives a question the conversation that the flags name, if any. Under --fork-at that is a new fork,
// except in a dry run.
func (a *app) findConversation(ctx context.Context, f *askFlags, q *question) error {
	forking := f.forkAt >= 0
	if !f.continueLatest && f.conversation == "" {
		if forking {
			return usageError("--fork-at needs --continue or --conversation")
		}
		return nil
	}

	st, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	var id string
	if f.conversation == "" {
		id, err = latestToContinue(ctx, st, f.model != "")
	} else {
		id, err = continuedID(ctx, st, f.conversation, f.model != "")
	}
	if err != nil {
		return err
	}
	q.req.Conversation = id

	run, err := lastRunOfAsk(ctx, st, id)
	if err != nil {
		return unknownIDAsUsage(err)
	}
	q.instructions = storedAskEntry(run).Get("instructions").Text()
	if run != nil && !forking && f.toolsFile != "" && takesMessage(run) && !run.Imported {
		q.openRun = run
	}
	if run != nil && f.toolsFile == "" {
		a.note("This conversation had tools. To offer them again, add --tools %s", shellWord(run.Source.File))
	}
	if forking && !f.dryRun {
		q.req.Conversation, err = st.Fork(ctx, id, f.forkAt)
	}
	return unknownIDAsUsage(err)
}

// lastRunOfAsk returns a conversation's newest run if ask started that, and otherwise nil.
func lastRunOfAsk(ctx context.Context, st *store.Store, conversation string) (*agent.Run, error) {
	runs, err := agent.NewRunner(agent.Options{Store: st})
	if err != nil {
		return nil, err
	}
	run, err := lastRunOf(ctx, runs, conversation)
	if storedAskEntry(run) == nil {
		return nil, err
	}
	return run, nil
}

// latestToContinue returns the conversation that --continue means.
func latestToContinue(ctx context.Context, st *store.Store, namesModel bool) (string, error) {
	id, newest, err := latestConversation(ctx, st)
	if err != nil || id == newest || namesModel {
		return id, err
	}
	return id, checkNoFailureElsewhere(ctx, st, id, newest)
}

// latestConversation returns the id of the newest conversation that has messages, as that of an embedding or of a
// failed request has not, and the id of the newest of all. It looks only at those with no owner, since a server's
// callers may share the store.
func latestConversation(ctx context.Context, st *store.Store) (id, newest string, err error) {
	unowned := st.As("")
	var filter store.Filter
	for {
		page, err := unowned.List(ctx, filter)
		if err != nil {
			return "", "", err
		}
		for _, conversation := range page.Conversations {
			newest = cmp.Or(newest, conversation.ID)
			if conversation.Length > 0 {
				return conversation.ID, newest, nil
			}
		}

		if page.Next == "" {
			return "", "", usageError("there is no conversation to continue")
		}
		filter.Cursor = page.Next
	}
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

// lastTurns holds what Store.LastAnswer says of a conversation, for text and for an image. Either may be nil.
type lastTurns struct{ text, image *store.Call }

func (a *app) lastTurnsIn(ctx context.Context, id string) (last lastTurns, err error) {
	st, err := a.openStore(ctx)
	if err != nil {
		return last, err
	}
	last.text, err = st.LastAnswer(ctx, id, agx.TypeText)
	if err != nil {
		return last, unknownIDAsUsage(err)
	}
	last.image, err = st.LastAnswer(ctx, id, agx.TypeImage)
	return last, err
}

// endOnImage reports whether the newest answer is an image. One that stands in for text has the same time as itself.
func (l lastTurns) endOnImage() bool {
	isAnswer := l.image != nil && l.image.Status != agx.StatusFailed
	return isAnswer && !l.image.StartedAt.Before(l.text.StartedAt)
}

package agent

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
)

// journal is a run as one transaction sees it. It adds to package durable what
// is particular to a team's run: its statuses, and the conversation that it writes to.
type journal struct{ durable.Journal[*entry] }

func openJournal(tx *storage.Tx, scope storage.Scope, id string) (journal, error) {
	j, err := durable.Open(tx, scope, id, decodeEntry)
	return journal{j}, err
}

func journalOf(tx *storage.Tx, row *storage.Run) journal {
	return journal{durable.Of(tx, row, decodeEntry)}
}

// load opens a run's journal, and reads all of it.
func (r *Runner) load(tx *storage.Tx, id string) (journal, []*entry, error) {
	j, err := openJournal(tx, r.scope(), id)
	if err != nil {
		return journal{}, nil, err
	}
	entries, err := j.All()
	return j, entries, err
}

// change locks a run, passes its journal and its state to a function, and returns the run as that leaves it.
// The function applies to the state whatever it appends to the journal. It may be called more than once.
func (r *Runner) change(ctx context.Context, id string, do func(journal, []*entry, *state) error) (*Run, error) {
	var run *Run
	err := r.db().Write(ctx, func(tx *storage.Tx) (err error) {
		run, err = r.changeWithin(tx, id, do)
		return err
	})
	if err != nil {
		return nil, err
	}
	return run, nil
}

func (r *Runner) changeWithin(tx *storage.Tx, id string, do func(journal, []*entry, *state) error) (*Run, error) {
	j, entries, err := r.load(tx, id)
	if err != nil {
		return nil, err
	}
	s := fold(entries)
	if err := do(j, entries, s); err != nil {
		return nil, err
	}
	if j.Row.Length != len(entries) {
		j.saveForLists(s)
	}
	return j.describe(s), nil
}

// status is the stored one, except that a run whose holder has gone is interrupted.
func (j journal) status() Status {
	if j.Row.Status == storage.RunRunning && !j.Row.Held(j.Tx.Clock()) {
		return StatusInterrupted
	}
	return Status(j.Row.Status)
}

// laterRun returns a run that has continued this one's conversation, or nil.
func (j journal) laterRun() *storage.Run {
	j.Tx.ConversationAt(j.Row.Conversation) // its lock keeps one from starting meanwhile
	return j.Tx.LaterRun(j.Row)
}

// isLastInConversation reports whether the conversation has had no message since the run's own.
func (j journal) isLastInConversation(s *state) bool {
	c := j.Tx.ConversationAt(j.Row.Conversation)
	return c != nil && c.Length <= s.started.History+s.inConversation
}

// storedTurns returns how many of the lead's messages the conversation has, and whether it has had none since. That is
// more than the journal says once the tools of a cancelled run have reported, whose results are added as they come.
func (j journal) storedTurns(s *state) (stored int, isLast bool) {
	c := j.Tx.ConversationAt(j.Row.Conversation)
	if c == nil {
		return s.inConversation, false
	}
	turns := s.lead().messages
	stored = c.Length - s.started.History
	if stored <= s.inConversation || stored > len(turns) {
		return s.inConversation, stored <= s.inConversation
	}
	last, err := storage.Decode(j.Tx.Messages(c, c.Length-1, c.Length))
	return stored, err == nil && len(last) == 1 && sameMessage(&last[0], &turns[stored-1])
}

// queue appends entries, and leaves the run for the workers.
func (j journal) queue(entries ...*entry) error {
	j.Release(storage.RunQueued)
	if err := j.Append(entries...); err != nil {
		return err
	}
	j.Save()
	return nil
}

// endExternally ends a run for someone who has no lease, and fences its holder.
func (j journal) endExternally(s *state, ended *entry) error {
	// The turns must not land behind what has followed the run.
	isLast := j.laterRun() == nil && (s.ended == nil || j.isLastInConversation(s))
	stored := s.inConversation
	s.apply(stamped(ended))
	if isLast {
		j.addToConversation(s.lead().messages[stored:], ended.Status)
	}
	j.Revoke(string(ended.Status))
	j.Row.Summary = s.storedStanding(j.Row.ID) // an ending changes its holds
	return j.AppendExternal(ended)
}

// addToConversation is for when a run ends. Until then, the turns of the agent that answers the user
// are only in the journal, so that the conversation never shows a tool call that is still in flight.
func (j journal) addToConversation(messages []agx.Message, status Status) {
	c := j.Tx.ConversationAt(j.Row.Conversation)
	if c == nil {
		return
	}
	switch status {
	case StatusCompleted:
		c.Status = string(agx.StatusCompleted)
	case StatusFailed:
		c.Status = string(agx.StatusFailed)
	default:
		c.Status = string(agx.StatusIncomplete)
	}
	c.Updated = storage.Now()
	c.Model = j.Tx.LastModel(c)
	j.Tx.SaveConversation(c, storage.Encode(messages))
	j.Tx.SaveReach(j.Row, c)
}

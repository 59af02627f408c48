package storage

import "fmt"

// DeleteConversation removes a conversation with its runs, the content of its calls, and the blobs that no other uses.
// Its calls stay in the ledger, and its forks keep the messages that they share with it.
//
// It fails with ErrNotFound if the scope sees no such conversation, and with ErrConflict while one of its runs is live.
// It has then written nothing.
func (tx *Tx) DeleteConversation(scope Scope, id string) error {
	tx.takeTurnToDelete()
	c, err := tx.Conversation(scope, id)
	if err != nil {
		return err
	}
	if err := tx.CheckNoLiveRun(c); err != nil {
		return fmt.Errorf("conversation %q cannot be deleted: %w", id, err)
	}
	tx.deleteConversation(c)
	return nil
}

// takeTurnToDelete comes before a conversation is locked for deleting. Two deletes at once could give messages to a
// fork that is itself going, or each leave a shared blob for the other to remove.
func (tx *Tx) takeTurnToDelete() { tx.takeTurns(deleteLock) }

func (tx *Tx) deleteConversation(c *Conversation) {
	tx.reparentForks(c)
	tx.deleteMessages(c.Seq)
	tx.deleteLines(c)
	tx.uncacheRepliesOf(c)
	tx.keepOnlySpend(c)
	tx.unindexInputs(c)
	tx.deleteRuns(c)
	tx.exec("DELETE FROM agx_conversations WHERE seq = $1", c.Seq)
	tx.releaseBlobs(c.Seq)
}

// CheckNoLiveRun fails with ErrConflict if a run of the conversation has not ended, still has a tool running, or goes
// on as a fork. It lets an imported run pass, which is only a record until it is resumed.
func (tx *Tx) CheckNoLiveRun(c *Conversation) error {
	return tx.checkNoLiveRun(c, func(*Run) bool { return false })
}

// checkNoLiveRun overlooks a fork that is going too.
func (tx *Tx) checkNoLiveRun(c *Conversation, isGoing func(fork *Run) bool) error {
	// The lock keeps a run that has ended from being resumed meanwhile.
	for _, run := range tx.query(selectRuns+" WHERE conversation = $1"+tx.forUpdate(), c.Seq).runs() {
		if run.IsOpen() && !run.Imported {
			return Conflictf("its run %s is %s; let that end, or cancel it first", run.ID, run.Status)
		}
		if err := tx.checkNoLiveAttempt(&run); err != nil {
			return err
		}
		if fork := tx.unfinishedFork(&run); fork != nil && !isGoing(fork) {
			return Conflictf("its run %s goes on as run %s; let that complete, or cancel it first", run.ID, fork.ID)
		}
	}
	return nil
}

// unfinishedFork returns the run that now has r's place, unless that is completed or cancelled. Until then r passes its
// signals on, and its idempotency key keeps the work from being started again.
func (tx *Tx) unfinishedFork(r *Run) *Run {
	var last *Run
	for id := tx.holdsOf(r).Successor; id != ""; id = tx.holdsOf(last).Successor {
		fork, err := tx.Run(Scope{}, id)
		if err != nil { // it was deleted
			return nil
		}
		last = fork
	}
	if last == nil || last.Imported || last.Status == runCompleted || last.Status == runCancelled {
		return nil
	}
	return last
}

func (tx *Tx) deleteRuns(c *Conversation) {
	const ofItsRuns = " WHERE run IN (SELECT seq FROM agx_runs WHERE conversation = $1)"
	tx.exec("DELETE FROM agx_entries"+ofItsRuns, c.Seq)
	tx.exec("DELETE FROM agx_attempts"+ofItsRuns, c.Seq)
	tx.exec("DELETE FROM agx_runs WHERE conversation = $1", c.Seq)
}

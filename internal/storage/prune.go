package storage

import (
	"context"
	"time"
)

// OldConversations returns the row numbers of a scope's conversations that were last changed before a time, which must
// not be zero.
//
// Forks come before their parents, since they inherit more. Deleting a parent first would hand its messages and its
// other forks to one that is about to be deleted too, again and again.
func (tx *Tx) OldConversations(scope Scope, before time.Time) []int64 {
	var w where
	w.seenBy(scope)
	w.during("updated_at", time.Time{}, before)
	statement := "SELECT seq FROM agx_conversations" + w.clause() + " ORDER BY inherited DESC, seq"
	return tx.query(statement, w.args...).numbers()
}

// Pruning says what becomes of a conversation that [Tx.OldConversations] returned.
type Pruning int

const (
	// NoLongerOld means that it has been changed or deleted since.
	NoLongerOld Pruning = iota
	// HasLiveRun means that it is kept for a run's sake.
	HasLiveRun
	// Pruned means that it is deleted.
	Pruned
)

// Prune deletes the conversation with a row number, if it is still old and has no live run. With dryRun it only says
// what it would do, and the transaction need not be a writing one.
func (tx *Tx) Prune(scope Scope, seq int64, before time.Time, dryRun bool) Pruning {
	if !dryRun {
		tx.takeTurnToDelete()
	}
	// The owner is checked again too, since SQLite may have given the number to a new conversation.
	c := tx.ConversationAt(seq)
	if c == nil || !scope.Sees(c.Owner) || c.Updated >= before.UnixMicro() {
		return NoLongerOld
	}
	// A run that outlived its fork could be forked again, with no sign of what that had done.
	isGoing := func(fork *Run) bool {
		itsConversation := tx.ConversationAt(fork.Conversation)
		return !fork.IsOpen() && itsConversation != nil && itsConversation.Updated < before.UnixMicro()
	}
	if tx.checkNoLiveRun(c, isGoing) != nil {
		return HasLiveRun
	}
	if !dryRun {
		tx.deleteConversation(c)
	}
	return Pruned
}

// maxBackgroundPause is time enough for every writer that waits in another process to try for the lock.
const maxBackgroundPause = busySlice + busyPause

// WriteInBackground is [DB.Write] for one of a long series of writes. On SQLite it then pauses for as long as the
// write took. Other processes do not queue for the lock but try for it now and then, and would never find it free.
func (db *DB) WriteInBackground(ctx context.Context, work func(*Tx) error) error {
	start := time.Now()
	if err := db.Write(ctx, work); err != nil {
		return err
	}
	if !db.postgres {
		_ = sleep(ctx, min(time.Since(start), maxBackgroundPause)) // the write is done, and the next one will fail
	}
	return nil
}

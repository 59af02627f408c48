package storage

import (
	"context"
	"fmt"
	"hash/fnv"
	"strconv"
)

// activityRows is how many of the newest rows of each kind an Activity covers.
const activityRows = 100

// Activity holds a digest of a scope's newest conversations, and one of its newest runs that have not ended. They are
// cheap to read, and differ from those read before if any of these rows has changed, come or gone.
type Activity struct{ Conversations, Runs uint64 }

// Activity returns a scope's present one.
func (db *DB) Activity(ctx context.Context, scope Scope) (a Activity, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		a = tx.activity(scope)
		return nil
	})
	return a, err
}

func (tx *Tx) activity(scope Scope) Activity {
	var w where
	w.seenBy(scope)
	a := Activity{Conversations: tx.digestRows("agx_conversations", w, "updated_at DESC, seq DESC")}

	for _, status := range [...]string{RunQueued, RunRunning, RunWaiting} {
		var w where
		w.seenBy(scope)
		newestFirst := tx.pickStatus(&w, status)
		a.Runs = a.Runs*31 + tx.digestRows("agx_runs", w, newestFirst)
	}
	return a
}

func (tx *Tx) digestRows(table string, w where, order string) uint64 {
	statement := "SELECT seq, updated_at FROM " + table + w.clause() + " ORDER BY " + order +
		" LIMIT " + strconv.Itoa(activityRows)
	digest := fnv.New64a()
	var seq, updated int64
	tx.query(statement, w.args...).each([]any{&seq, &updated}, func() { fmt.Fprintln(digest, seq, updated) })
	return digest.Sum64()
}

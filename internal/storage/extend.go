package storage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The fast path of a journal on PostgreSQL. Most commits only add a few entries to a run that their writer holds, and
// their time goes on round trips and the flush. So one statement checks the lease and stores the entries, and it does
// so for all the runs whose writers have queued up while the statement before was under way.
//
// It has no errors of its own. Whatever is out of the ordinary leaves a run as it was, and its writer takes the general
// path. That is safe even if the statement is only late: it needs the journal at the length that its writer knew, so
// whichever of the two comes second changes nothing.

const (
	// maxExtensions bounds the runs in one statement.
	maxExtensions = 128
	// extendTimeout bounds how long a server that does not answer keeps writers from the general path.
	extendTimeout = 3 * time.Second
)

// Extension is what the holder of a run's lease adds to its journal.
type Extension struct {
	// Run is the row as the holder last stored it. Its ID, Epoch and Length count.
	Run *Run
	// Entries must not be empty.
	Entries []NewEntry
	// Summary replaces the run's.
	Summary jsonx.Value
	// Topic is notified as by [Tx.NotifySoon].
	Topic string
}

func (e *Extension) newLength() int { return e.Run.Length + len(e.Entries) }

// TryExtend stores an extension if the run is still held with its epoch and has its length. Once that is durable it
// sets the run's Length and Updated, and reports true. It is for PostgreSQL only.
//
// It reports false if it cannot, for whatever reason. The extension may then be stored even so, as after any commit
// that is in doubt. The caller finds out by locking the run, which waits for a commit that is still under way.
func (db *DB) TryExtend(e Extension) (stored bool) {
	hasLongString := slices.ContainsFunc(e.Entries, func(entry NewEntry) bool { return needsPacking(entry.Body) })
	if hasLongString || needsPacking(e.Summary) || db.refusal != nil || db.OutageLasted() > 0 {
		return false
	}

	queued := &queuedExtension{Extension: e, stored: make(chan bool, 1)}
	isFirst := db.extender.add(queued)
	if isFirst { // so a writer on its own waits for no other goroutine
		db.extendQueued()
	}
	return <-queued.stored
}

// extendQueued stores the extensions that are waiting, and leaves any that come meanwhile to another goroutine.
func (db *DB) extendQueued() {
	group := db.extender.take()
	now := Now()
	extended := db.extendAll(group, now)
	for i, e := range group {
		if extended[i] {
			e.Run.Length = e.newLength()
			e.Run.Updated = now
			db.notifySoon(e.Topic)
		}
		e.stored <- extended[i]
	}

	hasMore := db.extender.finish()
	if hasMore {
		go db.extendQueued()
	}
}

// extendAll reports for each extension whether it is durable.
func (db *DB) extendAll(group []*queuedExtension, now int64) []bool {
	ctx, cancel := context.WithTimeout(context.Background(), extendTimeout)
	defer cancel()

	extended := make([]bool, len(group))
	connections := &pool{connections: db.writer.connections, runsOneStatement: true}
	err := db.transact(ctx, connections, func(tx *Tx) error {
		if len(group) == 1 {
			extended[0] = tx.extendOne(&group[0].Extension, now)
			return nil
		}
		for _, place := range tx.extendMany(group, now) {
			extended[place-1] = true
		}
		return nil
	})
	if err != nil {
		clear(extended)
	}
	return extended
}

// Both statements skip a run that another transaction has locked, so that they neither hold up the rest nor can
// deadlock. Each array is in a subquery, which hides its length from the planner. It would otherwise plan a statement
// anew whenever the arrays are short, and that takes longer than running it.

// extendOne is extendMany for a single run, with a plan that takes much less to set up.
func (tx *Tx) extendOne(e *Extension, now int64) (extended bool) {
	const statement = `WITH held AS (
			UPDATE agx_runs SET updated_at = $1, length = $5, summary = $6 WHERE seq = (SELECT seq FROM agx_runs
				WHERE id = $2 AND epoch = $3 AND holder <> '' AND length = $4 FOR UPDATE SKIP LOCKED)
			RETURNING seq)
		INSERT INTO agx_entries (run, number, id, body)
		SELECT seq, unnest((SELECT $7::bigint[])), unnest((SELECT $8::text[])), unnest((SELECT $9::bytea[])) FROM held`
	var numbers []int64
	var ids []string
	var bodies [][]byte
	for i, entry := range e.Entries {
		numbers = append(numbers, int64(e.Run.Length+i+1))
		ids = append(ids, Clean(entry.ID))
		bodies = append(bodies, entry.Body)
	}
	args := []any{now, e.Run.ID, e.Run.Epoch, e.Run.Length, e.newLength(), []byte(e.Summary), numbers, ids, bodies}
	return tx.exec(statement, args...) > 0
}

// extendMany returns the places in the group, counted from 1, of the extensions that it has stored.
func (tx *Tx) extendMany(group []*queuedExtension, now int64) (places []int64) {
	const statement = `WITH held AS (
			SELECT locked.seq AS run, wanted.place, wanted.new_length, wanted.new_summary
			FROM unnest((SELECT $2::text[]), (SELECT $3::bigint[]), (SELECT $4::bigint[]), (SELECT $5::bigint[]),
				(SELECT $6::bytea[])) WITH ORDINALITY wanted (id, epoch, length, new_length, new_summary, place)
			CROSS JOIN LATERAL (SELECT seq FROM agx_runs
				WHERE id = wanted.id AND epoch = wanted.epoch AND holder <> '' AND length = wanted.length
				FOR UPDATE SKIP LOCKED) locked
		), entries AS (
			INSERT INTO agx_entries (run, number, id, body) SELECT held.run, number, id, body
			FROM unnest((SELECT $7::bigint[]), (SELECT $8::bigint[]), (SELECT $9::text[]), (SELECT $10::bytea[]))
				entry (place, number, id, body)
			JOIN held USING (place)
		)
		UPDATE agx_runs SET updated_at = $1, length = new_length, summary = new_summary
		FROM held WHERE seq = held.run AND seq = ANY (ARRAY(SELECT run FROM held)) RETURNING place`
	var runs, ids []string
	var epochs, lengths, newLengths, entryPlaces, numbers []int64
	var summaries, bodies [][]byte
	for i, e := range group {
		runs = append(runs, e.Run.ID)
		epochs = append(epochs, e.Run.Epoch)
		lengths = append(lengths, int64(e.Run.Length))
		newLengths = append(newLengths, int64(e.newLength()))
		summaries = append(summaries, e.Summary)
		for j, entry := range e.Entries {
			entryPlaces = append(entryPlaces, int64(i+1))
			numbers = append(numbers, int64(e.Run.Length+j+1))
			ids = append(ids, Clean(entry.ID))
			bodies = append(bodies, entry.Body)
		}
	}
	args := []any{now, runs, epochs, lengths, newLengths, summaries, entryPlaces, numbers, ids, bodies}
	return tx.query(statement, args...).numbers()
}

// extender is the queue of a DB's extensions.
type extender struct {
	mu      sync.Mutex
	waiting []*queuedExtension
	// isBusy says that some goroutine will see to those that are waiting.
	isBusy bool
}

type queuedExtension struct {
	Extension
	// stored receives what TryExtend returns.
	stored chan bool
}

// add queues an extension, and reports whether the caller is to see to the queue.
func (x *extender) add(e *queuedExtension) (isFirst bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.waiting = append(x.waiting, e)
	isFirst = !x.isBusy
	x.isBusy = true
	return isFirst
}

// take returns the next group.
func (x *extender) take() []*queuedExtension {
	x.mu.Lock()
	defer x.mu.Unlock()
	count := min(len(x.waiting), maxExtensions)
	group := slices.Clone(x.waiting[:count])
	x.waiting = slices.Delete(x.waiting, 0, count)
	return group
}

// finish comes after each group, and reports whether the caller is to see to another.
func (x *extender) finish() (hasMore bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.isBusy = len(x.waiting) > 0
	return x.isBusy
}

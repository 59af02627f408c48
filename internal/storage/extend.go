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
	RunID string
	// Epoch is that of the lease, and Length that of the journal as the holder knows it.
	Epoch  int64
	Length int
	// Entries must not be empty.
	Entries []NewEntry
	// Summary replaces the run's.
	Summary jsonx.Value
	// Topic is notified as by [Tx.NotifySoon].
	Topic string
}

// NewEntry is an entry that the journal does not have yet.
type NewEntry struct {
	ID   string
	Body jsonx.Value
}

// TryExtend stores an extension if the run is held with that epoch and has that length, and returns the run once that
// is durable. It is for PostgreSQL only.
//
// It returns nil if it cannot, for whatever reason. The extension may then be stored even so, as after any commit that
// is in doubt. The caller finds out by locking the run, which waits for a commit that is still under way.
func (db *DB) TryExtend(e Extension) *Run {
	hasLongString := slices.ContainsFunc(e.Entries, func(entry NewEntry) bool { return needsPacking(entry.Body) })
	if hasLongString || needsPacking(e.Summary) || db.refusal != nil || db.OutageLasted() > 0 {
		return nil
	}

	queued := &queuedExtension{Extension: e, stored: make(chan *Run, 1)}
	isFirst := db.extender.add(queued)
	if isFirst { // so a writer on its own waits for no other goroutine
		db.extendQueued()
	}
	return <-queued.stored
}

// extendQueued stores the extensions that are waiting, and leaves any that come meanwhile to another goroutine.
func (db *DB) extendQueued() {
	group := db.extender.take()
	runs := db.extendAll(group)
	for _, e := range group {
		e.stored <- runs[heldRun{e.RunID, e.Epoch}]
	}

	hasMore := db.extender.finish()
	if hasMore {
		go db.extendQueued()
	}
}

// heldRun names a run under one lease. A frozen holder and its successor may be in the same group.
type heldRun struct {
	id    string
	epoch int64
}

// extendAll returns the runs that it has extended, which are none if the transaction fails.
func (db *DB) extendAll(group []*queuedExtension) map[heldRun]*Run {
	ctx, cancel := context.WithTimeout(context.Background(), extendTimeout)
	defer cancel()

	extended := map[heldRun]*Run{}
	connections := &pool{connections: db.writer.connections, runsOneStatement: true}
	err := db.transact(ctx, connections, func(tx *Tx) error {
		runs := tx.query(extendRuns, extensionArguments(group)...).runs()
		for i, run := range runs {
			extended[heldRun{run.ID, run.Epoch}] = &runs[i]
		}
		for _, e := range group {
			tx.NotifySoon(e.Topic)
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return extended
}

// extendRuns skips a run that another transaction has locked, so that it neither holds up the rest nor can deadlock.
//
// Each array is in a subquery, which hides its length from the planner. It would otherwise plan the statement anew
// whenever the group is small, and that takes longer than running it.
const extendRuns = `WITH held AS (
		SELECT run.seq AS run, wanted.place, wanted.new_length, wanted.new_summary
		FROM unnest((SELECT $2::text[]), (SELECT $3::bigint[]), (SELECT $4::bigint[]), (SELECT $5::bigint[]),
			(SELECT $6::bytea[])) WITH ORDINALITY wanted (id, epoch, length, new_length, new_summary, place)
		CROSS JOIN LATERAL (SELECT seq FROM agx_runs
			WHERE id = wanted.id AND epoch = wanted.epoch AND holder <> '' AND length = wanted.length
			FOR UPDATE SKIP LOCKED) run
	), entries AS (
		INSERT INTO agx_entries (run, number, id, body) SELECT held.run, number, id, body
		FROM unnest((SELECT $7::bigint[]), (SELECT $8::bigint[]), (SELECT $9::text[]), (SELECT $10::bytea[]))
			entry (place, number, id, body)
		JOIN held USING (place)
	)
	UPDATE agx_runs SET updated_at = $1, length = new_length, summary = new_summary
	FROM held WHERE seq = held.run AND seq = ANY (ARRAY(SELECT run FROM held)) RETURNING ` + runColumns

// extensionArguments returns those of extendRuns. An entry names its extension by its place in the group, from 1.
func extensionArguments(group []*queuedExtension) []any {
	var runIDs, entryIDs []string
	var epochs, lengths, newLengths, places, numbers []int64
	var summaries, bodies [][]byte
	for i, e := range group {
		runIDs = append(runIDs, e.RunID)
		epochs = append(epochs, e.Epoch)
		lengths = append(lengths, int64(e.Length))
		newLengths = append(newLengths, int64(e.Length+len(e.Entries)))
		summaries = append(summaries, e.Summary)
		for j, entry := range e.Entries {
			places = append(places, int64(i+1))
			numbers = append(numbers, int64(e.Length+j+1))
			entryIDs = append(entryIDs, Clean(entry.ID))
			bodies = append(bodies, entry.Body)
		}
	}
	return []any{Now(), runIDs, epochs, lengths, newLengths, summaries, places, numbers, entryIDs, bodies}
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
	stored chan *Run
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

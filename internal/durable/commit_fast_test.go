package durable

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func relayedRig(t *testing.T) (rig, *stores.Relay) {
	relay := stores.NewRelay(t, stores.Address(t, "postgres"))
	return newRig(t, storage.Of(stores.Open(t, relay.Address)), "run"), relay
}

func (r rig) exec(statement string) {
	r.t.Helper()
	_, err := r.db.Pool().ExecContext(r.t.Context(), statement)
	check.NoError(r.t, err)
}

func fact(id string) Batch[note] { return Batch[note]{Facts: []note{{ID: id}}} }

func TestCommitThatOnlyAddsTakesOneRoundTrip(t *testing.T) {
	r, relay := relayedRig(t)
	lease := r.acquire()

	// The fewest count, since a statement is prepared once on each connection, and notifications follow now and then.
	fewest := int64(100)
	for i := range 20 {
		before := relay.Sends()
		r.commit(lease, fact(fmt.Sprint(i)), Committed)
		fewest = min(fewest, relay.Sends()-before)
	}
	check.Equal(t, "round trips", fewest, 1)
}

func TestFastPathThatIsCutStoresItsBatchOnce(t *testing.T) {
	for _, fate := range []stores.Fate{stores.Dropped, stores.Unanswered} {
		r, relay := relayedRig(t)
		lease := r.acquire()
		hasStruck := relay.Strike(1, stores.Always(fate))
		r.commit(lease, factAndIntention(""), Committed)
		check.Equal(t, "the relay has struck", hasStruck(), true)

		r.commit(lease, fact("next"), Committed)
		r.wantStored(storage.RunRunning, "fact", "intention", "next")
	}
}

func TestBatchIsNotCommittedIfTheServerRefusesItAfterItsRows(t *testing.T) {
	r, _ := relayedRig(t)
	lease := r.acquire()
	r.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'too late'; END $$;
		CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON agx_entries INITIALLY DEFERRED
		FOR EACH ROW EXECUTE FUNCTION refuse()`)

	_, err := lease.Commit(t.Context(), factAndIntention(""))
	check.Contains(t, fmt.Sprint(err), "too late")
	r.wantStored(storage.RunRunning)
}

func TestLockedRunHoldsUpNoOther(t *testing.T) {
	locked, _ := relayedRig(t)
	free := newRig(t, locked.db, "free")
	lockedLease := locked.acquire()
	freeLease := free.acquire()

	var waiting sync.WaitGroup
	check.NoError(t, locked.write(func(Journal[note]) error {
		waiting.Go(func() { locked.commit(lockedLease, fact("later"), Committed) })
		for i := range 5 {
			row := freeLease.row
			entry := storage.NewEntry{ID: fmt.Sprint(i), Body: jsonx.Value("{}")}
			row.Length = i
			stored := free.db.TryExtend(storage.Extension{Run: &row, Entries: []storage.NewEntry{entry}})
			check.Equal(t, "stored by the fast path", stored, true)
		}
		return nil
	}))
	waiting.Wait()
	locked.wantStored(storage.RunRunning, "later")
}

func TestBatchThatOnlyAddsKeepsItsSummaryAndTellsFollowers(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		lease := r.acquire()
		for _, id := range []string{"short", strings.Repeat("long", 1000)} {
			batch := Batch[note]{Facts: []note{{ID: id[:4], Settles: id}}, Summary: jsonx.Value(`"` + id + `"`)}
			result := r.commit(lease, batch, Committed)
			check.NoError(t, r.write(func(j Journal[note]) error {
				_, summary := j.Tx.RunSummary(j.Row)
				check.Equal(t, "summary", string(summary), string(batch.Summary))
				check.Equal(t, "time of the change", result.Row.Updated, j.Row.Updated)
				last, err := j.Read(j.Row.Length-1, 1)
				check.Equal(t, "last entry", last, batch.Facts)
				return err
			}))
		}

		// A server's notifications are heard only from a moment after subscribing.
		notifications, unsubscribe := r.db.Subscribe(Topic(r.id), 1)
		defer unsubscribe()
		for i := 0; len(notifications) == 0; i++ {
			if i == 10_000 {
				t.Fatal("no commit was told of")
			}
			r.commit(lease, fact(fmt.Sprint(i)), Committed)
		}
	})
}

func TestRunsThatCommitTogetherKeepTheirOwnOutcomes(t *testing.T) {
	for name, reach := range map[string]func(*testing.T, string) string{
		"directly":        func(_ *testing.T, address string) string { return address },
		"behind a pooler": func(t *testing.T, address string) string { return stores.Pooler(t, address) },
	} {
		t.Run(name, func(t *testing.T) {
			db := storage.Of(stores.Open(t, reach(t, stores.Address(t, "postgres"))))
			var holders sync.WaitGroup
			for i := range 12 {
				r := newRig(t, db, fmt.Sprint("run-", i))
				frozen := r.acquire()
				lease := r.acquire()
				holders.Go(func() {
					for range 3 {
						r.commit(frozen, fact("frozen"), Fenced)
					}
				})
				holders.Go(func() {
					r.commit(lease, fact(r.id), Committed)
					r.appendExternal(note{ID: "decision"})
					r.commit(lease, factAndIntention(""), Overtaken)
					r.commit(lease, Batch[note]{Intentions: []note{{ID: "a"}, {ID: "b"}}}, Committed)
					r.wantStored(storage.RunRunning, r.id, "decision", "fact", "a", "b")
				})
			}
			holders.Wait()
		})
	}
}

package durable

import (
	"context"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// note is the least that an entry can be.
type note struct {
	ID string `json:"id"`
	// Settles is the id of the fact that this note makes redundant.
	Settles string `json:"settles,omitzero"`
	Future  bool   `json:"future,omitzero"`
}

func (n note) EntryID() string                      { return n.ID }
func (note) ProviderCalls() ([]storage.Call, error) { return nil, nil }
func (n note) Supersedes(fact note) bool            { return n.Settles == fact.ID }

func (n note) Unknown() string {
	if n.Future {
		return "a note from the future"
	}
	return ""
}

func decodeNote(body jsonx.Value) (n note, err error) {
	err = jsonx.Unmarshal(body, &n)
	return n, err
}

// rig is one run with an empty journal.
type rig struct {
	t  *testing.T
	db *storage.DB
	id string
}

func newRig(t *testing.T, db *storage.DB, id string) rig {
	check.NoError(t, db.Write(t.Context(), func(tx *storage.Tx) error {
		c := storage.NewConversation("conversation of "+id, "")
		tx.SaveConversation(c, nil)
		tx.InsertRun(&storage.Run{ID: id, Conversation: c.Seq, Status: storage.RunQueued})
		return nil
	}))
	return rig{t: t, db: db, id: id}
}

func eachEngine(t *testing.T, test func(*testing.T, rig)) {
	stores.Each(t, func(t *testing.T, st *store.Store) { test(t, newRig(t, storage.Of(st), "run")) })
}

func (r rig) write(do func(Journal[note]) error) error {
	return r.db.Write(r.t.Context(), func(tx *storage.Tx) error {
		j, err := Open(tx, storage.Scope{}, r.id, decodeNote)
		if err != nil {
			return err
		}
		return do(j)
	})
}

func (r rig) tryAcquire() (lease *Lease[note], err error) {
	err = r.write(func(j Journal[note]) error {
		history, err := j.All()
		if err != nil {
			return err
		}
		lease, err = j.Acquire(Terms{DB: r.db, Duration: time.Second}, history)
		return err
	})
	return lease, err
}

func (r rig) acquire() *Lease[note] {
	r.t.Helper()
	lease, err := r.tryAcquire()
	check.NoError(r.t, err)
	return lease
}

func (r rig) appendExternal(n note) {
	r.t.Helper()
	check.NoError(r.t, r.write(func(j Journal[note]) error { return j.AppendExternal(n) }))
}

func (r rig) commit(lease *Lease[note], batch Batch[note], want Outcome) Result[note] {
	r.t.Helper()
	result, err := lease.Commit(r.t.Context(), batch)
	check.NoError(r.t, err)
	check.Equal(r.t, "outcome", result.Outcome, want)
	return result
}

func (r rig) wantStored(status string, ids ...string) {
	r.t.Helper()
	check.NoError(r.t, r.write(func(j Journal[note]) error {
		notes, err := j.All()
		var stored []string
		for _, n := range notes {
			stored = append(stored, n.ID)
		}
		check.Equal(r.t, "journal", stored, ids)
		check.Equal(r.t, "status", j.Row.Status, status)
		return err
	}))
}

func factAndIntention(release string) Batch[note] {
	return Batch[note]{Facts: []note{{ID: "fact"}}, Intentions: []note{{ID: "intention"}}, Release: release}
}

func TestBatchIsWrittenWhole(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		batch := factAndIntention(storage.RunWaiting)
		lengthInAlso := 0
		batch.Also = func(j Journal[note]) { lengthInAlso = j.Row.Length }
		result := r.commit(r.acquire(), batch, Committed)
		r.wantStored(storage.RunWaiting, "fact", "intention")
		check.Equal(t, "holder", result.Row.Holder, "")
		check.Equal(t, "entries that Also saw", lengthInAlso, 2)
	})
}

func TestEntryThatIsThereIsNotAppendedAgain(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		for _, notes := range [][]note{{{ID: "a"}, {ID: "b"}}, {{ID: "c"}, {ID: "a"}, {ID: "d"}}, {{ID: "e"}, {ID: "e"}}} {
			check.NoError(t, r.write(func(j Journal[note]) error { return j.AppendExternal(notes...) }))
		}
		r.wantStored(storage.RunQueued, "a", "b", "c", "d", "e")
	})
}

func TestOvertakenBatchKeepsOnlyItsFacts(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		lease := r.acquire()
		r.appendExternal(note{ID: "decision", Settles: "settled"})
		batch := factAndIntention(storage.RunWaiting)
		batch.Facts = append(batch.Facts, note{ID: "settled"})
		batch.Also = func(Journal[note]) { t.Error("Also ran for a batch that was not committed") }

		result := r.commit(lease, batch, Overtaken)
		check.Equal(t, "new entries", result.New, 2)
		r.wantStored(storage.RunRunning, "decision", "fact")

		r.commit(lease, Batch[note]{Intentions: []note{{ID: "planned again"}}}, Committed)
		r.wantStored(storage.RunRunning, "decision", "fact", "planned again")
	})
}

func TestEarlierHolderIsFenced(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		frozen := r.acquire()
		successor := r.acquire()
		r.commit(frozen, factAndIntention(storage.RunWaiting), Fenced)
		r.commit(frozen, Batch[note]{}, Fenced)
		r.wantStored(storage.RunRunning)

		check.NoError(t, r.write(func(j Journal[note]) error {
			j.Revoke(storage.RunQueued)
			j.Save()
			return nil
		}))
		r.commit(successor, factAndIntention(""), Fenced)
		r.wantStored(storage.RunQueued)
	})
}

func TestCommitWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	for release, status := range map[string]string{"": storage.RunRunning, storage.RunWaiting: storage.RunWaiting} {
		eachEngine(t, func(t *testing.T, r rig) {
			lease := r.acquire()
			unaware := *lease
			batch := factAndIntention(release)
			r.commit(lease, batch, Committed)

			batch.Also = func(Journal[note]) { t.Error("Also ran for a batch that was already written") }
			r.commit(new(unaware), batch, Committed)
			r.wantStored(status, "fact", "intention")

			r.acquire()
			r.commit(new(unaware), batch, Fenced)
		})
	}
}

func TestUnknownEntryBarsIntentionsAndLeases(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		lease := r.acquire()
		r.appendExternal(note{ID: "future", Future: true})
		r.commit(lease, Batch[note]{}, Overtaken)
		check.ErrorIs(t, lease.TooNew(), storage.ErrTooNew)

		for _, barred := range []Batch[note]{factAndIntention(""), {Release: storage.RunWaiting}} {
			_, err := lease.Commit(t.Context(), barred)
			check.ErrorIs(t, err, storage.ErrTooNew)
		}
		r.commit(lease, Batch[note]{Facts: []note{{ID: "fact"}}, Release: storage.RunQueued}, Committed)

		_, err := r.tryAcquire()
		check.ErrorIs(t, err, storage.ErrTooNew)
		r.wantStored(storage.RunQueued, "future", "fact")
	})
}

func TestFactIsWrittenAfterItsContextHasEnded(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := r.acquire().Commit(ended, Batch[note]{Facts: []note{{ID: "fact"}}})
		check.NoError(t, err)
		r.wantStored(storage.RunRunning, "fact")
	})
}

func TestHeartbeatFindsOthersEntriesAndALostLease(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		lease := r.acquire()
		lost, onLost := context.WithCancel(t.Context())
		defer onLost()
		beats, stop := lease.KeepAlive(onLost)
		defer stop()
		check.Equal(t, "the first beat", <-beats, Beat{})

		r.appendExternal(note{ID: "decision"})
		beat := <-beats
		for !lease.IsStale(beat) {
			beat = <-beats
		}
		check.Equal(t, "the stale beat", beat, Beat{length: 1})

		r.acquire()
		<-lost.Done()
	})
}

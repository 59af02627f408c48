package durable

import (
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
)

func (r rig) manage() {
	r.t.Helper()
	check.NoError(r.t, r.write(func(j Journal[note]) error {
		j.Row.Managed = true
		j.Save()
		return nil
	}))
}

// due returns how many runs a worker would take up now, and how long it would then sleep.
func (r rig) due() (count int, next time.Duration) {
	r.t.Helper()
	check.NoError(r.t, r.db.Read(r.t.Context(), func(tx *storage.Tx) error {
		versions := map[string]string{"": ""}
		count = len(tx.DueRuns(storage.DueFilter{Versions: versions, Enough: 1}))
		next = 0
		if wait, found := tx.NextDue(versions); found {
			next = wait.Round(time.Minute)
		}
		return nil
	}))
	return count, next
}

func TestAWaitingRunIsDueOnlyAtItsTime(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		r.manage()
		for _, c := range []struct {
			delay time.Duration
			due   int
			next  time.Duration
		}{
			{0, 0, 0},
			{time.Microsecond, 1, 0},
			{time.Hour, 0, time.Hour},
		} {
			r.commit(r.acquire(), Batch[note]{Release: storage.RunWaiting, Delay: c.delay}, Committed)
			r.wantStored(storage.RunWaiting)
			due, next := r.due()
			check.Equal(t, "due runs with a delay of "+c.delay.String(), due, c.due)
			check.Equal(t, "the next time with a delay of "+c.delay.String(), next, c.next)
		}

		r.appendExternal(note{ID: "signal"})
		r.wantStored(storage.RunQueued, "signal")
		due, next := r.due()
		check.Equal(t, "due runs after a signal", due, 1)
		check.Equal(t, "the next time after a signal", next, time.Duration(0))
	})
}

func TestARunThatIsNotManagedKeepsItsTimeButIsNotOffered(t *testing.T) {
	eachEngine(t, func(t *testing.T, r rig) {
		result := r.commit(r.acquire(), Batch[note]{Release: storage.RunWaiting, Delay: time.Microsecond}, Committed)
		check.Equal(t, "minutes until its time", time.Until(storage.Time(result.Row.Due)).Round(time.Minute), 0)
		due, _ := r.due()
		check.Equal(t, "due runs", due, 0)
	})
}

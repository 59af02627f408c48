package durable

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
)

// longestOutage is how long a write waits for a database that is down or full.
const longestOutage = 2 * time.Minute

// Terms says where and how a process holds its leases.
type Terms struct {
	DB *storage.DB
	// Duration is how long a lease lasts if it is not renewed.
	Duration time.Duration
	// Grace is how long a write keeps trying a failing database once its context has ended.
	Grace time.Duration
}

// Lease is one process's right to work on a run. One goroutine commits
// under it. Its other methods may be used beside that.
type Lease[E Entry[E]] struct {
	terms  Terms
	decode Decoder[E]
	runID  string
	epoch  int64
	// openedBy is the id of the last entry that was written with the lease. It tells this lease from one that
	// another transaction took with the same epoch, after this one's had failed.
	openedBy string

	// row is the run as it was acquired, for the fast path to bring up to date. While the lease holds, only its length
	// and its times change.
	row storage.Run
	// seen is how many entries the holder knows to be in the journal.
	seen int
	// tooNew is set once the holder has met an entry that it does not know.
	tooNew error

	// heldUntil is the time on this machine's clock until which nobody can take the run over. It is nil once it is lost.
	heldUntil *atomic.Pointer[time.Time]
}

// Acquire gives this process the run, and fences whichever one had it. The caller has checked that none does, and has
// read the entries so far, which it passes as earlier. Acquire appends the opening entries, and saves the row.
//
// It fails, and changes nothing, if earlier has an entry that this program does not know.
// The Lease is good only if the transaction commits. If that fails, ask [Lease.WasGranted].
func (j Journal[E]) Acquire(terms Terms, earlier []E, opening ...E) (*Lease[E], error) {
	if err := CheckKnown(earlier); err != nil {
		return nil, err
	}
	if len(earlier) == 0 {
		j.Tx.LockID(j.Row.ID) // for WasGranted to wait on, since the row is new
	}
	heldUntil := time.Now().Add(terms.Duration)
	j.Row.Status = storage.RunRunning
	j.Row.Due = 0
	j.Row.Holder = process.Self()
	j.Row.LeaseUntil = j.Tx.Clock() + terms.Duration.Microseconds()
	j.Row.Epoch++
	if err := j.Append(opening...); err != nil {
		return nil, err
	}
	j.Save()

	lease := &Lease[E]{terms: terms, decode: j.decode, runID: j.Row.ID, epoch: j.Row.Epoch, seen: j.Row.Length}
	lease.row = *j.Row
	lease.heldUntil = new(atomic.Pointer[time.Time])
	lease.heldUntil.Store(&heldUntil)
	if len(opening) > 0 {
		lease.openedBy = opening[len(opening)-1].EntryID()
	}
	return lease, nil
}

// WasGranted takes the error of the transaction that acquired the lease, and reports whether the lease holds even so,
// because only the commit's answer was lost. The caller must then go on as if there had been no error, or the run
// would be left to a holder that does nothing until the lease lapses. It outlasts an outage as [Lease.Write] does.
func (l *Lease[E]) WasGranted(ctx context.Context, failure error) bool {
	if !storage.InDoubt(failure) {
		return false
	}
	var isStored bool
	look := l.onJournal(func(j Journal[E]) error {
		isStored = j.hasAt(l.seen, l.openedBy)
		return nil
	})
	err := l.terms.DB.WritePatiently(ctx, l.patience(ctx), func(tx *storage.Tx) error {
		tx.LockID(l.runID) // the server may still be committing
		return look(tx)
	})
	if err != nil || !isStored {
		return false
	}
	if !l.IsKnownToHold() {
		_, _ = l.renew(context.WithoutCancel(ctx)) // if this fails, the lease is left to lapse
	}
	return l.IsKnownToHold()
}

// TooNew returns an error once a commit has met an entry that this program does not know. The
// holder must then plan nothing more, and release the run as queued when its work in flight has ended.
func (l *Lease[E]) TooNew() error { return l.tooNew }

// Write runs a transaction on the run's journal, whether or not the lease still holds. It is for recording
// what has already happened. Like any transaction's function, write may run more than once.
//
// The caller may hold a result that nothing else has, so Write outlasts a restart of the database or a full disk. For
// the same reason the end of ctx does not end it at once, but only stops new attempts once the terms' Grace is over.
// Its error is an *agx.Error of kind store, which wraps storage.ErrNotFound if the run was deleted.
func (l *Lease[E]) Write(ctx context.Context, write func(Journal[E]) error) error {
	if err := l.terms.DB.WritePatiently(ctx, l.patience(ctx), l.onJournal(write)); err != nil {
		return &agx.Error{Kind: agx.KindStore, Message: "writing the run's journal: " + err.Error(), Err: err}
	}
	return nil
}

func (l *Lease[E]) patience(ctx context.Context) func() time.Duration {
	return func() time.Duration {
		if ctx.Err() != nil {
			return min(longestOutage, l.terms.Grace)
		}
		return longestOutage
	}
}

// WriteLater is the last resort when Write has failed. See [storage.DB.WriteLater].
func (l *Lease[E]) WriteLater(write func(Journal[E]) error) {
	l.terms.DB.WriteLater(l.onJournal(write))
}

func (l *Lease[E]) onJournal(write func(Journal[E]) error) func(*storage.Tx) error {
	return func(tx *storage.Tx) error {
		j, err := Open(tx, storage.Scope{}, l.runID, l.decode)
		if err != nil {
			return err
		}
		return write(j)
	}
}

package durable

import (
	"context"
	"errors"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// serverOutage is how long a write keeps trying a database server that fails,
	// and fileOutage how long it tries a file, which does not come back by itself.
	serverOutage = 2 * time.Minute
	fileOutage   = time.Second
	// attemptTimeout bounds one attempt, and attemptPause separates two.
	attemptTimeout = time.Minute
	attemptPause   = 250 * time.Millisecond
)

// Terms says where and how a process holds its leases.
type Terms struct {
	DB *storage.DB
	// Duration is how long a lease lasts if it is not renewed.
	Duration time.Duration
	// Grace is how long a write keeps trying a failing database once its context has ended.
	Grace time.Duration
}

// Lease is one process's right to work on a run. One goroutine commits
// under it. Only Write, and the heartbeat, may be used beside that.
type Lease[E Entry[E]] struct {
	terms  Terms
	decode Decoder[E]
	runID  string
	epoch  int64

	// seen is how many entries the holder knows to be in the journal.
	seen int
	// tooNew is set once the holder has met an entry that it does not know.
	tooNew error
}

// Acquire gives this process the run, and fences whichever one had it. The caller has checked that none does, and has
// read the entries so far, which it passes as earlier. Acquire appends the opening entries, and saves the row.
//
// It fails, and changes nothing, if earlier has an entry that this program does not know.
// The Lease is good only if the transaction commits.
func (j Journal[E]) Acquire(terms Terms, earlier []E, opening ...E) (*Lease[E], error) {
	if err := CheckKnown(earlier); err != nil {
		return nil, err
	}
	j.Row.Status = storage.RunRunning
	j.Row.Holder = process.Self()
	j.Row.LeaseUntil = j.Tx.Clock() + terms.Duration.Microseconds()
	j.Row.Epoch++
	if err := j.Append(opening...); err != nil {
		return nil, err
	}
	j.Save()
	return &Lease[E]{terms: terms, decode: j.decode, runID: j.Row.ID, epoch: j.Row.Epoch, seen: j.Row.Length}, nil
}

// TooNew returns an error once a commit has met an entry that this program does not know. The
// holder must then plan nothing more, and release the run as queued when its work in flight has ended.
func (l *Lease[E]) TooNew() error { return l.tooNew }

// Write runs a transaction on the run's journal, whether or not the lease still holds. It is for recording
// what has already happened. Like any transaction's function, write may run more than once.
//
// The caller may hold a result that nothing else has, so Write outlasts a restart of the database. For the same
// reason the end of ctx does not end it at once, but only stops new attempts once the terms' Grace is over.
// Its error is an *agx.Error of kind store, which wraps storage.ErrNotFound if the run was deleted.
func (l *Lease[E]) Write(ctx context.Context, write func(Journal[E]) error) error {
	began := time.Now()
	for {
		err := l.writeOnce(context.WithoutCancel(ctx), write)
		if err == nil {
			return nil
		}
		if errors.Is(err, storage.ErrNotFound) || time.Since(began) > l.patience(ctx) {
			return &agx.Error{Kind: agx.KindStore, Message: "writing the run's journal: " + err.Error(), Err: err}
		}
		time.Sleep(attemptPause)
	}
}

func (l *Lease[E]) writeOnce(ctx context.Context, write func(Journal[E]) error) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return l.terms.DB.Write(ctx, func(tx *storage.Tx) error {
		j, err := Open(tx, storage.Scope{}, l.runID, l.decode)
		if err != nil {
			return err
		}
		return write(j)
	})
}

func (l *Lease[E]) patience(ctx context.Context) time.Duration {
	patience := fileOutage
	if l.terms.DB.IsServer() {
		patience = serverOutage
	}
	if ctx.Err() != nil {
		return min(patience, l.terms.Grace)
	}
	return patience
}

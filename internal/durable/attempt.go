package durable

import (
	"context"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// attemptNoticed is how long an action runs before that is stored. Most have ended by then, and cost no write.
	attemptNoticed = 200 * time.Millisecond
	// attemptWrite bounds each write. A word that is late is worth little, and the action's result may be waiting.
	attemptWrite = 2 * time.Second
)

// Attempt keeps the store told that this process is carrying out an action, whatever becomes of the lease. While it
// does, storage.Tx.LiveAttempts has the action, so that nobody repeats it or deletes its record.
type Attempt struct {
	terms         Terms
	runID, action string

	// mu is held while writing, so that no renewal can follow the end.
	mu      sync.Mutex
	timer   *time.Timer
	program string
	stored  bool
	ended   bool
}

// Attempt is called when an action begins. The caller must end it.
func (l *Lease[E]) Attempt(action string) *Attempt {
	a := &Attempt{terms: l.terms, runID: l.runID, action: action}
	a.mu.Lock() // the timer may fire before it is stored
	defer a.mu.Unlock()
	a.timer = time.AfterFunc(attemptNoticed, a.renew)
	return a
}

// RunsIn names the program that does the work. The attempt then also lives for as long as that is known to.
func (a *Attempt) RunsIn(program string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.program = program
	if a.stored {
		a.timer.Reset(0)
	}
}

func (a *Attempt) renew() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return
	}

	a.stored = true
	err := a.write(func(tx *storage.Tx, run *storage.Run) {
		until := tx.Clock() + a.terms.Duration.Microseconds()
		tx.SaveAttempt(run, storage.Attempt{Action: a.action, Holder: process.Self(), AliveUntil: until, Program: a.program})
	})
	if err == nil || a.terms.DB.IsOutage(err) { // or else the store is closed, or the run is gone
		a.timer.Reset(a.terms.Duration / beatsPerLease)
	}
}

// End is called when the action has returned, and its outcome is stored or is safe with the holder of the lease.
func (a *Attempt) End() {
	stored := a.StopRenewing()
	if stored {
		// If this fails, the attempt lapses.
		_ = a.write(func(tx *storage.Tx, run *storage.Run) { tx.EndAttempt(run, a.action, process.Self()) })
	}
}

// StopRenewing takes the place of End when the write that stores the outcome is to end the attempt too. It reports
// whether the store may have the attempt.
func (a *Attempt) StopRenewing() (stored bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	a.timer.Stop()
	return a.stored
}

func (a *Attempt) write(change func(*storage.Tx, *storage.Run)) error {
	ctx, cancel := context.WithTimeout(context.Background(), attemptWrite)
	defer cancel()
	return a.terms.DB.Write(ctx, func(tx *storage.Tx) error {
		run, err := tx.Run(storage.Scope{}, a.runID)
		if err == nil {
			change(tx, run)
		}
		return err
	})
}

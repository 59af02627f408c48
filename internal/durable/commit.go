package durable

import (
	"context"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Batch is what a holder has to commit.
type Batch[E Entry[E]] struct {
	// Facts record what has happened, such as a tool's result. They are written first.
	Facts []E
	// Intentions record what the holder has decided from the journal as it knows it, such as to start a tool.
	Intentions []E
	// Release, if it is set, ends the lease with this batch, and is the status to leave the run in.
	Release string
	// Delay, if it is above zero, is how long it is until a run that is released as queued or waiting is due. Workers
	// leave it alone until then. A waiting run with no Delay is never due.
	Delay time.Duration
	// Summary is stored in the run's row, if the batch is Committed.
	Summary jsonx.Value
	// Also, if it is set, makes the caller's own changes in the same transaction.
	// Like the intentions and the release, it takes effect only if the batch is Committed.
	Also func(Journal[E])
}

// Entries returns the batch's entries in the order in which they are written.
func (b *Batch[E]) Entries() []E { return slices.Concat(b.Facts, b.Intentions) }

// Len returns the number of its entries.
func (b *Batch[E]) Len() int { return len(b.Facts) + len(b.Intentions) }

// Outcome says what became of a batch.
type Outcome int

const (
	// Committed means that all of the batch is durable. The holder may now act on its intentions.
	Committed Outcome = iota
	// Overtaken means that others had appended. Only the facts were written, and the holder must plan again.
	Overtaken
	// Fenced means that the run is no longer this holder's. It must start nothing more. The batch
	// may not have been written, so its facts are for Lease.Write.
	Fenced
)

// Result is what a commit found.
type Result[E Entry[E]] struct {
	Outcome Outcome
	// Row is the run as the commit left it, but that its LeaseUntil may be from before the last renewal.
	Row storage.Run
	// Journal holds every entry, if the batch was Overtaken. New counts those
	// that were added since the holder's last commit: first the others', and then its own facts.
	Journal []E
	New     int
}

// Commit makes a batch durable, if the lease still holds and the journal is as the holder last saw it. An empty
// batch checks just that. After an error, the batch may or may not have been written.
func (l *Lease[E]) Commit(ctx context.Context, batch Batch[E]) (Result[E], error) {
	decidesSomething := len(batch.Intentions) > 0 || (batch.Release != "" && batch.Release != storage.RunQueued)
	if l.tooNew != nil && decidesSomething {
		return Result[E]{}, l.tooNew
	}

	extended := l.extend(&batch)
	if extended {
		l.seen += batch.Len()
		return Result[E]{Outcome: Committed, Row: l.row}, nil
	}

	var result Result[E]
	err := l.Write(ctx, func(j Journal[E]) (err error) {
		result, err = l.commit(j, &batch)
		result.Row = *j.Row
		return err
	})
	if err != nil {
		return Result[E]{}, err
	}

	switch result.Outcome {
	case Committed:
		l.seen += batch.Len()
	case Fenced:
		l.heldUntil.Store(nil)
	case Overtaken:
		result.New = len(result.Journal) - l.seen
		l.seen = len(result.Journal)
		l.tooNew = CheckKnown(result.Journal)
	}
	return result, nil
}

// extend is the fast path, for a batch that only adds entries. It reports whether the batch is durable. If not, it
// leaves everything to the general path: that tells why, and finds the batch if only the answer was lost.
func (l *Lease[E]) extend(batch *Batch[E]) bool {
	onlyAdds := batch.Len() > 0 && batch.Release == "" && batch.Also == nil
	if !onlyAdds || !l.terms.DB.IsServer() {
		return false
	}

	entries := batch.Entries()
	for _, entry := range entries {
		calls, err := entry.ProviderCalls()
		if err != nil || len(calls) > 0 {
			return false
		}
	}
	encoded, err := encode(entries)
	if err != nil {
		return false
	}

	l.row.Length = l.seen
	extension := storage.Extension{Run: &l.row, Entries: encoded, Summary: batch.Summary, Topic: Topic(l.runID)}
	return l.terms.DB.TryExtend(extension)
}

// commit is one attempt, with the run locked. It finds the journal in one of four states.
func (l *Lease[E]) commit(j Journal[E], batch *Batch[E]) (Result[E], error) {
	sameEpoch := j.Row.Epoch == l.epoch
	holds := sameEpoch && j.Row.Holder != ""
	switch {
	case l.isAlreadyWritten(j, batch):
		// An earlier attempt went through, and only its answer was lost. If
		// that attempt released the run, having no holder is no sign of being fenced.
		if holds || (sameEpoch && batch.Release != "") {
			return Result[E]{Outcome: Committed}, nil
		}
		return Result[E]{Outcome: Fenced}, nil
	case !holds:
		return Result[E]{Outcome: Fenced}, nil
	case j.Row.Length == l.seen:
		return Result[E]{Outcome: Committed}, writeWhole(j, batch)
	}
	journal, err := l.mergeFacts(j, batch.Facts)
	return Result[E]{Outcome: Overtaken, Journal: journal}, err
}

// isAlreadyWritten reports whether the batch's last entry stands where it would if the batch had been written whole.
func (l *Lease[E]) isAlreadyWritten(j Journal[E], batch *Batch[E]) bool {
	if batch.Len() == 0 {
		return false
	}
	last := batch.Entries()[batch.Len()-1]
	return j.hasAt(l.seen+batch.Len(), last.EntryID())
}

func writeWhole[E Entry[E]](j Journal[E], batch *Batch[E]) error {
	if err := j.Append(batch.Entries()...); err != nil {
		return err
	}
	if batch.Also != nil {
		batch.Also(j)
	}
	switch {
	case batch.Release == "":
	case batch.Delay > 0:
		j.releaseFor(batch.Release, batch.Delay)
	default:
		j.Release(batch.Release)
	}
	j.Row.Summary = batch.Summary
	j.Save()
	return nil
}

// mergeFacts appends the facts behind what others have written, less those that it supersedes.
// It returns the whole journal, since entries may now stand in another order than the holder applied them.
func (l *Lease[E]) mergeFacts(j Journal[E], facts []E) ([]E, error) {
	others, err := j.Read(l.seen, j.Row.Length)
	if err != nil {
		return nil, err
	}
	for _, fact := range facts {
		if slices.ContainsFunc(others, func(other E) bool { return other.Supersedes(fact) }) {
			continue
		}
		if err := j.Append(fact); err != nil {
			return nil, err
		}
	}
	j.Save()
	return j.All()
}

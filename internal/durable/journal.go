package durable

import (
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Entry is what this package needs to know of a journal's entry. E is the entry's own type, which is stored as JSON.
type Entry[E any] interface {
	// EntryID is unique in the journal, and stands under "id" in its JSON. It makes appending twice harmless.
	EntryID() string
	// ProviderCalls returns the calls that the entry accounts for. They are stored in the same transaction, and so once.
	ProviderCalls() ([]storage.Call, error)
	// Supersedes reports whether this entry, which someone else wrote first, makes the holder's fact redundant.
	Supersedes(fact E) bool
	// Unknown names what this program does not understand of the entry, or returns "".
	Unknown() string
}

// Decoder reads a stored entry. It must not fail for one that is merely unknown.
type Decoder[E any] func(body jsonx.Value) (E, error)

// Journal is a run as one transaction sees it. It is valid only within that transaction.
// Changes to the row, its own or the caller's, are stored by Save.
type Journal[E Entry[E]] struct {
	Tx  *storage.Tx
	Row *storage.Run

	decode Decoder[E]
}

// Open returns the journal of a run that the scope sees, or storage.ErrNotFound.
// In a transaction that writes, the run is locked, so nobody else appends until it ends.
func Open[E Entry[E]](tx *storage.Tx, scope storage.Scope, id string, decode Decoder[E]) (Journal[E], error) {
	row, err := tx.Run(scope, id)
	return Of(tx, row, decode), err
}

// Of returns the journal of a run whose row the caller has.
func Of[E Entry[E]](tx *storage.Tx, row *storage.Run, decode Decoder[E]) Journal[E] {
	return Journal[E]{Tx: tx, Row: row, decode: decode}
}

// Topic is notified whenever a run's journal grows. It is for those who follow the run.
func Topic(runID string) string { return "run:" + runID }

// holderTopic is notified when someone other than the holder has appended.
func holderTopic(runID string) string { return "control:" + runID }

// All returns every entry, in order.
func (j Journal[E]) All() ([]E, error) { return j.Read(0, j.Row.Length) }

// Read returns at most limit entries, after skipping the first few.
func (j Journal[E]) Read(after, limit int) ([]E, error) {
	if after >= j.Row.Length {
		return nil, nil
	}
	bodies := j.Tx.Entries(j.Row, after, limit)
	entries := make([]E, len(bodies))
	for i, body := range bodies {
		entry, err := j.decode(body)
		if err != nil {
			message := "the run's journal is damaged: " + jsonx.Explain(err).Problem
			return nil, &agx.Error{Kind: agx.KindStore, Message: message, Err: err}
		}
		entries[i] = entry
	}
	return entries, nil
}

// hasAt reports whether the entry at a position, counted from 1, has an id.
func (j Journal[E]) hasAt(position int, id string) bool {
	if position < 1 || position > j.Row.Length {
		return false
	}
	bodies := j.Tx.Entries(j.Row, position-1, 1)
	return len(bodies) == 1 && bodies[0].Get("id").Is(id)
}

// CheckKnown returns an error that wraps storage.ErrTooNew if this program does not understand one of the entries.
func CheckKnown[E Entry[E]](entries []E) error {
	for _, entry := range entries {
		if what := entry.Unknown(); what != "" {
			message := "the run's journal has " + what + ", so it needs a newer version of AGX"
			return &agx.Error{Kind: agx.KindStore, Message: message, Err: storage.ErrTooNew}
		}
	}
	return nil
}

// Append adds the entries that are not there yet, each with its calls. The caller then saves the row.
func (j Journal[E]) Append(entries ...E) error {
	encoded, err := encode(entries)
	if err != nil {
		return err
	}
	inserted := j.Tx.AppendEntries(j.Row, encoded)
	for i, entry := range entries {
		if !inserted[i] {
			continue
		}
		calls, err := entry.ProviderCalls()
		if err != nil {
			return err
		}
		for _, call := range calls {
			j.Tx.InsertCall(&storage.Conversation{Seq: j.Row.Conversation, Owner: j.Row.Owner}, call)
		}
	}
	return nil
}

func encode[E Entry[E]](entries []E) ([]storage.NewEntry, error) {
	encoded := make([]storage.NewEntry, len(entries))
	for i, entry := range entries {
		body, err := jsonx.Marshal(entry)
		if err != nil {
			return nil, fmt.Errorf("encoding an entry: %w", err)
		}
		encoded[i] = storage.NewEntry{ID: entry.EntryID(), Body: body}
	}
	return encoded, nil
}

// AppendExternal adds entries for someone who has no lease, and saves the row. If the run was waiting or
// delayed, this may be what lets it go on, so it is queued. If it has a holder, that is told.
func (j Journal[E]) AppendExternal(entries ...E) error {
	if err := j.Append(entries...); err != nil {
		return err
	}
	isDelayed := j.Row.Status == storage.RunQueued && j.Row.Due != 0
	if isDelayed || j.Row.Status == storage.RunWaiting {
		j.Release(storage.RunQueued)
	}
	j.Save()
	j.Tx.Notify(holderTopic(j.Row.ID))
	return nil
}

// Release leaves the run with a status and no holder. A managed run that is queued
// is offered to the workers in the same transaction, so no crash can come between the two.
func (j Journal[E]) Release(status string) {
	j.letGo(status)
	if status == storage.RunQueued && j.Row.Managed {
		j.Tx.Enqueue(j.Row, 0)
	}
}

// Postpone releases a managed run as queued, and has the workers leave it alone for a while.
func (j Journal[E]) Postpone(wait time.Duration) { j.releaseFor(storage.RunQueued, wait) }

// releaseFor leaves the run with a status and no holder, to be due after a wait. If it is managed, it is offered to the
// workers at that time.
func (j Journal[E]) releaseFor(status string, wait time.Duration) {
	j.letGo(status)
	j.Row.Due = j.Tx.Clock() + wait.Microseconds()
	if j.Row.Managed {
		j.Tx.Enqueue(j.Row, wait)
	}
}

func (j Journal[E]) letGo(status string) {
	j.Row.Status = status
	j.Row.Holder = ""
	j.Row.LeaseUntil = 0
	j.Row.Due = 0
}

// Revoke is Release for someone other than the holder. It also ends the epoch, which fences the holder for good.
func (j Journal[E]) Revoke(status string) {
	j.Release(status)
	j.Row.Epoch++
}

// Save stores the row, and tells the run's followers once the transaction commits.
func (j Journal[E]) Save() {
	j.Tx.SaveRun(j.Row)
	j.Tx.NotifySoon(Topic(j.Row.ID))
}

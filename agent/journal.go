package agent

import (
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// journal is a run as one transaction sees it.
type journal struct {
	tx  *storage.Tx
	row *storage.Run
}

func openJournal(tx *storage.Tx, scope storage.Scope, id string) (journal, error) {
	row, err := tx.Run(scope, id)
	return journal{tx, row}, err
}

// Readers of a run's events subscribe to topic, and its holder to controlTopic.
func topic(run string) string        { return "run:" + run }
func controlTopic(run string) string { return "control:" + run }

func stamp(e *entry) *entry {
	e.ID, e.At = ids.Ordered(), storage.Time(storage.Now())
	return e
}

func (j journal) entries(after int) ([]*entry, error) {
	return decodeEntries(j.tx.Entries(j.row, after, j.row.Length))
}

func (j journal) state() (*state, error) {
	entries, err := j.entries(0)
	return fold(entries), err
}

// describe reports a run whose lease has lapsed as interrupted.
func (j journal) describe(s *state) *Run {
	run := s.describe(j.row, j.tx.ConversationID(j.row.Conversation))
	if run.Status == StatusRunning && !j.row.Held(j.tx.Clock()) {
		run.Status = StatusInterrupted
	}
	return run
}

// append adds the entries that are not there yet, with their calls. The caller then saves the row.
func (j journal) append(entries ...*entry) error {
	for _, e := range entries {
		body, err := jsonx.Marshal(e)
		if err != nil {
			return fmt.Errorf("encoding the entry %s: %w", e.Type, err)
		}
		if !j.tx.InsertEntry(j.row, j.row.Length+1, e.ID, body) {
			continue
		}
		j.row.Length++
		if err := j.record(e.calls); err != nil {
			return err
		}
	}
	return nil
}

func (j journal) record(calls []store.Call) error {
	for _, call := range calls {
		body, err := call.MarshalJSON()
		if err != nil {
			return err
		}
		row := storage.Call{StartedAt: call.StartedAt, Model: call.Model, Totals: storage.Totals(call.Totals()), Body: body}
		j.tx.InsertCall(&storage.Conversation{Seq: j.row.Conversation, Owner: j.row.Owner}, row)
	}
	return nil
}

// flush adds the messages of the agent that answers the user to the conversation, when the run ends.
func (j journal) flush(messages []agx.Message, status Status) {
	c := j.tx.ConversationAt(j.row.Conversation)
	if c == nil {
		return
	}
	switch c.Updated, c.Status = storage.Now(), string(agx.StatusIncomplete); status {
	case StatusCompleted:
		c.Status = string(agx.StatusCompleted)
	case StatusFailed:
		c.Status = string(agx.StatusFailed)
	}
	c.Model = j.tx.LastModel(c)
	j.tx.SaveConversation(c, storage.Encode(messages))
}

// successor returns the id of a later run in the same conversation, if there is one.
func (j journal) successor() (id string) {
	j.tx.ConversationAt(j.row.Conversation) // its lock keeps one from starting meanwhile
	if later := j.tx.LaterRun(j.row); later != nil {
		return later.ID
	}
	return ""
}

// hold gives the run to a process, and fences out the one that had it.
func (j journal) hold(holder string, lease time.Duration) {
	j.row.Status, j.row.Holder, j.row.LeaseUntil = string(StatusRunning), holder, j.tx.Clock()+lease.Microseconds()
	j.row.Epoch++
}

// release leaves the run with no holder. A queued run is offered to the workers in the same transaction.
func (j journal) release(status Status) {
	j.row.Status, j.row.Holder, j.row.LeaseUntil = string(status), "", 0
	if status == StatusQueued && j.row.Managed {
		j.tx.Enqueue(j.row)
	}
}

func (j journal) save() {
	j.tx.SaveRun(j.row)
	j.tx.Notify(topic(j.row.ID))
}

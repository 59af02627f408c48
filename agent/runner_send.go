package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/storage"
)

// Message is what a user says to a run. It needs Text or Files.
type Message struct {
	// Text is the user's words.
	Text string `json:"text"`
	// Files are attached to them.
	Files []agx.File `json:"files,omitempty"`
	// Interrupt cuts the model calls that are under way, and keeps the text that they have streamed. Agents that work
	// for the one that has the user are halted. A tool that is running still finishes.
	Interrupt bool `json:"interrupt,omitzero"`
	// Call is the Waiting.Call of the question that Text answers. Without it, a message of text alone that does not
	// interrupt answers the only question that waits, and is refused if there are several.
	Call string `json:"call,omitzero"`
	// Values, if there are any, are all those of the next run that Send starts, for this message or a later one.
	// A run's own never change.
	Values map[string]string `json:"values,omitempty"`
	// NoReplyCache is Input.NoReplyCache, for the run that this message starts. One that is open goes on as it was.
	NoReplyCache bool `json:"no_reply_cache,omitzero"`
	// Managed hands the next run to the workers, even if the one before was not theirs.
	Managed bool `json:"-"`
	// IdempotencyKey, of up to 256 bytes, makes a second message to the conversation with the same key change nothing,
	// and return the run that got the first. If that is another message than the first, it fails with store.ErrConflict.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Send gives a user's message to the conversation of a run, and returns the run that has it, as that leaves it. The
// message is durable by then, and is read exactly once. Send asks no model, and needs no team and no lease.
//
// A run that has not ended reads the message at its next step, and does not complete before it has. If a call waits,
// the agent answers even so, and the call goes on waiting. If the run has ended, the message goes to the conversation's
// newest one, and if that has ended too it starts the next, with the same team, values, metadata and limits.
//
// But a run that stopped or failed while a call waited is queued again, so that the call is not given up. If it stopped
// at a limit, Send fails with store.ErrConflict.
//
// A managed run then goes on by itself, and so does one that a process is working on. For any other, whose status is
// queued or interrupted, call Resume. With a hundred messages unread, Send fails with store.ErrConflict.
func (r *Runner) Send(ctx context.Context, id string, m Message) (*Run, error) {
	sent, err := m.entry(ctx)
	if err != nil {
		return nil, err
	}
	for {
		run, err := r.sendTo(ctx, id, &m, sent)
		later, hasMovedOn := errors.AsType[movedOnError](err)
		if !hasMovedOn {
			return run, err
		}
		id = later.run
	}
}

// movedOnError names a conversation's newest run, or a run's fork. That is locked in a transaction of its own, since
// everyone else locks a run before its conversation.
type movedOnError struct{ run string }

func (e movedOnError) Error() string { return "the conversation has gone on with run " + e.run }

// entry checks the message. The entry's id follows from the idempotency key, so that an index finds a repeat.
func (m *Message) entry(ctx context.Context) (*entry, error) {
	if err := checkIdempotencyKey(m.IdempotencyKey); err != nil {
		return nil, err
	}
	if m.Call != "" && (m.Interrupt || len(m.Files) > 0) {
		return nil, errs.Invalid("call", "the answer to a question is text alone, and does not interrupt")
	}
	message, err := userMessage(asStored(m.Text), m.Files, "text")
	if err != nil {
		return nil, err
	}
	sent := stamped(&entry{Type: entryMessageSent, Message: message, Interrupt: m.Interrupt})
	sent.Trace = runtrace.CallerFrom(ctx)
	if access.HasCaller(ctx) {
		sent.Key = cmp.Or(access.KeyID(ctx), noKey)
	}
	if m.IdempotencyKey != "" {
		sent.ID = ids.Derived([]byte("message " + m.IdempotencyKey))
	}
	return sent, nil
}

func (r *Runner) sendTo(ctx context.Context, id string, m *Message, sent *entry) (run *Run, err error) {
	err = r.db().Write(ctx, func(tx *storage.Tx) error {
		j, entries, err := r.load(tx, id)
		if err != nil {
			return err
		}
		c := tx.ConversationAt(j.Row.Conversation) // its lock keeps a run from starting meanwhile
		if last := tx.LastRun(c); last != nil && last.ID != j.Row.ID {
			return movedOnError{last.ID}
		}
		if err := access.CheckTeam(ctx, j.Row.Team); err != nil {
			return err
		}
		if m.IdempotencyKey != "" {
			if first := tx.RunWithEntry(j.Row, sent.ID); first != nil {
				run, err = journalOf(tx, first).describeIfSame(m, sent)
				return err
			}
		}

		if err := durable.CheckKnown(entries); err != nil {
			return err
		}
		s := fold(entries)
		if s.lead().isWorkflow() && m.Call == "" {
			return storage.Conflictf("the run is a workflow's, which takes signals and decisions but no messages")
		}
		isOver := !j.Row.IsOpen() && !j.hasCallsToKeep(s)
		if isOver && m.Call == "" {
			run, err = r.startNext(ctx, j, s, c, m, sent)
			return err
		}
		if !isOver && !j.Row.IsOpen() {
			if err := j.reopenFor(s, m.Managed && r.teams[j.Row.Team] != nil); err != nil {
				return err
			}
		}
		if err := j.deliver(s, m, sent); err != nil {
			return err
		}
		j.saveForLists(s)
		run = j.describe(s)
		return nil
	})
	return run, err
}

// describeIfSame returns the run that has an entry with the message's id, unless that holds another message.
func (j journal) describeIfSame(m *Message, sent *entry) (*Run, error) {
	entries, err := j.All()
	if err != nil {
		return nil, err
	}
	isSame := func(e *entry) bool {
		sameAnswer := e.Type == entryDecided && e.Text == sent.Message.Text()
		sameCall := m.Call == "" || m.Call == e.Call
		return e.ID == sent.ID && sameCall && (sameAnswer || sameMessage(e.Message, sent.Message))
	}
	if !slices.ContainsFunc(entries, isSame) {
		return nil, storage.Conflictf("the idempotency key was used for another message, to run %s", j.Row.ID)
	}
	return j.describe(fold(entries)), nil
}

// deliver appends a message to the run's inbox, or as the answer to a question.
func (j journal) deliver(s *state, m *Message, sent *entry) error {
	question, err := m.questionIn(s)
	if err != nil {
		return err
	}
	if question == "" && len(s.unread()) >= maxUnread {
		return storage.Conflictf("the run has %d messages that it has yet to read", maxUnread)
	}

	e := new(*sent) // the transaction may run more than once
	if question != "" {
		answer := Decision{Call: question, Action: Answer, Text: m.Text}
		e, err = answer.entryIn(j, s)
		if err != nil {
			return err
		}
		e.ID = sent.ID
		e.Trace = sent.Trace
		e.Key = sent.Key
	}
	if !maps.Equal(m.Values, s.nextValues) {
		e.Values = maps.Clone(m.Values)
	}
	if question == "" {
		j.Tx.IndexSent(j.Row, e.Message)
	}
	s.apply(e)
	return j.AppendExternal(e)
}

// questionIn returns the id of the call whose question the message answers, or "" if it is for the agent.
func (m *Message) questionIn(s *state) (string, error) {
	if m.Call != "" || m.Interrupt || len(m.Files) > 0 {
		return m.Call, nil
	}
	var asking []string
	for _, c := range s.waitingCalls() {
		if c.waiting.WaitsFor == WaitAnswer {
			asking = append(asking, c.id)
		}
	}
	switch len(asking) {
	case 0:
		return "", nil
	case 1:
		return asking[0], nil
	}
	return "", errs.Invalid("call", "several questions wait, so name one: %s", strings.Join(asking, ", "))
}

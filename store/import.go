package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// ImportResult counts the conversations of an import.
type ImportResult struct {
	Added int `json:"added"`
	// Extended were already stored, and gained later messages or calls.
	Extended int `json:"extended"`
	// Present were already stored whole.
	Present int `json:"present"`
	Refused int `json:"refused"`
}

// Import reads what Export wrote, or responses in AGX's format, each of which
// becomes a conversation. Each is stored whole or not at all, and importing it
// again adds nothing. Bad lines are skipped, and the error names them by number.
func (s *Store) Import(ctx context.Context, r io.Reader) (ImportResult, error) {
	const batchLines, batchBytes, namedFaults = 200, 4 << 20, 20
	var result ImportResult
	var faults []error
	var batch []*incoming
	refuse := func(line int, err error) {
		if result.Refused++; len(faults) < namedFaults {
			faults = append(faults, fmt.Errorf("line %d: %w", line, err))
		}
	}
	flush := func() error {
		err := s.db().Write(ctx, func(tx *storage.Tx) error {
			for _, in := range batch {
				in.outcome, in.err = in.save(tx, s.scope())
			}
			return nil
		})
		for _, in := range batch {
			if err == nil && in.err != nil {
				refuse(in.line, in.err)
			} else if err == nil {
				*[...]*int{&result.Added, &result.Extended, &result.Present}[in.outcome]++
			}
		}
		batch = batch[:0]
		return err
	}
	size := 0
	err := eachValue(r, func(line int, text jsonx.Value) error {
		in, err := readIncoming(text, s.scope())
		if err != nil {
			refuse(line, err)
			return nil
		}
		in.line, batch = line, append(batch, in)
		if size += len(text); len(batch) < batchLines && size < batchBytes {
			return nil
		}
		size = 0
		return flush()
	})
	if len(batch) > 0 {
		err = errors.Join(err, flush())
	}
	if err == nil && faults != nil {
		err = invalid("%d not imported:\n%v", result.Refused, errors.Join(faults...))
	}
	return result, err
}

type outcome int

const (
	added outcome = iota
	extended
	present
)

// save finds every fault before its first write, so that it can share a transaction.
func (in *incoming) save(tx *storage.Tx, scope storage.Scope) (outcome, error) {
	stored, err := tx.Conversation(storage.Scope{}, in.conversation.ID)
	if err == nil && (!scope.Sees(stored.Owner) || stored.Owner != in.conversation.Owner) {
		return 0, fmt.Errorf("another owner has a conversation %q", stored.ID)
	}
	if err == nil {
		return in.extend(tx, stored)
	}
	for _, run := range in.runs {
		if _, err := tx.Run(storage.Scope{}, run.ID); err == nil {
			return 0, fmt.Errorf("another conversation has a run %q", run.ID)
		}
	}
	c, shared := new(in.conversation), 0
	details := jsonx.Value(c.Details)
	if source, err := tx.Conversation(storage.Scope{Owner: c.Owner, Restricted: true}, details.Get("forked_from").Text()); err == nil {
		shared = commonPrefix(tx.Messages(source, 0, details.Get("forked_at").Count()), in.bodies)
		tx.Inherit(c, source, in.messages[:shared])
	}
	tx.SaveConversation(c, in.messages[shared:])
	for _, call := range in.callRows {
		tx.InsertCall(c, call)
	}
	for _, run := range in.runs {
		run.Conversation, run.Owner = c.Seq, c.Owner
		tx.InsertRun(&run.Run)
		for i, entry := range run.journal {
			tx.InsertEntry(&run.Run, i+1, entry.Get("id").Text(), entry)
		}
	}
	return added, nil
}

func commonPrefix(a, b []jsonx.Value) int {
	n := 0
	for n < min(len(a), len(b)) && (bytes.Equal(a[n], b[n]) || bytes.Equal(jsonx.Compact(a[n]), jsonx.Compact(b[n]))) {
		n++
	}
	return n
}

// extend adds what a later export has beyond the stored conversation.
func (in *incoming) extend(tx *storage.Tx, c *storage.Conversation) (outcome, error) {
	messages, calls := tx.Messages(c, 0, c.Length), tx.Calls(c)
	knownMessages, knownCalls := commonPrefix(messages, in.bodies), commonPrefix(calls, in.calls)
	knownRuns := true
	for _, run := range in.runs {
		stored, err := tx.Run(storage.Scope{}, run.ID)
		knownRuns = knownRuns && err == nil && commonPrefix(tx.Entries(stored, 0, stored.Length), run.journal) == len(run.journal)
	}
	switch {
	case knownRuns && knownMessages == len(in.bodies) && knownCalls == len(in.calls):
		return present, nil
	case !knownRuns || knownMessages < len(messages) || knownCalls < len(calls):
		return 0, fmt.Errorf("conversation %q is already stored with other content; delete it first, or change the id", c.ID)
	}
	c.Title = cmp.Or(in.conversation.Title, c.Title)
	c.Updated, c.Model, c.Status, c.Details = in.conversation.Updated, in.conversation.Model, in.conversation.Status, in.conversation.Details
	tx.SaveConversation(c, in.messages[knownMessages:])
	for _, call := range in.callRows[knownCalls:] {
		tx.InsertCall(c, call)
	}
	return extended, nil
}

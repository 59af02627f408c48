package store

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// outcome is what became of a conversation in an import. [ImportResult] explains each.
type outcome int

const (
	refused outcome = iota
	added
	extended
	present
)

// anyOwner finds an id wherever it is taken, since ids are unique across owners.
var anyOwner = storage.Scope{}

// save writes what is new of the conversation. If it is refused, the error says why, and nothing has been written. A
// transaction may run more than once, so save does not change the incoming conversation.
func (in *incoming) save(tx *storage.Tx, scope storage.Scope) (outcome, error) {
	stored, err := tx.Conversation(anyOwner, in.conversation.ID)
	if err != nil { // there is none
		return in.add(tx)
	}
	if !scope.Sees(stored.Owner) || stored.Owner != in.conversation.Owner {
		return refused, fmt.Errorf("another owner has a conversation %q", stored.ID)
	}
	return in.extend(tx, stored)
}

// add stores a conversation whose id is new.
func (in *incoming) add(tx *storage.Tx) (outcome, error) {
	for _, run := range in.runs {
		if _, err := tx.Run(anyOwner, run.row.ID); err == nil {
			return refused, fmt.Errorf("another conversation has a run %q", run.row.ID)
		}
	}

	c := new(in.conversation)
	inherited := in.rejoinSource(tx, c)
	tx.SaveConversation(c, in.messages[inherited:])
	for _, call := range in.calls {
		tx.InsertCall(c, call)
	}
	for _, run := range in.runs {
		run.insert(tx, c)
	}
	return added, nil
}

// rejoinSource has a fork share messages with its source again, if its owner has that in this store, and returns how
// many. An export holds each fork whole, so otherwise they would be stored twice. The line may say anything, so only
// messages that really are the same are shared.
func (in *incoming) rejoinSource(tx *storage.Tx, fork *storage.Conversation) (inherited int) {
	details := jsonx.Value(fork.Details)
	source, err := tx.Conversation(storage.OwnedBy(fork.Owner), details.Get("forked_from").Text())
	if err != nil {
		return 0
	}

	claimed := tx.Messages(source, 0, details.Get("forked_at").Count())
	inherited = commonPrefix(claimed, in.messageBodies)
	tx.Inherit(fork, source, in.messages[:inherited])
	return inherited
}

func (run incomingRun) insert(tx *storage.Tx, c *storage.Conversation) {
	row := run.row
	row.Conversation = c.Seq
	row.Owner = c.Owner
	tx.InsertRun(&row)
	for i, entry := range run.journal {
		tx.InsertEntry(&row, i+1, entry.Get("id").Text(), entry)
	}
}

// extend compares the conversation with the stored one of the same id. Messages and calls are only ever appended, so
// of two exports of one conversation, the earlier is a prefix of the later. An earlier one changes nothing, a later
// one adds its rest, and anything else is refused.
//
// A run is never added or extended, since the stored one may be in progress.
func (in *incoming) extend(tx *storage.Tx, c *storage.Conversation) (outcome, error) {
	storedMessages := tx.Messages(c, 0, c.Length)
	storedCalls := tx.Calls(c)
	knownMessages := commonPrefix(storedMessages, in.messageBodies)
	knownCalls := commonPrefix(storedCalls, in.callBodies)
	runsAreKnown := in.runsAreStored(tx)

	isEarlier := knownMessages == len(in.messages) && knownCalls == len(in.calls)
	isLater := knownMessages == len(storedMessages) && knownCalls == len(storedCalls)
	if runsAreKnown && isEarlier {
		return present, nil
	}
	if !runsAreKnown || !isLater {
		const format = "conversation %q is already stored with other content; delete it first, or change the id"
		return refused, fmt.Errorf(format, c.ID)
	}

	c.Title = cmp.Or(in.conversation.Title, c.Title)
	c.Updated = in.conversation.Updated
	c.Model = in.conversation.Model
	c.Status = in.conversation.Status
	c.Details = in.conversation.Details
	tx.SaveConversation(c, in.messages[knownMessages:])
	for _, call := range in.calls[knownCalls:] {
		tx.InsertCall(c, call)
	}
	return extended, nil
}

// runsAreStored reports whether the store has every entry of every incoming run.
func (in *incoming) runsAreStored(tx *storage.Tx) bool {
	for _, run := range in.runs {
		stored, err := tx.Run(anyOwner, run.row.ID)
		if err != nil {
			return false
		}
		journal := tx.Entries(stored, 0, stored.Length)
		if commonPrefix(journal, run.journal) < len(run.journal) {
			return false
		}
	}
	return true
}

// commonPrefix returns how many of their first values two lists share.
func commonPrefix(a, b []jsonx.Value) int {
	shorter := min(len(a), len(b))
	for i := range shorter {
		if !sameJSON(a[i], b[i]) {
			return i
		}
	}
	return shorter
}

// sameJSON compares bytes, but for white space.
func sameJSON(a, b jsonx.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(jsonx.Compact(a), jsonx.Compact(b))
}

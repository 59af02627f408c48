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
	// uncounted is that of a batch's line or call, since its conversation has been counted.
	uncounted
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
			return refused, run.takenError()
		}
	}

	c := new(in.conversation)
	inherited := in.rejoinSource(tx, c)
	tx.SaveConversation(c, in.messages[inherited:])
	tx.ImportCalls(c, in.calls)
	for _, run := range in.runs {
		run.save(tx, c, nil)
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

	claimed := min(details.Get("forked_at").Count(), len(in.messages))
	inherited = commonPrefix(tx, tx.PackedMessages(source, claimed), in.messageBodies)
	tx.Inherit(fork, source, in.messages[:inherited])
	return inherited
}

// extend compares the conversation with the stored one of the same id. Messages, calls, runs and entries are only ever
// appended, so of two exports of one conversation, the earlier is a prefix of the later. An earlier one changes
// nothing, a later one adds its rest, and anything else is refused.
func (in *incoming) extend(tx *storage.Tx, c *storage.Conversation) (outcome, error) {
	runs, err := in.changedRuns(tx, c)
	if err != nil {
		return refused, err
	}
	knownMessages := commonPrefix(tx, tx.PackedMessages(c, len(in.messages)), in.messageBodies)
	knownCalls := in.knownCalls(tx, c)
	if len(runs) == 0 && knownMessages == len(in.messages) && knownCalls == len(in.calls) {
		return present, nil
	}

	if err := tx.CheckNoLiveRun(c); err != nil {
		return refused, fmt.Errorf("conversation %q is in use here: %w", c.ID, err)
	}
	isLater := knownMessages == c.Length && knownCalls == tx.CountCalls(c)
	if !isLater {
		const format = "conversation %q is already stored with other content; delete it first, or change the id"
		return refused, fmt.Errorf(format, c.ID)
	}

	c.Title = cmp.Or(in.conversation.Title, c.Title)
	c.Updated = in.conversation.Updated
	c.Model = in.conversation.Model
	c.Status = in.conversation.Status
	c.Details = in.conversation.Details
	tx.SaveConversation(c, in.messages[knownMessages:])
	tx.ImportCalls(c, in.calls[knownCalls:])
	for _, run := range runs {
		run.incoming.save(tx, c, run.stored)
	}
	return extended, nil
}

// knownCalls returns how many of its first calls the stored conversation begins with.
func (in *incoming) knownCalls(tx *storage.Tx, c *storage.Conversation) int {
	if len(in.calls) == 0 {
		return 0
	}
	return commonPrefix(tx, tx.PackedCalls(c), in.callBodies)
}

// commonPrefix returns how many of their first values two lists share. The stored ones may be packed, and are unpacked
// one at a time.
func commonPrefix[Body ~[]byte](tx *storage.Tx, stored []Body, incoming []jsonx.Value) int {
	shorter := min(len(stored), len(incoming))
	for i := range shorter {
		if !sameJSON(tx.Unpack(storage.Packed(stored[i])), incoming[i]) {
			return i
		}
	}
	return shorter
}

// sameJSON compares bytes, but for white space.
func sameJSON(a, b jsonx.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(jsonx.Compact(a), jsonx.Compact(b))
}

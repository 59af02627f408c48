package storage

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// SaveFork stores the conversation that [Tx.ForkStored] returns, and fails as that does.
func (tx *Tx) SaveFork(id string, source *Conversation, length int) error {
	fork, err := tx.ForkStored(id, source, length)
	if err != nil {
		return err
	}
	tx.SaveConversation(fork, nil)
	return nil
}

// ForkStored returns a conversation that is not yet saved, and begins with the first length messages of a source.
// Unlike [Tx.Fork] it needs none of them in memory, and reads only those that give its title and the hash of its
// history, one at a time.
//
// A length below 0 or above the source's gives an error of kind invalid_input.
func (tx *Tx) ForkStored(id string, source *Conversation, length int) (*Conversation, error) {
	if length < 0 || length > source.Length {
		const format = "conversation %q has %d messages, so it cannot fork at %d"
		return nil, errs.Invalid("", format, source.ID, source.Length, length)
	}
	fork := tx.Fork(id, source, nil)
	fork.SetDetail("forked_at", new(jsonx.Writer).Int(length).Buf)
	if length == 0 {
		return fork, nil
	}
	if err := tx.inheritStored(fork, source, length); err != nil {
		return nil, err
	}
	return fork, nil
}

// InheritUnencoded is [Tx.Inherit] for a prefix that has no JSON yet, and makes none. It fails if a stored message is
// damaged.
func (tx *Tx) InheritUnencoded(fork, source *Conversation, prefix []agx.Message) error {
	for i := 0; i < len(prefix) && fork.Title == ""; i++ {
		fork.TitleFrom([]Message{{Message: &prefix[i]}})
	}
	tx.adopt(fork, source, len(prefix))
	return tx.inheritHead(fork, source, len(prefix))
}

// inheritStored is [Tx.Inherit] for messages that have not been loaded.
func (tx *Tx) inheritStored(fork, source *Conversation, length int) error {
	tx.adopt(fork, source, length)
	for position := 0; position < length && fork.Title == ""; position++ {
		messages, err := Decode(tx.messagesBetween(source, position, position+1).outlines())
		if err != nil {
			return err
		}
		fork.TitleFrom(Encode(messages))
	}
	return tx.inheritHead(fork, source, length)
}

// inheritHead begins at the last hash that is stored, and adds the messages after it.
func (tx *Tx) inheritHead(fork, source *Conversation, length int) error {
	if length == source.Length {
		fork.head = source.head
		return nil
	}

	// Fast path: most forks begin after a reply, which is a row of their parent's.
	const findReplysHash = `SELECT chain FROM agx_messages
		WHERE conversation = $1 AND position = $2 AND chain IS NOT NULL`
	endsWithReply := tx.query(findReplysHash, fork.parent, length-1).row(&fork.head)
	if endsWithReply {
		return nil
	}

	const findLastHash = withLineage + `SELECT m.position + 1, m.chain FROM lineage l CROSS JOIN agx_messages m
		WHERE m.conversation = l.seq AND m.position < l.upto AND m.chain IS NOT NULL ORDER BY m.position DESC LIMIT 1`
	var hashed int
	tx.query(findLastHash, source.Seq, length).row(&hashed, &fork.head)

	for position := hashed; position < length; position++ {
		for _, body := range tx.Messages(source, position, position+1) {
			var m agx.Message
			if err := m.UnmarshalJSON(body); err != nil {
				return unreadableMessage(position, err)
			}
			fork.extendHead(Encode([]agx.Message{m}))
		}
	}
	return nil
}

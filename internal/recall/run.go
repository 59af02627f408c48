package recall

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// A team keeps a conversation of its own, which has more than its client is shown, and may lack what the client was
// told, as when the run waits for approval. So a team's handles hold those words, and the run that they came from.

// LastRun returns the id of the run whose reply is the history's last, or "" unless exactly one run gave that reply to
// the user. That is the client's name for one of the owner's end users, or empty if it gave none.
func (t *Turn) LastRun(ctx context.Context, user string) (run string, err error) {
	last := t.sent.lastReply()
	if last == nil {
		return "", nil
	}
	var rows []storage.Referent
	err = t.db.Read(ctx, func(tx *storage.Tx) error {
		rows = tx.OldestReferents(t.owner.runHandle(last.fingerprint, user))
		return nil
	})
	if err != nil || len(rows) != 1 {
		return "", err
	}
	return rows[0].Run, nil
}

func (o owner) runHandle(fingerprint sum, user string) storage.Digest {
	return o.handle(kindRun, append(fingerprint[:], user...))
}

// SaveRunReply stores that a run answered a user's history with some words, for [Turn.LastRun]. Unless replyID is
// empty, it does so for [Reply], [History] and [RunOf] too. It may be called again for the same run, with any
// replyID.
//
// It fails with storage.ErrNotFound if the owner has no such conversation.
func (t *Turn) SaveRunReply(ctx context.Context, user, replyID, conversation, run, said string) error {
	fingerprint := t.sent.answeredBy([]agx.Message{agx.Assistant(said)})
	history := t.owner.runHandle(fingerprint, user)
	return t.db.Write(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(t.owner.scope(), conversation)
		if err != nil {
			return err
		}
		to := tx.ReferentOfRun(history, c, run) // a repeat keeps its position, though the conversation may have grown
		if to == nil {
			to = &storage.Referent{Conversation: c.Seq, Position: c.Length - 1, Run: run}
			tx.InsertHandle(history, *to)
		}
		if replyID != "" {
			to.Said = said
			to.Size = int64(len(said))
			tx.InsertHandle(t.owner.handle(kindID, []byte(replyID)), *to)
		}
		return nil
	})
}

// RunOf returns the id of the run that gave the reply with an id, or "" if that came from a model. It fails with
// ErrUnknown if there is no such reply.
func RunOf(ctx context.Context, db *storage.DB, owner, id string) (run string, err error) {
	err = db.Read(ctx, func(tx *storage.Tx) error {
		to, _, err := ownerOf(owner).resolve(tx, id, kindID)
		if err != nil {
			return err
		}
		run = to.Run
		return nil
	})
	return run, err
}

// TeamOf is [RunOf] for the name of that run's team. It takes any id that [Reply] does.
func TeamOf(ctx context.Context, db *storage.DB, owner, id string) (team string, err error) {
	err = db.Read(ctx, func(tx *storage.Tx) error {
		to, _, err := ownerOf(owner).resolve(tx, id, kindID, kindItem)
		if err != nil || to.Run == "" {
			return err
		}
		run, err := tx.Run(ownerOf(owner).scope(), to.Run)
		if err != nil {
			return err
		}
		team = run.Team
		return nil
	})
	return team, err
}

// endingWith returns a history whose last message has what the client was told. That takes the place of any replies at
// the end whose words it includes.
func endingWith(messages []agx.Message, said string) []agx.Message {
	for i, m := range slices.Backward(messages) {
		if m.Role != agx.RoleAssistant || !strings.Contains(said, textOf(messages[i:i+1])) {
			break
		}
		if attachmentsIn(messages[i:i+1]) != nil {
			break
		}
		messages = messages[:i]
	}
	return append(messages, agx.Assistant(said))
}

package recall

import (
	"context"
	"maps"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// A reply must be restored alike on every turn, or the prompt cache is lost and signed reasoning is refused.
//
// So where a fingerprint has several originals, the oldest is taken: they all answered the same history with the same
// words and calls. Calls alone are trusted only while one reply has them, and a second may come at any time. So a reply
// that was found that way is pinned to its new fingerprint when the turn is recorded.

// lookup holds the two handles by which a reply's original may be found. ByCalls is zero if it has no calls.
type lookup struct{ byHistory, byCalls storage.Digest }

// pin is a lookup that succeeded only by its calls.
type pin = lookup

func (t *Turn) lookupOf(fingerprint, calls sum, text string) lookup {
	byHistory := t.owner.handle(kindOriginal, slices.Concat(fingerprint[:], calls[:]))
	l := lookup{byHistory: byHistory.InGroup(t.group)}
	if calls != (sum{}) {
		l.byCalls = t.owner.callsHandle(calls, text)
	}
	return l
}

func (o owner) callsHandle(calls sum, text string) storage.Digest {
	return o.handle(kindCalls, append(calls[:], text...))
}

// choose returns the handle to load, given those that were found.
func (l lookup) choose(found map[storage.Digest]storage.HandleUse) (handle storage.Digest, ok bool) {
	if _, ok := found[l.byHistory]; ok {
		return l.byHistory, true
	}
	return l.byCalls, found[l.byCalls].IsOnly
}

// Restore returns the history with the stored original in place of each reply that had something hidden. A reply that
// the client has split into several messages is replaced as a whole. An original has the client's msg_id and cache
// mark. The history is not changed, and is itself returned if nothing is replaced.
//
// Hold, which may be nil, is told about how many bytes will be loaded, if any. Its error is returned as it is.
func (t *Turn) Restore(ctx context.Context, hold func(bytes int64) error) ([]agx.Message, error) {
	if len(t.sent.replies) == 0 {
		return t.sent.messages, nil
	}

	lookups := t.lookups()
	var found map[storage.Digest]storage.HandleUse
	err := t.db.Read(ctx, func(tx *storage.Tx) error {
		found = t.find(tx, lookups)
		return nil
	})
	if err != nil {
		return nil, err
	}

	wanted := map[storage.Digest]bool{}
	var size int64
	for _, l := range lookups {
		if handle, ok := l.choose(found); ok {
			wanted[handle] = true
			size += found[handle].Size
		}
	}
	if len(wanted) == 0 {
		return t.sent.messages, nil
	}

	var bodies map[storage.Digest][]jsonx.Value
	err = holdAndRead(ctx, t.db, hold, size, func(tx *storage.Tx) error {
		bodies = tx.ReferredMessages(slices.Collect(maps.Keys(wanted)))
		return nil
	})
	if err != nil {
		return nil, err
	}

	originals := make([][]agx.Message, len(lookups))
	t.pins = nil
	for i, l := range lookups {
		handle, _ := l.choose(found)
		originals[i] = t.originalOf(t.sent.replies[i], bodies[handle])
		if originals[i] != nil && handle == l.byCalls {
			t.pins = append(t.pins, l)
		}
	}
	t.restored = t.sent.with(originals)
	return t.restored.messages, nil
}

// lookups returns one for each of the client's replies.
func (t *Turn) lookups() []lookup {
	h := newHasher()
	lookups := make([]lookup, len(t.sent.replies))
	for i, r := range t.sent.replies {
		reply := t.sent.messages[r.from:r.upto]
		lookups[i] = t.lookupOf(r.fingerprint, h.calls(reply), textOf(reply))
	}
	return lookups
}

// find returns those of the lookups' handles that are stored.
func (t *Turn) find(tx *storage.Tx, lookups []lookup) map[storage.Digest]storage.HandleUse {
	hasOriginals := tx.HasHandleInGroup(t.group) // fast path: many a conversation has none
	var handles []storage.Digest
	for _, l := range lookups {
		if hasOriginals {
			handles = append(handles, l.byHistory)
		}
		if l.byCalls != (storage.Digest{}) {
			handles = append(handles, l.byCalls)
		}
	}
	return tx.FindHandles(handles)
}

// holdAndRead makes room before it begins the transaction, since that may have to wait.
func holdAndRead(
	ctx context.Context, db *storage.DB, hold func(int64) error, size int64, read func(*storage.Tx) error,
) error {
	if hold != nil {
		if err := hold(size); err != nil {
			return err
		}
	}
	return db.Read(ctx, read)
}

// originalOf returns the messages that are to stand for one of the client's replies, or nil if it stays as it is.
func (t *Turn) originalOf(r reply, bodies []jsonx.Value) []agx.Message {
	sent := t.sent.messages[r.from:r.upto]
	original, err := storage.Decode(bodies)
	if err != nil || !hasHidden(t.api, original) || !agrees(sent, original) {
		return nil // a damaged original must not fail every later turn
	}

	for i := range original {
		// The original may be another end user's, whose conversation its msg_id would let this one join.
		original[i].ID = ""
		if storage.HasCacheMark(original[i].Content) {
			original[i].Content = storage.WithoutCacheMarks(original[i].Content)
		}
	}
	original[0].ID = sent[0].ID
	if parts := original[len(original)-1].Content; len(parts) > 0 {
		parts[len(parts)-1].Cache = lastCacheMark(sent)
	}
	return original
}

// agrees reports whether what a client sent can have come from an original. The handle has vouched for the arguments.
func agrees(sent, original []agx.Message) bool {
	if original[0].Role != agx.RoleAssistant || endOfLink(original, 0) != len(original) {
		return false
	}
	text := textOf(sent)
	attachments := attachmentsIn(sent)
	return (text == "" || text == textOf(original)) &&
		(attachments == nil || slices.Equal(attachments, attachmentsIn(original))) &&
		len(callsIn(sent)) == len(callsIn(original))
}

func attachmentsIn(messages []agx.Message) (addresses []string) {
	for _, m := range messages {
		for _, p := range m.Content {
			if p.Type == agx.PartImage || p.Type == agx.PartFile {
				addresses = append(addresses, p.ImageURL+p.FileURL)
			}
		}
	}
	return addresses
}

func lastCacheMark(messages []agx.Message) (mark *agx.Cache) {
	for _, m := range messages {
		for _, p := range m.Content {
			if p.Cache != nil {
				mark = p.Cache
			}
		}
	}
	return mark
}

// with returns the history with an original in place of each reply that has one. The fingerprints stay the same, unless
// an original has text that the client had dropped.
func (f fingerprinted) with(originals [][]agx.Message) fingerprinted {
	if !slices.ContainsFunc(originals, func(original []agx.Message) bool { return original != nil }) {
		return f
	}

	restored := f
	restored.messages = make([]agx.Message, 0, len(f.messages))
	restored.replies = make([]reply, 0, len(f.replies))
	hasMoreText := false
	copied := 0 // how many of the client's messages are accounted for
	for i, r := range f.replies {
		messages := f.messages[r.from:r.upto]
		if originals[i] != nil {
			hasMoreText = hasMoreText || textOf(messages) != textOf(originals[i])
			messages = originals[i]
		}
		restored.messages = append(restored.messages, f.messages[copied:r.from]...)
		copied = r.upto

		r.from = len(restored.messages)
		r.upto = r.from + len(messages)
		restored.messages = append(restored.messages, messages...)
		restored.replies = append(restored.replies, r)
	}
	restored.messages = append(restored.messages, f.messages[copied:]...)

	if hasMoreText {
		return fingerprint(restored.messages)
	}
	return restored
}

package storage

import (
	"crypto/sha256"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Many callers keep the history themselves and send all of it on every turn, naming no conversation. To store it only
// once, the store must recognise a history that it already has. It does so by a chain of hashes.
//
// The chain begins with a hash of the owner, so that one owner's history never matches another's. Each message then
// gives a new hash, of the one before and the message's JSON. So one hash stands for a whole history up to a message.
// It is stored and indexed with each assistant's message. Other messages get none: many unrelated conversations open
// with the same prompt, and only a reply shows that a history came from a stored one.
//
// These hashes are in users' stores, so the bytes that go into them can never change. hash_test.go pins them.

// chainBytes is how much of each SHA-256 is kept.
const chainBytes = 16

// seed returns the hash of an owner's empty history.
func seed(owner string) []byte { return link(nil, []byte(owner)) }

func link(chain, data []byte) []byte {
	hash := sha256.New()
	hash.Write(chain)
	hash.Write(data)
	return hash.Sum(nil)[:chainBytes]
}

// extend returns the hash of a history with this message added.
func (m Message) extend(chain []byte) []byte {
	body := m.Body
	switch {
	case HasCacheMark(m.Content): // callers move a mark to the newest message on every turn
		unmarked := *m.Message
		unmarked.Content = WithoutCacheMarks(m.Content)
		body, _ = unmarked.MarshalJSON() // it cannot fail
	case m.Foreign: // a caller will send it back as AGX spells it
		body, _ = m.MarshalJSON()
	}
	return link(chain, afterID(body))
}

// HasCacheMark reports whether one of the parts has a cache mark, or a part within one.
func HasCacheMark(parts []agx.Part) bool {
	return slices.ContainsFunc(parts, func(p agx.Part) bool { return p.Cache != nil || HasCacheMark(p.Content) })
}

// WithoutCacheMarks returns a copy of the parts that has none.
func WithoutCacheMarks(parts []agx.Part) []agx.Part {
	unmarked := slices.Clone(parts)
	for i := range unmarked {
		unmarked[i].Cache = nil
		unmarked[i].Content = WithoutCacheMarks(unmarked[i].Content)
	}
	return unmarked
}

const idOpening = `{"msg_id":`

// afterID returns a message's JSON from its first key other than msg_id, which callers often drop. AGX writes msg_id
// first, if there is one.
func afterID(body jsonx.Value) []byte {
	scanner := jsonx.Scan(body)
	hasID := scanner.Literal(idOpening)
	if !hasID {
		return body[len("{"):]
	}
	id := scanner.Skip()
	return body[len(idOpening)+len(id)+len(","):]
}

// extendHead hashes messages onto the conversation's history. It returns the hash to store with each, which is nil
// unless the message is an assistant's.
func (c *Conversation) extendHead(messages []Message) (chains [][]byte) {
	chains = make([][]byte, len(messages))
	for i, m := range messages {
		c.head = m.extend(c.head)
		if m.Role == agx.RoleAssistant {
			chains[i] = c.head
		}
	}
	return chains
}

// prefix is the start of a history, up to and with one of its assistant's messages.
type prefix struct {
	length int
	chain  []byte
}

// prefixesOf returns the prefixes of an owner's history, the shortest first.
func prefixesOf(owner string, history []Message) []prefix {
	var prefixes []prefix
	chain := seed(owner)
	for i, m := range history {
		chain = m.extend(chain)
		if m.Role == agx.RoleAssistant {
			prefixes = append(prefixes, prefix{length: i + 1, chain: chain})
		}
	}
	return prefixes
}

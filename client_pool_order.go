package agx

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/agx-framework/agx/internal/caller"
)

// The hashes here decide where a conversation goes. Servers of different releases share conversations during an
// upgrade, so a change to one would cost most of them their prompt caches.

// affinityKey stands for one conversation of one owner.
type affinityKey uint64

// placement says in which order a request asks a pool's members.
type placement struct {
	key   affinityKey
	order []*member
	// isSticky says that the request is a turn of a conversation, and hadMoved that this is remembered to have moved.
	isSticky bool
	hadMoved bool
}

// place orders the members for a request, and changes nothing. Each step outranks those before it.
func (p *pool) place(ctx context.Context, r *Request) placement {
	if !r.Type.conversational() {
		return placement{order: p.withStandbys(p.rank(affinityKey(rand.Uint64())))}
	}
	key := affinityOf(caller.From(ctx).Owner, r)
	order := p.rank(key)

	origin, isLatestReply := newestOrigin(r.Messages)
	madeIt := func(m *member) bool {
		info := m.backend.provider.Model(m.name)
		return info.made(origin, m.backend.name)
	}
	if origin != nil {
		order = withFirst(order, madeIt)
	}
	movedTo := p.moves.find(key)
	if movedTo != nil { // older reasoning must not draw the conversation back to the member that it left
		order = withFirst(order, func(m *member) bool { return m == movedTo })
	}
	if isLatestReply { // this shows who answered last, though it was on another server
		order = withFirst(order, madeIt)
	}
	order = p.withStandbys(order)
	if isLatestReply && isInToolLoop(r.Messages) { // a standby is usually dearer, so only this keeps a conversation there
		order = withFirst(order, madeIt)
	}
	return placement{key: key, order: order, isSticky: true, hadMoved: movedTo != nil}
}

// withStandbys appends the standbys, in the order of the list.
func (p *pool) withStandbys(order []*member) []*member {
	for _, m := range p.members {
		if !m.hasShare() {
			order = append(order, m)
		}
	}
	return order
}

// isInToolLoop reports whether a history's latest reply has a tool call.
func isInToolLoop(messages []Message) bool {
	for _, m := range slices.Backward(messages) {
		if m.Role == RoleAssistant {
			return slices.ContainsFunc(m.Content, func(p Part) bool { return p.Type == PartToolCall })
		}
	}
	return false
}

// rank is weighted rendezvous hashing. Each member draws a waiting time from the key and its own name, at a rate that
// is its share, and the shortest wins. So clients agree with no shared state, and a member that is added or removed
// moves only the conversations that it wins or had won. Standbys are left out.
func (p *pool) rank(key affinityKey) []*member {
	draw := func(m *member) float64 {
		const bits = 52 // few enough for the fraction to be exact, and so below 1
		fraction := (float64(mix(uint64(key)^m.seed)>>(64-bits)) + 0.5) / (1 << bits)
		return -math.Log(fraction) / m.share
	}
	order := slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return !m.hasShare() })
	slices.SortStableFunc(order, func(a, b *member) int { return cmp.Compare(draw(a), draw(b)) })
	return order
}

// mix is the finaliser of SplitMix64, in which every bit of the input affects every bit of the output.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func seedOf(to destination) uint64 {
	sum := sha256.Sum256([]byte(to.fullName()))
	return binary.BigEndian.Uint64(sum[:])
}

// withFirst returns the members that are preferred and then the rest, each in the order that they had.
func withFirst(order []*member, isPreferred func(*member) bool) []*member {
	var first, rest []*member
	for _, m := range order {
		if isPreferred(m) {
			first = append(first, m)
		} else {
			rest = append(rest, m)
		}
	}
	return append(first, rest...)
}

// affinityOf goes by Request.Affinity, or else by the leading system messages and the first user message.
//
// A stored conversation has the same start on every turn, since the recorder has loaded it by now. Its id would not
// serve: the first turn has none yet, so the second would often go to another member.
func affinityOf(owner string, r *Request) affinityKey {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q%q", owner, r.Affinity)
	if r.Affinity == "" {
		writeOpening(hash, r.Messages)
	}
	return affinityKey(binary.BigEndian.Uint64(hash.Sum(nil)))
}

func writeOpening(w io.Writer, messages []Message) {
	for _, m := range messages {
		if m.Role != RoleSystem {
			break
		}
		writeContent(w, m.Content)
	}
	if first := slices.IndexFunc(messages, func(m Message) bool { return m.Role == RoleUser }); first >= 0 {
		writeContent(w, messages[first].Content)
	}
}

// writeContent leaves out cache marks, which move from turn to turn. An attachment is known by its size and its end,
// so that megabytes are not hashed on every turn.
func writeContent(w io.Writer, parts []Part) {
	const attachmentEnd = 1024
	for i := range parts {
		fmt.Fprint(w, parts[i].Text)
		if address := cmp.Or(parts[i].ImageURL, parts[i].FileURL); address != "" {
			fmt.Fprint(w, len(address), address[max(len(address)-attachmentEnd, 0):])
		}
	}
}

// newestOrigin says who made a history's newest reasoning, or any later part that must go back to its maker, and
// whether that is in its latest reply. The origin is nil if there is no such part.
func newestOrigin(messages []Message) (origin *Origin, isLatestReply bool) {
	isLatestReply = true
	for _, m := range slices.Backward(messages) {
		if m.Role != RoleAssistant {
			continue
		}
		for _, p := range slices.Backward(m.Content) {
			if p.Origin != nil {
				return p.Origin, isLatestReply
			}
		}
		isLatestReply = false
	}
	return nil, false
}

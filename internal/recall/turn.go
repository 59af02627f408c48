package recall

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// The kinds of handle. They are part of stored digests, as is all that fingerprint.go hashes.
const (
	// kindHistory is the fingerprint of a history as it was recorded, up to and with a reply. Every reply has one.
	kindHistory = 'h'
	// kindOriginal is that fingerprint as the client has it, with the arguments of the reply's calls. Only a reply with
	// something hidden has one.
	kindOriginal = 'o'
	// kindCalls is the calls and the text of such a reply, whatever came before it.
	kindCalls = 'c'
	// kindID is the id that the gateway gave to a reply.
	kindID = 'i'
	// kindItem is the id that a provider gave to a hosted part of a reply.
	kindItem = 'p'
	// kindRun is the fingerprint of a history up to and with what a team said, and the name of any end user.
	kindRun = 'r'
	// kindStart is the exact start of a history whose last reply came from the client.
	kindStart = 's'
)

// owner is an owner's name as the store has it.
type owner string

func ownerOf(name string) owner { return owner(storage.OwnedBy(name).Owner) }

func (o owner) handle(kind byte, value []byte) storage.Digest {
	return storage.NewDigest(string(o), kind, value)
}

func (o owner) scope() storage.Scope { return storage.OwnedBy(string(o)) }

// Turn is one request of a gateway's client. [Turn.Restore] must have returned before any other method is called, if it
// is called at all. The others are safe for concurrent use.
type Turn struct {
	db    *storage.DB
	owner owner
	api   string
	// sent is the history as the client sent it, and restored the same after Restore.
	sent, restored fingerprinted
	// group is that of the handles of kindOriginal, for all histories that open like this one.
	group storage.Digest
	// pins are for the replies that Restore found only by their calls.
	pins []pin
}

// New fingerprints a client's history, which must not be changed while the Turn is in use. The api is the Dialect.API
// of the client's protocol.
func New(db *storage.DB, owner, api string, history []agx.Message) *Turn {
	sent := fingerprint(history)
	t := &Turn{db: db, owner: ownerOf(owner), api: api, sent: sent, restored: sent}
	t.group = t.owner.handle(kindOriginal, sent.opening[:])
	return t
}

// markKey is a context's key. Only a recorder of the same database and owner finds the mark.
type markKey struct {
	db    *storage.DB
	owner owner
}

type mark struct {
	turn    *Turn
	replyID string
}

// Mark returns a context in which the owner's recorder looks for the conversation by its fingerprint, and gives the
// reply its handles. With an empty replyID, the reply cannot be referred to by any id.
//
// The request should have the very slice that Restore returned, or else the one that New was given. Any other is
// recorded rightly too, but must be fingerprinted again.
func (t *Turn) Mark(ctx context.Context, replyID string) context.Context {
	return context.WithValue(ctx, markKey{db: t.db, owner: t.owner}, mark{turn: t, replyID: replyID})
}

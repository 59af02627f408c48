package storage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A gateway's client cannot name a conversation, and sends back too little of a reply for history.go to recognise it.
// So a reply gets handles: digests of what a client may know of it, such as its id. Package recall chooses those.
//
// One handle may have any number of rows, as when every user is greeted alike, so no query here reads more than two of
// them. A row goes when its conversation does, and so never outlives the row number that it holds.

// Digest is a handle.
type Digest [16]byte

// NewDigest returns the handle of a value among those of an owner and of a kind.
func NewDigest(owner string, kind byte, value []byte) Digest {
	data := make([]byte, 0, 128)
	data = append(data, owner...)
	data = append(data, 0, kind) // no owner has a NUL
	data = append(data, value...)
	sum := sha256.Sum256(data)
	return Digest(sum[:len(Digest{})])
}

// groupBytes is how many of their first bytes the handles of a group have in common.
const groupBytes = 4

// InGroup returns the handle as one of a group, which any digest may name. A group's handles lie together in the index,
// so they are read from few pages, and one look tells whether there are any.
func (d Digest) InGroup(group Digest) Digest {
	copy(d[:groupBytes], group[:])
	return d
}

// HasHandleInGroup reports whether any handle of a group may be stored.
func (tx *Tx) HasHandleInGroup(group Digest) bool {
	lowest := Digest{}.InGroup(group)
	highest := Digest(bytes.Repeat([]byte{0xff}, len(group))).InGroup(group)
	// Without the order, PostgreSQL may expect an early hit, and read the whole table for it.
	const statement = "SELECT 1 FROM agx_handles WHERE handle BETWEEN $1 AND $2 ORDER BY handle LIMIT 1"
	return tx.query(statement, lowest[:], highest[:]).exists()
}

// Referent is the reply that a handle leads to.
type Referent struct {
	// Conversation is a row number, and Position that of the reply's last message there.
	Conversation int64
	Position     int
	// Span is how many messages [Tx.ReferredMessages] loads, up to that one, and Size about how many bytes they have.
	Span int
	Size int64
	// Heritable has the row pass to a fork that takes the message over, when its conversation is deleted.
	Heritable bool
	// Run is the id of the run that gave the reply, or empty. Said is then what the client was told.
	Run, Said string
}

// InsertHandle adds a row to a handle. The conversation must be saved, and locked unless it is new.
func (tx *Tx) InsertHandle(handle Digest, to Referent) {
	const statement = `INSERT INTO agx_handles (handle, conversation, position, span, size, heritable, run, said)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	tx.exec(statement,
		handle[:], to.Conversation, to.Position, to.Span, to.Size, flag(to.Heritable), Clean(to.Run), []byte(to.Said))
}

// CopyHandle has a handle lead where the oldest row of another does, if that has any.
func (tx *Tx) CopyHandle(handle, from Digest) {
	const statement = `INSERT INTO agx_handles (handle, conversation, position, span, size, heritable, run, said)
		SELECT $1, conversation, position, span, size, heritable, run, said FROM agx_handles
		WHERE handle = $2 ORDER BY seq LIMIT 1`
	tx.exec(statement, handle[:], from[:])
}

// selectReferents selects the columns that query.referents receives.
const selectReferents = "SELECT conversation, position, span, size, run, said FROM agx_handles"

func (q query) referents() []Referent {
	var all []Referent
	var r Referent
	var said []byte
	q.each([]any{&r.Conversation, &r.Position, &r.Span, &r.Size, &r.Run, &said}, func() {
		r.Said = string(said)
		all = append(all, r)
	})
	return all
}

// OldestReferents returns the first two rows of a handle, which tells whether it has just one. Heritable is not read.
func (tx *Tx) OldestReferents(handle Digest) []Referent {
	return tx.query(selectReferents+" WHERE handle = $1 ORDER BY seq LIMIT 2", handle[:]).referents()
}

// NewestReferent returns the last row of a handle, or nil if it has none.
func (tx *Tx) NewestReferent(handle Digest) *Referent {
	return firstOf(tx.query(selectReferents+" WHERE handle = $1 ORDER BY seq DESC LIMIT 1", handle[:]).referents())
}

// ReferentOfRun returns the row that a handle has for one of a conversation's runs, or nil if it has none.
func (tx *Tx) ReferentOfRun(handle Digest, c *Conversation, run string) *Referent {
	const statement = selectReferents + " WHERE conversation = $1 AND handle = $2 AND run = $3 LIMIT 1"
	return firstOf(tx.query(statement, c.Seq, handle[:], Clean(run)).referents())
}

func firstOf(referents []Referent) *Referent {
	if len(referents) == 0 {
		return nil
	}
	return &referents[0]
}

// passOnHandles gives a fork the heritable handles of the messages that it takes over from its parent.
func (tx *Tx) passOnHandles(parent, fork int64, shared int) {
	const statement = `UPDATE agx_handles SET conversation = $2
		WHERE conversation = $1 AND position < $3 AND heritable <> 0`
	tx.exec(statement, parent, fork, shared)
}

// withWanted names the handles that are joined in $1, each with its index. One value holds any number of them, so the
// statement's text stays the same, and it is prepared only once.
func (tx *Tx) withWanted() string {
	const onSQLite = `WITH RECURSIVE wanted (i, handle) AS (
		SELECT 0, substr($1, 1, 16) UNION ALL
		SELECT i + 1, substr($1, 16 * i + 17, 16) FROM wanted WHERE 16 * i + 16 < length($1)) `
	const onPostgres = `WITH wanted (i, handle) AS (
		SELECT i, substr(CAST($1 AS BYTEA), 16 * i + 1, 16)
		FROM generate_series(0, length(CAST($1 AS BYTEA)) / 16 - 1) i) `
	if tx.db.postgres {
		return onPostgres
	}
	return onSQLite
}

func joinDigests(handles []Digest) []byte {
	joined := make([]byte, 0, len(handles)*len(Digest{}))
	for _, handle := range handles {
		joined = append(joined, handle[:]...)
	}
	return joined
}

// HandleUse says what a handle leads to, without reading any message.
type HandleUse struct {
	// Size is that of the referent in its oldest row.
	Size int64
	// IsOnly says that it has no other row.
	IsOnly bool
}

// FindHandles returns those of some handles that have a row, in one query.
func (tx *Tx) FindHandles(handles []Digest) map[Digest]HandleUse {
	if len(handles) == 0 {
		return nil
	}
	const statement = `SELECT i,
			(SELECT size FROM agx_handles h WHERE h.handle = w.handle ORDER BY seq LIMIT 1),
			coalesce((SELECT 0 FROM agx_handles h WHERE h.handle = w.handle LIMIT 1 OFFSET 1), 1)
		FROM wanted w WHERE (SELECT 1 FROM agx_handles h WHERE h.handle = w.handle LIMIT 1) = 1`
	found := map[Digest]HandleUse{}
	var i int
	var use HandleUse
	tx.query(tx.withWanted()+statement, joinDigests(handles)).each([]any{&i, &use.Size, &use.IsOnly}, func() {
		found[handles[i]] = use
	})
	return found
}

// ReferredMessages returns the JSON of the messages that the oldest row of each handle spans. It leaves out any that
// the row's conversation has only inherited.
func (tx *Tx) ReferredMessages(handles []Digest) map[Digest][]jsonx.Value {
	if len(handles) == 0 {
		return nil
	}
	// As in messagesBetween, each engine must be made to begin with the handles.
	const onSQLite = `SELECT i, m.position, m.body FROM wanted w CROSS JOIN agx_handles h CROSS JOIN agx_messages m
		WHERE h.seq = (SELECT seq FROM agx_handles WHERE handle = w.handle ORDER BY seq LIMIT 1)
		AND m.conversation = h.conversation AND m.position > h.position - h.span AND m.position <= h.position`
	const onPostgres = `SELECT i, m.position, m.body FROM wanted w,
		LATERAL (SELECT conversation, position, span FROM agx_handles WHERE handle = w.handle ORDER BY seq LIMIT 1) h,
		LATERAL (SELECT position, body FROM agx_messages WHERE conversation = h.conversation
			AND position > h.position - h.span AND position <= h.position OFFSET 0) m`
	statement := onSQLite
	if tx.db.postgres {
		statement = onPostgres
	}

	type row struct {
		index, position int
		packed          []byte
	}
	var rows []row
	var next row
	destinations := []any{&next.index, &next.position, &next.packed}
	tx.query(tx.withWanted()+statement, joinDigests(handles)).each(destinations, func() { rows = append(rows, next) })
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.position, b.position) }) // SQL would copy the bodies

	messages := map[Digest][]jsonx.Value{}
	for _, row := range rows {
		handle := handles[row.index]
		messages[handle] = append(messages[handle], tx.unpack(row.packed))
	}
	return messages
}

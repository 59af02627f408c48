package storage

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"iter"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The same picture or long text tends to be stored many times: in a message, in the call that returned it, in a run's
// journal, and in other conversations. So a long JSON string is stored once, as a blob, under its SHA-256.
//
// Packed JSON has a mark and the hash where the string stood, quotes and all. The mark is a NUL, which JSON text cannot
// hold. Nothing else is touched, so unpacking gives back the very same bytes. A call may have blobs of two more
// kinds, which call_pack.go describes.
//
// agx_blob_uses says which conversations use which blobs, and a blob is deleted with its last user. On PostgreSQL a
// write may see a blob just as a delete removes it. A foreign key then fails one of the two, and it is run again.
const (
	// minBlob is the length, in bytes, from which a string becomes a blob.
	minBlob  = 1024
	blobMark = 0
)

var errBlobMissing = errors.New("the store is damaged: a message's content is missing")

// pack stores the long strings of valid JSON as blobs that a conversation uses, and returns the packed JSON.
func (tx *Tx) pack(conversation int64, body []byte) []byte {
	if len(body) < minBlob {
		return body
	}

	var packed []byte
	copied := 0 // how much of body is accounted for in packed
	for start, literal := range stringLiterals(body) {
		if len(literal) < minBlob {
			continue
		}
		hash := tx.storeBlob(conversation, literal)
		packed = append(packed, body[copied:start]...)
		packed = append(packed, blobMark)
		packed = append(packed, hash...)
		copied = start + len(literal)
	}

	if packed == nil {
		return body
	}
	return append(packed, body[copied:]...)
}

// needsPacking reports whether valid JSON has a string that [Tx.pack] would store as a blob.
func needsPacking(body []byte) bool {
	if len(body) < minBlob {
		return false
	}
	for _, literal := range stringLiterals(body) {
		if len(literal) >= minBlob {
			return true
		}
	}
	return false
}

// stringLiterals yields each string of valid JSON, key or value, with its quotes, and the offset at which it starts.
func stringLiterals(body []byte) iter.Seq2[int, jsonx.Value] {
	return func(yield func(int, jsonx.Value) bool) {
		offset := 0
		for {
			gap := bytes.IndexByte(body[offset:], '"')
			if gap < 0 {
				return
			}
			offset += gap

			scanner := jsonx.Scan(body[offset:])
			literal := scanner.Skip()
			if !yield(offset, literal) {
				return
			}
			offset += max(len(literal), 1) // even a broken string must not stop the loop from ending
		}
	}
}

// storeBlob makes sure that data is stored and that a conversation uses it, and returns its hash.
func (tx *Tx) storeBlob(conversation int64, data []byte) []byte {
	sum := sha256.Sum256(data)
	hash := sum[:]

	// Asking first spares sending megabytes that the database already has.
	if !tx.query("SELECT 1 FROM agx_blobs WHERE hash = $1", hash).exists() {
		tx.exec("INSERT INTO agx_blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, data)
	}
	tx.useBlob(conversation, hash)
	return hash
}

func (tx *Tx) useBlob(conversation int64, hash []byte) {
	tx.exec("INSERT INTO agx_blob_uses (conversation, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING", conversation, hash)
}

// unpack is the inverse of pack.
func (tx *Tx) unpack(packed []byte) jsonx.Value {
	text, hash, rest := cutAtBlob(packed)
	if hash == nil {
		return packed
	}

	var body []byte
	for hash != nil {
		body = append(body, text...)
		body = tx.appendBlob(body, hash)
		text, hash, rest = cutAtBlob(rest)
	}
	return append(body, text...)
}

func (tx *Tx) appendBlob(body, hash []byte) []byte {
	data := tx.blob(hash)
	if holdsVectors(data) {
		return tx.appendVectors(body, data)
	}
	return append(body, data...)
}

// cutAtBlob returns the text before the first blob of packed JSON, that blob's hash, and what follows. If there is no
// blob, the text is all of it and the hash is nil.
func cutAtBlob(packed []byte) (text, hash, rest []byte) {
	text, rest, found := bytes.Cut(packed, []byte{blobMark})
	if !found || len(rest) < sha256.Size {
		return packed, nil, nil
	}
	return text, rest[:sha256.Size], rest[sha256.Size:]
}

// blobsIn returns the hashes in packed JSON.
func blobsIn(packed []byte) (hashes [][]byte) {
	for {
		_, hash, rest := cutAtBlob(packed)
		if hash == nil {
			return hashes
		}
		hashes = append(hashes, hash)
		packed = rest
	}
}

func (tx *Tx) blob(hash []byte) (data []byte) {
	found := tx.query("SELECT data FROM agx_blobs WHERE hash = $1", hash).row(&data)
	if !found {
		tx.fail(errBlobMissing)
	}
	return data
}

// bodies returns the values of the query's only column, which is packed JSON, unpacked.
func (q query) bodies() []jsonx.Value {
	packed := q.byteColumn()
	bodies := make([]jsonx.Value, len(packed))
	for i := range packed {
		bodies[i] = q.tx.unpack(packed[i])
	}
	return bodies
}

// releaseBlobs ends a conversation's use of its blobs, and deletes those that have no other user.
func (tx *Tx) releaseBlobs(conversation int64) {
	const release = "DELETE FROM agx_blob_uses WHERE conversation = $1 RETURNING hash"
	const deleteIfUnused = `DELETE FROM agx_blobs
		WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM agx_blob_uses WHERE hash = $1)`
	for _, hash := range tx.query(release, conversation).byteColumn() {
		tx.exec(deleteIfUnused, hash)
	}
}

package storage

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"iter"

	"github.com/agx-framework/agx/internal/jsonx"
)

// A JSON string of minBlob bytes or more is stored once, by its hash. In its
// place stands a NUL, which JSON text cannot hold, and the hash.
const (
	minBlob  = 1024
	blobMark = 0
)

// Pack moves the long strings out of JSON that belongs to a conversation.
func (tx *Tx) Pack(conversation int64, body []byte) []byte {
	if len(body) < minBlob {
		return body
	}
	var packed []byte
	copied := 0
	for at := 0; ; {
		quote := bytes.IndexByte(body[at:], '"')
		if quote < 0 {
			break
		}
		at += quote
		s := jsonx.Scan(body[at:])
		text := s.Skip()
		if len(text) >= minBlob {
			hash := sha256.Sum256(text)
			if !tx.Query("SELECT 1 FROM agx_blobs WHERE hash = $1", hash[:]).Row(new(int)) {
				tx.Exec("INSERT INTO agx_blobs (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING", hash[:], []byte(text))
			}
			tx.useBlob(conversation, hash[:])
			packed, copied = append(append(append(packed, body[copied:at]...), blobMark), hash[:]...), at+len(text)
		}
		at += max(len(text), 1)
	}
	if packed == nil {
		return body
	}
	return append(packed, body[copied:]...)
}

func (tx *Tx) useBlob(conversation int64, hash []byte) {
	tx.Exec("INSERT INTO agx_blob_uses (conversation, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING", conversation, hash)
}

// pieces yields each stretch of packed JSON with the hash that follows it, which is nil for the last.
func pieces(packed []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(text, hash []byte) bool) {
		for {
			text, rest, found := bytes.Cut(packed, []byte{blobMark})
			if !found || len(rest) < sha256.Size {
				yield(packed, nil)
				return
			}
			if packed = rest[sha256.Size:]; !yield(text, rest[:sha256.Size]) {
				return
			}
		}
	}
}

// Unpack is the inverse of Pack.
func (tx *Tx) Unpack(packed []byte) jsonx.Value {
	if bytes.IndexByte(packed, blobMark) < 0 {
		return packed
	}
	var body []byte
	for text, hash := range pieces(packed) {
		var data []byte
		if hash != nil && !tx.Query("SELECT data FROM agx_blobs WHERE hash = $1", hash).Row(&data) && tx.Err == nil {
			tx.Err = errors.New("the store is damaged: a message's content is missing")
		}
		body = append(append(body, text...), data...)
	}
	return body
}

// Bodies returns, unpacked, the one column that a query selects.
func (q Query) Bodies() []jsonx.Value {
	var bodies []jsonx.Value
	var body []byte
	q.Each(func() { bodies = append(bodies, body) }, &body)
	for i := range bodies {
		bodies[i] = q.tx.Unpack(bodies[i])
	}
	return bodies
}

// releaseBlobs deletes the content that only this conversation used.
func (tx *Tx) releaseBlobs(conversation int64) {
	var hashes [][]byte
	var hash []byte
	tx.Query("DELETE FROM agx_blob_uses WHERE conversation = $1 RETURNING hash", conversation).Each(func() { hashes = append(hashes, hash) }, &hash)
	for _, hash := range hashes {
		tx.Exec("DELETE FROM agx_blobs WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM agx_blob_uses WHERE hash = $1)", hash)
	}
}

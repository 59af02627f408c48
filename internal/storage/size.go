package storage

import "bytes"

// These methods say how many bytes of JSON a read would return, so that a server can make room first. They hold one
// packed row at a time, and read no blob.

// MessagesSize is the size of a conversation's messages.
func (tx *Tx) MessagesSize(c *Conversation) int64 { return tx.StartSize(c, c.Length) }

// StartSize is the size of a conversation's first messages.
func (tx *Tx) StartSize(c *Conversation, length int) int64 {
	return tx.messagesBetween(c, 0, length).unpackedSize(noBlobs)
}

// ConversationSize is the size of a conversation's messages and calls.
func (tx *Tx) ConversationSize(c *Conversation) int64 {
	return tx.MessagesSize(c) + tx.callsOf(c).unpackedSize(noBlobs)
}

// OutlineSize is the size of what [Tx.Outline] returns.
func (tx *Tx) OutlineSize(c *Conversation) int64 {
	return tx.messagesBetween(c, 0, c.Length).unpackedSize(attachmentsIn) + tx.callsOf(c).unpackedSize(attachmentsIn)
}

// JournalSize is the size of a run's entries.
func (tx *Tx) JournalSize(r *Run) int64 {
	return tx.query("SELECT body FROM agx_entries WHERE run = $1", r.Seq).unpackedSize(noBlobs)
}

// LinesSize is the size of the requests and the results of a conversation's lines.
func (tx *Tx) LinesSize(c *Conversation) int64 {
	const statement = `SELECT request FROM agx_batch_lines WHERE conversation = $1
		UNION ALL SELECT result FROM agx_batch_lines WHERE conversation = $1`
	return tx.query(statement, c.Seq).unpackedSize(noBlobs)
}

// packedVectors is in the row of a call whose vectors are blobs. Their JSON is about vectorsAsJSON times their size.
var packedVectors = append([]byte(`"embeddings":`), blobMark)

const vectorsAsJSON = 3

func noBlobs([]byte) map[int]bool { return nil }

// unpackedSize adds up the query's only column, which is packed JSON. A blob counts each time that it is used, unless
// its index is among those that leftOut returns for the row.
func (q query) unpackedSize(leftOut func(packed []byte) map[int]bool) (size int64) {
	uses := map[string]int64{}
	var packed []byte
	q.each([]any{&packed}, func() {
		size += int64(len(packed))
		skipped := leftOut(packed)
		weight := int64(1)
		if bytes.Contains(packed, packedVectors) {
			weight = vectorsAsJSON
		}
		for index, hash := range blobsIn(packed) {
			if !skipped[index] {
				uses[string(hash)] += weight
			}
		}
	})

	for hash, count := range uses {
		size += count * q.tx.blobSize([]byte(hash))
	}
	return size
}

// blobSize asks for a length, which both engines know without reading the value.
func (tx *Tx) blobSize(hash []byte) (size int64) {
	tx.query("SELECT length(data) FROM agx_blobs WHERE hash = $1", hash).row(&size)
	return size
}

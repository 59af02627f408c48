package storage

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// A call is packed like a message, except for an embedding's two lists. Its vectors and its input texts come to
// megabytes with no long string among them, so each list is cut into chunks, and each chunk is a blob. Their marks
// stand side by side where the list stood.

// maxChunk is about the most bytes in a chunk.
const maxChunk = 1 << 20

// packCall stores the bulk of a call as blobs that a conversation uses, and returns the packed JSON.
func (tx *Tx) packCall(conversation int64, call Call) []byte {
	body := call.Body
	isLargeEmbedding := len(body) >= minBlob && body.Get("type").Is(string(agx.TypeEmbedding))
	if call.Vectors == nil && !isLargeEmbedding {
		return tx.pack(conversation, body)
	}

	var packed []byte
	copied := 0 // how much of body is accounted for in packed
	replace := func(list jsonx.Value, chunks [][]byte) {
		start := offsetIn(body, list)
		if len(chunks) == 0 || start < copied { // only an import can have the keys in another order
			return
		}
		packed = append(packed, tx.pack(conversation, body[copied:start])...)
		for _, chunk := range chunks {
			packed = append(packed, blobMark)
			packed = append(packed, tx.storeBlob(conversation, chunk)...)
		}
		copied = start + len(list)
	}

	vectors := body.Get("response").Get("embeddings")
	replace(vectors, vectorChunks(vectors, call.Vectors))
	input := body.Get("request").Get("input")
	replace(input, textChunks(input))
	return append(packed, tx.pack(conversation, body[copied:])...)
}

// textChunks cuts a value's text into chunks. It returns none for a value that is too short to be worth a blob.
func textChunks(value jsonx.Value) [][]byte {
	if len(value) < minBlob {
		return nil
	}
	return slices.Collect(slices.Chunk([]byte(value), maxChunk))
}

// offsetIn returns where in some JSON a value begins that a lookup has found there, and so shares its memory.
func offsetIn(whole, value jsonx.Value) int { return cap(whole) - cap(value) }

// PackedCall is a stored call, of which only what is asked for is unpacked. It is valid within its transaction.
type PackedCall struct {
	tx     *Tx
	packed []byte
	// skeleton is valid JSON of the same length, in which blanks stand for the blobs. A value is looked up there, and
	// then taken from the same place in packed.
	skeleton jsonx.Value
}

func (tx *Tx) packedCall(packed []byte) PackedCall {
	return PackedCall{tx: tx, packed: packed, skeleton: skeletonOf(packed)}
}

// skeletonOf puts a string of spaces for each run of marks, which stands for one value.
func skeletonOf(packed []byte) jsonx.Value {
	text, hash, rest := cutAtBlob(packed)
	if hash == nil {
		return packed
	}

	skeleton := make([]byte, 0, len(packed))
	for hash != nil {
		skeleton = append(skeleton, text...)
		opensString := len(text) > 0
		text, hash, rest = cutAtBlob(rest)
		closesString := len(text) > 0

		blank := bytes.Repeat([]byte(" "), 1+sha256.Size)
		if opensString {
			blank[0] = '"'
		}
		if closesString {
			blank[sha256.Size] = '"'
		}
		skeleton = append(skeleton, blank...)
	}
	return append(skeleton, text...)
}

// Get returns the value that some keys lead to, or nil.
func (c PackedCall) Get(keys ...string) jsonx.Value {
	value := c.skeleton
	for _, key := range keys {
		value = value.Get(key)
	}
	if value == nil {
		return nil
	}
	start := offsetIn(c.skeleton, value)
	return c.tx.unpack(c.packed[start : start+len(value)])
}

// WithoutRequest returns the call's JSON with null for its request, which may be far larger than the rest.
func (c PackedCall) WithoutRequest() jsonx.Value {
	return c.tx.unpack(c.without(c.skeleton.Get("request")))
}

// WithoutVectors returns the call with null for an embedding's vectors.
func (c PackedCall) WithoutVectors() PackedCall {
	return c.tx.packedCall(c.without(c.skeleton.Get("response").Get("embeddings")))
}

// without returns the packed JSON with null for a value of the skeleton, if that is not nil.
func (c PackedCall) without(value jsonx.Value) []byte {
	if value == nil {
		return c.packed
	}
	start := offsetIn(c.skeleton, value)
	return slices.Concat(c.packed[:start], []byte("null"), c.packed[start+len(value):])
}

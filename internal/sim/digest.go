package sim

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"strconv"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// The lengths of ids, after their prefixes.
const (
	shortID      = 24
	completionID = 29
	longID       = 32
)

// digest stands in for randomness and for memory: ids, signatures and cache keys all derive from what a request holds.
type digest [sha256.Size]byte

func hashOf(data []byte) digest { return sha256.Sum256(data) }

// with returns the digest of d followed by text.
func (d digest) with(text string) digest { return hashOf(append(d[:], text...)) }

// nth returns a different digest for each of several things, such as a turn's tool calls.
func (d digest) nth(i int) digest { return d.with(strconv.Itoa(i)) }

// id returns prefix followed by letters and digits. The length may be up to longID.
func (d digest) id(prefix string, length int) string {
	source := d.with(prefix)
	id := []byte(prefix)
	for _, b := range source[:length] {
		id = append(id, alphanumerics[int(b)%len(alphanumerics)])
	}
	return string(id)
}

// seedOf hashes a request, leaving out whether it streams, so that both forms get one answer.
func seedOf(root *tree.Node) digest {
	var seed digest
	for _, member := range root.Members() {
		if !among(member.Key(), "stream stream_options") {
			seed = seed.with(member.Key()).with(member.JSON())
		}
	}
	return seed
}

// seal stands in for a vendor's signing or encrypting of a model's reasoning, which a client must send back unchanged.
//
// The result holds boundTo in the clear, and a checksum of that and the content. unseal can so tell, with no memory,
// both that the content is intact and what it was issued for. There is no secret: it catches mistakes, not forgers.
func seal(content string, boundTo digest) string {
	return base64.StdEncoding.EncodeToString(append(boundTo[:], checksum(content, boundTo)...))
}

// unseal reports whether seal made this signature for this content, and what it was bound to.
func unseal(signature, content string) (boundTo digest, ok bool) {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil || len(raw) < sha256.Size {
		return digest{}, false
	}
	boundTo = digest(raw[:sha256.Size])
	return boundTo, bytes.Equal(raw[sha256.Size:], checksum(content, boundTo))
}

func checksum(content string, boundTo digest) []byte {
	sum := boundTo.with(content)
	return sum[:sha256.Size/2]
}

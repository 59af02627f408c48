package sim

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// digest stands in for randomness and for memory: ids, signatures and cache
// keys all derive from what the request holds.
type digest [sha256.Size]byte

func hashOf(data []byte) digest { return sha256.Sum256(data) }

func (d digest) with(text string) digest { return hashOf(append(d[:], text...)) }

func (d digest) nth(i int) digest { return d.with(fmt.Sprint(i)) }

// id returns prefix and up to 32 letters and digits.
func (d digest) id(prefix string, length int) string {
	id, source := []byte(prefix), d.with(prefix)
	for _, b := range source[:length] {
		id = append(id, alphanumerics[int(b)%len(alphanumerics)])
	}
	return string(id)
}

// seedOf hashes a request, leaving out whether it streams, so that both forms get one answer.
func seedOf(root *tree.Node) (seed digest) {
	for _, member := range root.Members() {
		if !among(member.Key(), "stream stream_options") {
			seed = seed.with(member.Key()).with(member.JSON())
		}
	}
	return seed
}

// seal signs content, and carries the history that it is bound to, if any.
// There is no secret: it has to catch mistakes, not forgers.
func seal(content string, history digest) string {
	check := history.with(content)
	return base64.StdEncoding.EncodeToString(append(history[:], check[:16]...))
}

// unseal reports whether signature was issued for content, and for which history.
func unseal(signature, content string) (history digest, ok bool) {
	raw, err := base64.StdEncoding.DecodeString(signature)
	if err != nil || len(raw) < len(history) {
		return history, false
	}
	history = digest(raw)
	check := history.with(content)
	return history, bytes.Equal(raw[len(history):], check[:16])
}

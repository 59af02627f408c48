// Package match says when two JSON requests are the same, for recordings and for the reply cache.
//
// White space, the escapes in strings and the order of an object's keys make no difference. The order of a schema's
// properties does, since a model writes its answer in that order. Numbers are compared as they are written.
package match

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Canonical returns the form that a JSON text shares with all that match it. A text that is not JSON, or that has a key
// twice, is returned as it is, and so matches only itself.
func Canonical(text []byte) jsonx.Value {
	root, err := jsonx.ParseTree(text, jsonx.TreeRules{
		MaxDepth: jsonx.MaxDepth,
		MaxNodes: math.MaxInt,
		IsWhole:  func([]byte, int) bool { return false },
	})
	if err != nil {
		return text
	}
	w := jsonx.Writer{Buf: make([]byte, 0, len(text))}
	write(&w, root)
	return w.Buf
}

// Digest returns the SHA-256 of a text's [Canonical] form, in hexadecimal.
func Digest(text []byte) string {
	sum := sha256.Sum256(Canonical(text))
	return hex.EncodeToString(sum[:])
}

// keepsOrder reports whether the order of the members matters in the object that stands under a key.
func keepsOrder(key string) bool { return key == "properties" }

func write(w *jsonx.Writer, node *jsonx.Node) {
	switch node.Value.Kind() {
	case '{':
		if !keepsOrder(string(node.Key)) {
			slices.SortFunc(node.Children, func(a, b jsonx.Node) int { return bytes.Compare(a.Key, b.Key) })
		}
		w.Open('{')
		for i := range node.Children {
			write(w.Key(string(node.Children[i].Key)), &node.Children[i])
		}
		w.Close('}')
	case '[':
		w.Open('[')
		for i := range node.Children {
			write(w, &node.Children[i])
		}
		w.Close(']')
	default:
		w.Raw(node.Value)
	}
}

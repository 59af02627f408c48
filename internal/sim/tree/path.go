package tree

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// DotPath names the place of n as Anthropic does: messages.0.content.
func (n *Node) DotPath() string {
	if n == nil || n.parent == nil {
		return ""
	}
	return strings.TrimPrefix(n.parent.DotPath()+"."+n.key, ".")
}

// BracketPath names the place of n as OpenAI does: messages[0].content.
func (n *Node) BracketPath() string {
	if n == nil || n.parent == nil {
		return ""
	}
	if n.parent.kind == Array {
		return n.parent.BracketPath() + "[" + n.key + "]"
	}
	return strings.TrimPrefix(n.parent.BracketPath()+"."+n.key, ".")
}

// Resolve follows a local reference such as #/$defs/row from n. It returns nil for any other reference.
func (n *Node) Resolve(ref string) *Node {
	if ref == "#" {
		return n
	}
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	for key := range jsontext.Pointer("/" + unescape(pointer)).Tokens() {
		n = n.Get(key)
	}
	return n
}

func unescape(fragment string) string {
	if plain, err := url.PathUnescape(fragment); err == nil {
		return plain
	}
	return fragment
}

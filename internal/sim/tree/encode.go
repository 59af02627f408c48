package tree

import "github.com/go-json-experiment/json/jsontext"

// JSON returns n as compact JSON. An absent value is null.
func (n *Node) JSON() string { return string(n.appendJSON(nil)) }

// MarshalJSON lets a reply echo a piece of its request.
func (n *Node) MarshalJSON() ([]byte, error) { return n.appendJSON(nil), nil }

func (n *Node) appendJSON(dst []byte) []byte {
	switch n.Kind() {
	case Absent:
		return append(dst, "null"...)
	case String:
		return appendQuoted(dst, n.text)
	case Array:
		return n.appendChildren(dst, '[', ']')
	case Object:
		return n.appendChildren(dst, '{', '}')
	default:
		return append(dst, n.text...)
	}
}

func (n *Node) appendChildren(dst []byte, opening, closing byte) []byte {
	dst = append(dst, opening)
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == Object {
			dst = appendQuoted(dst, child.key)
			dst = append(dst, ':')
		}
		dst = child.appendJSON(dst)
	}
	return append(dst, closing)
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 is replaced, which will do
	return dst
}

// Package tree holds JSON as a tree that keeps key order and digits.
//
// Every method accepts a nil node, which stands for an absent value, and a
// node knows where it stands, so that a refusal can name the place.
package tree

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is a JSON type, under its JSON Schema name.
type Kind string

// The kinds of node.
const (
	Absent Kind = ""
	Null   Kind = "null"
	Bool   Kind = "boolean"
	Number Kind = "number"
	String Kind = "string"
	Array  Kind = "array"
	Object Kind = "object"
)

// Node is one JSON value.
type Node struct {
	kind     Kind
	text     string // a string's value, or another scalar's literal
	key      string // the name or index under parent
	parent   *Node
	children []*Node
}

// Parse reads data, which must hold exactly one value.
func Parse(data []byte) (*Node, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	n, err := read(dec)
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected content after the value")
	}
	return n, nil
}

// Leading returns the value that text starts with, or nil.
func Leading(text string) *Node {
	n, _ := read(jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)))
	return n
}

func read(dec *jsontext.Decoder) (*Node, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readChildren(dec, Object, '}')
	case '[':
		return readChildren(dec, Array, ']')
	case '"':
		return Scalar(String, token.String()), nil
	case '0':
		return Scalar(Number, token.String()), nil
	case 'n':
		return Scalar(Null, "null"), nil
	default:
		return Scalar(Bool, token.String()), nil
	}
}

func readChildren(dec *jsontext.Decoder, kind Kind, end jsontext.Kind) (*Node, error) {
	n := New(kind)
	for dec.PeekKind() != end {
		key := strconv.Itoa(len(n.children))
		if kind == Object {
			name, err := dec.ReadToken()
			if err != nil {
				return nil, err
			}
			key = name.String()
		}
		child, err := read(dec)
		if err != nil {
			return nil, err
		}
		child.key, child.parent = key, n
		n.children = append(n.children, child)
	}
	_, err := dec.ReadToken()
	return n, err
}

// New returns an empty array or object.
func New(kind Kind) *Node { return &Node{kind: kind} }

// Scalar returns a string with the given value, or another scalar with the given literal.
func Scalar(kind Kind, text string) *Node { return &Node{kind: kind, text: text} }

// Add appends a copy of child to an object or, ignoring key, to an array.
func (n *Node) Add(key string, child *Node) {
	added := *child
	added.key, added.parent = key, n
	n.children = append(n.children, &added)
}

// Kind returns the type of n.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// Given reports whether n is present and not null.
func (n *Node) Given() bool { return n != nil && n.kind != Null }

// Key returns the name or index that n has in its parent.
func (n *Node) Key() string {
	if n == nil {
		return ""
	}
	return n.key
}

// Get follows keys, which are names or indexes, down from n.
func (n *Node) Get(keys ...string) *Node {
	if n == nil || len(keys) == 0 {
		return n
	}
	for _, child := range n.children {
		if child.key == keys[0] {
			return child.Get(keys[1:]...)
		}
	}
	return nil
}

// Items returns the elements of an array.
func (n *Node) Items() []*Node {
	if n.Kind() != Array {
		return nil
	}
	return n.children
}

// Members returns the values of an object, in order.
func (n *Node) Members() []*Node {
	if n.Kind() != Object {
		return nil
	}
	return n.children
}

// Str returns the string at keys, or "".
func (n *Node) Str(keys ...string) string {
	if n = n.Get(keys...); n.Kind() != String {
		return ""
	}
	return n.text
}

// Strings returns a lone string, or the strings in an array.
func (n *Node) Strings() []string {
	if n.Kind() == String {
		return []string{n.text}
	}
	var all []string
	for _, item := range n.Items() {
		if item.kind == String {
			all = append(all, item.text)
		}
	}
	return all
}

// True reports whether n is true.
func (n *Node) True() bool { return n.Kind() == Bool && n.text == "true" }

// False reports whether n is false, which an absent value is not.
func (n *Node) False() bool { return n.Kind() == Bool && n.text == "false" }

// Float returns the number in n, or fallback.
func (n *Node) Float(fallback float64) float64 {
	if n.Kind() != Number {
		return fallback
	}
	f, _ := strconv.ParseFloat(n.text, 64) // out of range gives an infinity, which compares well
	return f
}

// Int returns the number in n, held within 32 bits, or fallback.
func (n *Node) Int(fallback int) int {
	return int(max(min(n.Float(float64(fallback)), 1<<31-1), -1<<31))
}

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

// Resolve follows a local reference such as #/$defs/row from n.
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
		return append(n.appendChildren(append(dst, '[')), ']')
	case Object:
		return append(n.appendChildren(append(dst, '{')), '}')
	default:
		return append(dst, n.text...)
	}
}

func (n *Node) appendChildren(dst []byte) []byte {
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == Object {
			dst = append(appendQuoted(dst, child.key), ':')
		}
		dst = child.appendJSON(dst)
	}
	return dst
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 is replaced, which will do
	return dst
}

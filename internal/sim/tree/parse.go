package tree

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Parse reads data, which must hold exactly one value. A name may stand twice in an object.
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

// Leading returns the value that text starts with, or nil. It ignores whatever follows.
func Leading(text string) *Node {
	dec := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	n, err := read(dec)
	if err != nil {
		return nil
	}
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
	case '0': // any number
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
		child.key = key
		child.parent = n
		n.children = append(n.children, child)
	}

	if _, err := dec.ReadToken(); err != nil { // the closing bracket
		return nil, err
	}
	return n, nil
}

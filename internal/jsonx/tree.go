package jsonx

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Node is a value with its members or items already found, so that reading all of a large text takes one pass.
// It shares the text's memory.
type Node struct {
	// Key is set on an object's member.
	Key   []byte
	Value Value
	// Children is empty for a value that was left whole.
	Children []Node
	// offset is where Value begins in the text.
	offset int
}

// TreeRules says how much of a text [ParseTree] takes apart.
type TreeRules struct {
	MaxDepth, MaxNodes int
	// IsWhole picks the members whose values are only checked, for their syntax and their depth.
	// The root's members are at depth 1.
	IsWhole func(key []byte, depth int) bool
}

// The errors of ParseTree, beside a [*RepeatedKeyError].
var (
	ErrSyntax  = errors.New("it is not valid JSON")
	ErrTooDeep = errors.New("it is nested too deeply")
	ErrTooFull = errors.New("it has too many values")
)

// RepeatedKeyError is for an object that has a key twice. Readers disagree on which of the values counts.
type RepeatedKeyError struct {
	Key    string
	Offset int
}

func (e *RepeatedKeyError) Error() string {
	return "an object has the key " + strconv.Quote(e.Key) + " twice"
}

// ParseTree reads a text that is exactly one value.
func ParseTree(text []byte, rules TreeRules) (*Node, error) {
	p := treeParser{Scanner: Scan(text), rules: rules}
	root := p.node(1)
	switch {
	case p.err != nil:
		return nil, p.err
	case !p.Done():
		return nil, ErrSyntax
	}
	return &root, nil
}

type treeParser struct {
	Scanner
	rules TreeRules
	// open holds the children of every value that has yet to end.
	open  []Node
	count int
	err   error
}

func (p *treeParser) failWith(err error) {
	if !p.failed {
		p.err = err
	}
	p.Fail()
}

func (p *treeParser) node(depth int) Node {
	kind := p.Peek()
	if kind != '{' && kind != '[' {
		return p.wholeNode(depth)
	}
	if depth > p.rules.MaxDepth {
		p.failWith(ErrTooDeep)
		return Node{}
	}

	start := p.pos
	first := len(p.open)
	if kind == '{' {
		p.members(depth)
		p.refuseRepeats(p.open[first:])
	} else {
		for range p.Elements() {
			p.add(p.node(depth + 1))
		}
	}
	children := slices.Clone(p.open[first:])
	p.open = p.open[:first]
	return Node{Value: p.data[start:p.pos], Children: children, offset: start}
}

func (p *treeParser) wholeNode(depth int) Node {
	p.skipSpace()
	start := p.pos
	hadFailed := p.failed
	// The scanner has a bound of its own. Begun this much deeper, it meets that at the rules' bound.
	headStart := max(MaxDepth-p.rules.MaxDepth, 0)
	p.skip(depth + headStart)
	if !p.failed {
		return Node{Value: p.data[start:p.pos], offset: start}
	}

	unbounded := Scan(p.data[start:])
	if !hadFailed && unbounded.Skip() != nil {
		p.err = ErrTooDeep
	}
	return Node{}
}

func (p *treeParser) members(depth int) {
	for ok := p.enter('{', '}'); ok; ok = p.more('}') {
		var scratch []byte
		key := p.Text(&scratch)
		p.Expect(':')

		var member Node
		if p.rules.IsWhole(key, depth) {
			member = p.wholeNode(depth + 1)
		} else {
			member = p.node(depth + 1)
		}
		member.Key = key
		p.add(member)
	}
}

func (p *treeParser) add(child Node) {
	p.count++
	if p.count > p.rules.MaxNodes {
		p.failWith(ErrTooFull)
	}
	p.open = append(p.open, child)
}

func (p *treeParser) refuseRepeats(members []Node) {
	const fewKeys = 16
	var seen map[string]bool
	if len(members) > fewKeys {
		seen = make(map[string]bool, len(members))
	}
	for i := range members {
		key := members[i].Key
		isRepeat := seen[string(key)]
		if seen == nil {
			isRepeat = slices.ContainsFunc(members[:i], func(other Node) bool { return bytes.Equal(other.Key, key) })
		} else {
			seen[string(key)] = true
		}
		if isRepeat {
			p.failWith(&RepeatedKeyError{Key: string(key), Offset: members[i].offset})
			return
		}
	}
}

// Get returns an object's member, or nil. It may be called on nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for i := range n.Children {
		if string(n.Children[i].Key) == key {
			return &n.Children[i]
		}
	}
	return nil
}

// PathTo returns the place of one of n's descendants, as in messages[2].role. For n itself it is empty.
func (n *Node) PathTo(target *Node) string {
	var path []byte
	for n != target && len(n.Children) > 0 {
		i := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].offset > target.offset }) - 1
		child := &n.Children[max(i, 0)]
		switch {
		case n.Value[0] == '[':
			path = append(strconv.AppendInt(append(path, '['), int64(i), 10), ']')
		case len(path) > 0:
			path = append(append(path, '.'), child.Key...)
		default:
			path = append(path, child.Key...)
		}
		n = child
	}
	return string(path)
}

// Text returns a string's content. The text that was parsed must be valid UTF-8. Since its syntax is known to be good
// too, this copies from one escape to the next, which is several times as fast as [Value.Text] on prose.
func (n *Node) Text() string {
	rest := n.Value[len(`"`) : len(n.Value)-len(`"`)]
	var text strings.Builder
	text.Grow(len(rest))
	for {
		backslash := bytes.IndexByte(rest, '\\')
		if backslash < 0 {
			text.Write(rest)
			return text.String()
		}
		text.Write(rest[:backslash])
		escape := rest[backslash+1:]
		if escape[0] == 'u' {
			r, length := readUnicodeEscape(escape)
			text.WriteRune(r)
			rest = escape[length:]
		} else {
			text.WriteByte(escapedBytes[escape[0]])
			rest = escape[1:]
		}
	}
}

// escapedBytes holds what each letter after a backslash stands for.
var escapedBytes = [...]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readUnicodeEscape reads what follows its backslash. Half of a surrogate pair gives U+FFFD.
func readUnicodeEscape(escape []byte) (r rune, length int) {
	const unicodeLength = len("u0000")
	r = codeUnit(escape)
	second, hasSecond := bytes.CutPrefix(escape[unicodeLength:], []byte(`\`))
	if utf16.IsSurrogate(r) && hasSecond && second[0] == 'u' {
		if pair := utf16.DecodeRune(r, codeUnit(second)); pair != utf8.RuneError {
			return pair, len(`u0000\u0000`)
		}
	}
	return r, unicodeLength
}

func codeUnit(escape []byte) rune {
	unit, _ := strconv.ParseUint(string(escape[len("u"):len("u0000")]), 16, 16) // the scanner has checked the digits
	return rune(unit)
}

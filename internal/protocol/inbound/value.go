package inbound

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// Value is a place in a client's body, which may hold nothing. A null counts as nothing, since clients echo many.
//
// Reading a value as the wrong type gives a zero result, and fails the request with an error that names the place.
// So a reader goes on as if all were well, and asks [Request.Finish] once.
type Value struct {
	in *Request
	// node is nil if the key is missing. The place is then that key of parent.
	node, parent *jsonx.Node
	key          string
}

// Path returns the place, as in messages[2].role.
func (v Value) Path() string {
	if v.node != nil {
		return textx.Excerpt(v.in.root.PathTo(v.node), maxPath)
	}
	if v.parent == v.in.root {
		return v.key
	}
	return v.in.root.PathTo(v.parent) + "." + v.key
}

// maxPath bounds a path, which may hold a key of the client's choosing.
const maxPath = 200

// Fail refuses the request, unless something else already has.
func (v Value) Fail(format string, args ...any) {
	if v.in.err == nil {
		v.in.err = errs.Invalid(v.Path(), format, args...)
	}
}

// Raw returns the value as it was written, or nil.
func (v Value) Raw() jsonx.Value {
	if !v.Present() {
		return nil
	}
	return v.node.Value
}

// Kind returns the value's first byte, or 0 if there is none.
func (v Value) Kind() byte {
	if !v.Present() {
		return 0
	}
	return v.node.Value[0]
}

// Present reports whether there is a value.
func (v Value) Present() bool { return v.node != nil && v.node.Value[0] != 'n' }

// Needed fails unless there is a value.
func (v Value) Needed() Value {
	if !v.Present() {
		v.Fail("this is required")
	}
	return v
}

// is reports whether there is a value of a kind. It fails on one of another.
func (v Value) is(kind byte, name string) bool {
	if v.Present() && v.Kind() != kind {
		v.Fail("expected %s", name)
	}
	return v.Kind() == kind
}

// Get returns a member of an object.
func (v Value) Get(key string) Value {
	if v.node == nil {
		return v // the place that is missing is the one to name
	}
	member := Value{in: v.in, parent: v.node, key: key}
	if v.is('{', "an object") {
		member.node = v.node.Get(key)
	}
	if key == "type" {
		v.refuseOtherSpellings(key)
	}
	return member
}

// refuseOtherSpellings is for a key on which the guards depend. Some servers take a key in any letter case, and so
// would read another value than AGX has.
func (v Value) refuseOtherSpellings(key string) {
	for i := range v.node.Children {
		child := &v.node.Children[i]
		if len(child.Key) == len(key) && string(child.Key) != key && strings.EqualFold(string(child.Key), key) {
			Value{in: v.in, node: child}.Fail("this key is spelled %s", key)
		}
	}
}

// Members yields those of an object that are not null.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is('{', "an object") {
			return
		}
		for i := range v.node.Children {
			member := Value{in: v.in, node: &v.node.Children[i]}
			if member.Present() && !yield(string(member.node.Key), member) {
				return
			}
		}
	}
}

// Items yields the items of a list. It stops early once the request has failed.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.is('[', "a list") {
			return
		}
		for i := range v.node.Children {
			if v.in.err != nil || !yield(Value{in: v.in, node: &v.node.Children[i]}) {
				return
			}
		}
	}
}

// Len returns the number of a list's items or an object's members.
func (v Value) Len() int {
	if v.node == nil {
		return 0
	}
	return len(v.node.Children)
}

// Object returns an object as it was written, or nil.
func (v Value) Object() jsonx.Value {
	if !v.is('{', "an object") {
		return nil
	}
	return v.Raw()
}

// Text returns a string.
func (v Value) Text() string {
	if !v.is('"', "a string") {
		return ""
	}
	return v.node.Text()
}

// Is reports whether the value is the string text. It never fails.
func (v Value) Is(text string) bool { return v.Raw().Is(text) }

// Texts returns a list of strings, for which one string may stand.
func (v Value) Texts() []string {
	if v.Kind() == '"' {
		return []string{v.Text()}
	}
	var texts []string
	for item := range v.Items() {
		texts = append(texts, item.Needed().Text())
	}
	return texts
}

// Flag returns true or false, or nil if there is no value.
func (v Value) Flag() *bool {
	switch v.Kind() {
	case 0:
		return nil
	case 't', 'f':
		return new(v.Kind() == 't')
	}
	v.Fail("expected true or false")
	return nil
}

// True reports whether the value is true.
func (v Value) True() bool {
	flag := v.Flag()
	return flag != nil && *flag
}

// Number returns a number, or nil if there is no value.
func (v Value) Number() *float64 {
	if !v.Present() {
		return nil
	}
	number, err := strconv.ParseFloat(string(v.Raw()), 64)
	if err != nil {
		v.Fail("expected a number")
		return nil
	}
	return &number
}

// Count returns a whole number that is not negative.
func (v Value) Count() int {
	number := v.Number()
	if number == nil {
		return 0
	}
	if *number < 0 || *number > math.MaxInt32 || *number != math.Trunc(*number) {
		v.Fail("expected a whole number from 0 to %d", math.MaxInt32)
		return 0
	}
	return int(*number)
}

// Integer returns a whole number of any size that fits, or nil if there is no value.
func (v Value) Integer() *int64 {
	if !v.Present() {
		return nil
	}
	integer, err := strconv.ParseInt(string(jsonx.PlainIntegers(v.Raw())), 10, 64)
	if err != nil {
		v.Fail("expected a whole number")
		return nil
	}
	return &integer
}

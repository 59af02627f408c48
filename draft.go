package agx

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/schema"
)

// Draft is a view of JSON that is still arriving, for display. It cannot be
// decoded or marshalled, so it is never taken for the final value, which comes
// in the JSONDone event. Adding a delta costs time in line with the delta alone.
//
// The zero value is an empty draft.
type Draft struct {
	root    *DraftValue
	open    []*DraftValue // the objects and lists being filled
	current *DraftValue   // the string or other scalar being read
	key     *DraftValue   // the key that the next value goes under
	escape  []byte        // the escape that is being read
	half    rune          // the first half of a surrogate pair, until the second comes
	stopped bool
}

// DraftValue is a place in a Draft. The methods of a nil value return zero results.
type DraftValue struct {
	kind     byte // '{', '[', '"', or '0' for any other scalar
	complete bool
	name     string
	text     strings.Builder
	children []*DraftValue
	byName   map[string]*DraftValue // made once an object is large
}

// Add reads the next piece of text, as in the Part of a JSONDelta or a ToolCallDelta.
// It skips an opening code fence, and ignores all that follows a fault.
func (d *Draft) Add(delta string) {
	for i := 0; i < len(delta) && !d.stopped; {
		switch {
		case d.current == nil:
			d.begin(delta[i])
			i++
		case d.current.kind == '"':
			i += d.readString(delta[i:])
		case strings.IndexByte(",]} \t\r\n`", delta[i]) >= 0:
			d.finish(d.current)
		default:
			d.current.text.WriteByte(delta[i])
			i++
		}
	}
}

func (d *Draft) begin(c byte) {
	switch c {
	case ' ', '\t', '\r', '\n', ',', ':':
	case '}', ']':
		if d.stopped = len(d.open) == 0; !d.stopped {
			closed := d.open[len(d.open)-1]
			d.open, d.key = d.open[:len(d.open)-1], nil
			d.finish(closed)
		}
	case '{', '[':
		v := &DraftValue{kind: c}
		d.place(v)
		d.open = append(d.open, v)
		d.stopped = d.stopped || len(d.open) > schema.MaxDepth
	case '"':
		d.current = &DraftValue{kind: c}
		if n := len(d.open); n > 0 && d.open[n-1].kind == '{' && d.key == nil {
			d.key = d.current
		} else {
			d.place(d.current)
		}
	default:
		if d.root != nil { // before the root, this is a fence or a remark
			d.current = &DraftValue{kind: '0'}
			d.current.text.WriteByte(c)
			d.place(d.current)
		}
	}
}

func (d *Draft) place(v *DraftValue) {
	if len(d.open) == 0 {
		d.root = v
		return
	}
	parent := d.open[len(d.open)-1]
	if parent.kind == '{' {
		if d.stopped = d.key == nil; d.stopped {
			return
		}
		v.name, d.key = d.key.text.String(), nil
	}
	parent.children = append(parent.children, v)
	if parent.byName != nil {
		parent.byName[v.name] = v
	} else if parent.kind == '{' && len(parent.children) > 16 {
		parent.byName = map[string]*DraftValue{}
		for _, child := range parent.children {
			parent.byName[child.name] = child
		}
	}
}

func (d *Draft) finish(v *DraftValue) {
	v.complete, d.current, d.stopped = true, nil, v == d.root
}

// readString consumes some of text, which is inside a string, and returns how much.
func (d *Draft) readString(text string) int {
	if len(d.escape) > 0 || text[0] == '\\' {
		d.readEscape(text[0])
		return 1
	}
	d.dropHalf()
	if text[0] == '"' {
		d.finish(d.current)
		return 1
	}
	end := strings.IndexAny(text, `"\`)
	if end < 0 {
		end = len(text)
	}
	d.current.text.WriteString(text[:end])
	return end
}

func (d *Draft) readEscape(c byte) {
	d.escape = append(d.escape, c)
	if n := len(d.escape); n == 1 || (d.escape[1] == 'u' && n < len(`\u0000`)) {
		return
	}
	r, ok := unescape(d.escape)
	d.escape, d.stopped = d.escape[:0], !ok
	switch pair := utf16.DecodeRune(d.half, r); {
	case !ok:
	case pair != utf8.RuneError:
		d.half = 0
		d.current.text.WriteRune(pair)
	case r&0xFC00 == 0xD800:
		d.dropHalf()
		d.half = r
	default:
		d.dropHalf()
		d.current.text.WriteRune(r)
	}
}

func unescape(escape []byte) (r rune, ok bool) {
	if i := strings.IndexByte(`"\/bfnrt`, escape[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), true
	}
	code, err := strconv.ParseUint(string(escape[2:]), 16, 16)
	return rune(code), err == nil
}

// dropHalf marks the place of half a surrogate pair that stands alone.
func (d *Draft) dropHalf() {
	if d.half != 0 {
		d.half = 0
		d.current.text.WriteRune(utf8.RuneError)
	}
}

// Root returns the value so far, or nil before it begins.
func (d *Draft) Root() *DraftValue {
	if first := d.root.Index(0); first != nil && first.name == schema.WrapperKey {
		return first
	}
	return d.root
}

// Get returns the value under an object's key, or nil.
func (v *DraftValue) Get(key string) *DraftValue {
	if v == nil || v.kind != '{' {
		return nil
	}
	if v.byName != nil {
		return v.byName[key]
	}
	for _, child := range slices.Backward(v.children) { // of a repeated key, the last counts
		if child.name == key {
			return child
		}
	}
	return nil
}

// Len returns the number of a list's items, or of an object's members, so far.
func (v *DraftValue) Len() int {
	if v == nil {
		return 0
	}
	return len(v.children)
}

// Index returns a list's item or an object's member, or nil.
func (v *DraftValue) Index(i int) *DraftValue {
	if i < 0 || i >= v.Len() {
		return nil
	}
	return v.children[i]
}

// Key returns the key that the value stands under.
func (v *DraftValue) Key() string {
	if v == nil {
		return ""
	}
	return v.name
}

// Text returns a string's content so far. A number, true, false or null has
// text only once it is whole, so that 483 is never shown as 48.
func (v *DraftValue) Text() string {
	if v == nil || (v.kind == '0' && !v.complete) {
		return ""
	}
	return v.text.String()
}

// Complete reports whether the value's end has arrived. It has not been validated.
func (v *DraftValue) Complete() bool { return v != nil && v.complete }

package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textfile"
	"github.com/agx-framework/agx/internal/textx"
)

// fileNode is a value in a file. Every format is read through it, so that they all have the same rules. The Path of its
// errors is its own, which the format's reader then turns into a line.
type fileNode struct {
	value jsonx.Value
	// spelt has the shape of value. Its scalars have the file's spelling, which JSON may lack, as with .5 and True.
	spelt jsonx.Value
	// key is set on a member of a mapping.
	key string
	// path is as in cases[2].expect.
	path string
}

// maxShownInFile bounds what a message quotes of a file.
const maxShownInFile = 60

func (n fileNode) refuse(format string, args ...any) error {
	return errs.Invalid(n.path, format, args...)
}

func (n fileNode) isMapping() bool { return n.value.Kind() == '{' }
func (n fileNode) isList() bool    { return n.value.Kind() == '[' }
func (n fileNode) isScalar() bool  { return n.value.Present() && !n.isMapping() && !n.isList() }

// spelling is for a scalar.
func (n fileNode) spelling() string { return n.spelt.TextOrRaw() }

func (n fileNode) mismatch(expected string) error {
	switch {
	case n.isMapping():
		return n.refuse("expected %s, found a mapping", expected)
	case n.isList():
		return n.refuse("expected %s, found a list", expected)
	case n.isScalar():
		return n.refuse("expected %s, found %q", expected, textx.Excerpt(n.spelling(), maxShownInFile))
	}
	const advice = "give a value, in quotes if it is the word null, or leave it out"
	return n.refuse("expected %s, found nothing; %s", expected, advice)
}

// pathTo returns the path of something within the node, such as role or content[0].text.
func (n fileNode) pathTo(inner string) string {
	if n.path == "" || inner == "" {
		return n.path + inner
	}
	return n.path + "." + inner
}

// members returns those of a mapping, in order.
func (n fileNode) members() ([]fileNode, error) {
	if !n.isMapping() {
		return nil, n.mismatch("a mapping of keys")
	}
	var members []fileNode
	for key, value := range n.value.Members() {
		if len(members) == maxFileItems {
			return nil, n.refuse("there are more than %d keys", maxFileItems)
		}
		shown := strconv.Quote(textx.Excerpt(key, maxShownInFile)) // for its escapes
		members = append(members, fileNode{value: value, key: key, path: n.pathTo(shown[1 : len(shown)-1])})
	}
	i := 0
	for _, spelt := range n.spelt.Fields() {
		members[i].spelt = spelt
		i++
	}
	return members, nil
}

// items returns those of a list. Anything else is the only item of one.
func (n fileNode) items() ([]fileNode, error) {
	if !n.isList() {
		return []fileNode{n}, nil
	}
	var items []fileNode
	for i, value := range n.value.Items() {
		if i == maxFileItems {
			return nil, n.refuse("there are more than %d items", maxFileItems)
		}
		items = append(items, fileNode{value: value, path: fmt.Sprintf("%s[%d]", n.path, i)})
	}
	for i, spelt := range n.spelt.Items() {
		items[i].spelt = spelt
	}
	return items, nil
}

// fileFields holds what reads each key of a mapping.
type fileFields map[string]func(fileNode) error

// into returns what reads a key's value into a field.
func into[T any](field *T, read func(fileNode) (T, error)) func(fileNode) error {
	return func(n fileNode) error {
		value, err := read(n)
		*field = value
		return err
	}
}

// keep returns what keeps a key's node, for reading later.
func keep(field **fileNode) func(fileNode) error {
	return func(n fileNode) error {
		*field = &n
		return nil
	}
}

// listOf returns what reads a list, or one item in its place.
func listOf[T any](read func(fileNode) (T, error)) func(fileNode) ([]T, error) {
	return func(n fileNode) ([]T, error) {
		items, err := n.items()
		if err != nil {
			return nil, err
		}
		var list []T
		for _, item := range items {
			value, err := read(item)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	}
}

func (f fileFields) keys() []string { return slices.Sorted(maps.Keys(f)) }

// find returns the key that is spelt so, in any letter case and with any separators, or "".
func (f fileFields) find(spelling string) string {
	if f[spelling] != nil {
		return spelling
	}
	folded := textfile.Fold(spelling)
	for key := range f {
		if strings.ReplaceAll(key, "_", "") == folded {
			return key
		}
	}
	return ""
}

// read reads each member of a mapping. It refuses a key that is unknown, or that is there in two spellings.
func (n fileNode) read(fields fileFields) error {
	members, err := n.members()
	if err != nil {
		return err
	}
	var seen []string
	for _, member := range members {
		key := fields.find(member.key)
		switch {
		case key == "" && new(Expect).fileFields().find(member.key) != "":
			return member.refuse("unknown key here; a check goes under expect")
		case key == "":
			return member.refuse("unknown key%s", textx.Suggest(member.key, fields.keys()))
		case slices.Contains(seen, key):
			return member.refuse("this key is given twice")
		}
		seen = append(seen, key)
		if err := fields[key](member); err != nil {
			return err
		}
	}
	return nil
}

// text reads any scalar.
func (n fileNode) text() (string, error) {
	if !n.isScalar() {
		return "", n.mismatch("text")
	}
	return n.spelling(), nil
}

// filledText is for a key whose empty text would mean that it was not given.
func (n fileNode) filledText() (string, error) {
	text, err := n.text()
	if err == nil && text == "" {
		return "", n.refuse("it is empty; give some text, or leave it out")
	}
	return text, err
}

func (n fileNode) flag() (bool, error) {
	switch strings.ToLower(strings.TrimSpace(n.spelling())) {
	case "true", "yes":
		return true, nil
	case "false", "no":
		return false, nil
	}
	return false, n.mismatch("true or false")
}

// json reads any value but null. An object or a list may also be pasted as text.
func (n fileNode) json() (json.RawMessage, error) {
	if !n.value.Present() {
		return nil, n.refuse("it has no value; give one, or leave it out")
	}
	pasted, _, err := parseFileJSON([]byte(n.value.Text()))
	if err == nil && (pasted.isMapping() || pasted.isList()) {
		return json.RawMessage(jsonx.Compact(pasted.value)), nil
	}
	return json.RawMessage(jsonx.Compact(n.value)), nil
}

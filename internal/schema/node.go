package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// node is a subschema with its keywords indexed.
type node struct {
	text       jsonx.Value
	keywords   map[string]jsonx.Value
	properties map[string]jsonx.Value
	required   map[string]bool
}

// node indexes a subschema, which must be a slice of s.root.
func (s *Schema) node(text jsonx.Value) *node {
	if len(text) == 0 {
		return &node{}
	}
	if n, ok := s.nodes.Load(&text[0]); ok {
		return n.(*node)
	}
	n := &node{text: text, keywords: index(text), required: map[string]bool{}}
	n.properties = index(n.keywords["properties"])
	for _, name := range n.keywords["required"].Items() {
		n.required[name.Text()] = true
	}
	first, _ := s.nodes.LoadOrStore(&text[0], n) // callers compare nodes by address
	return first.(*node)
}

// index maps the tokens of a JSON pointer to an object's members or a list's items.
func index(parent jsonx.Value) map[string]jsonx.Value {
	members := map[string]jsonx.Value{}
	for key, value := range parent.Members() {
		members[key] = value
	}
	for i, item := range parent.Items() {
		members[strconv.Itoa(i)] = item
	}
	return members
}

func (n *node) has(keywords ...string) bool {
	for _, keyword := range keywords {
		if n.keywords[keyword] != nil {
			return true
		}
	}
	return false
}

// types returns the declared types, or those that the other keywords imply.
func (n *node) types() []string {
	declared := n.keywords["type"]
	var types []string
	add := func(name string) {
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	switch {
	case declared.Kind() == '"':
		add(declared.Text())
	case declared != nil:
		for _, name := range declared.Items() {
			add(name.Text())
		}
	case n.has("const"):
		add(typeOf(n.keywords["const"]))
	case n.has("enum"):
		for _, choice := range n.keywords["enum"].Items() {
			add(typeOf(choice))
		}
	case n.has("properties"):
		add("object")
	case n.has("items"):
		add("array")
	}
	return types
}

func typeOf(v jsonx.Value) string {
	switch v.Kind() {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// resolve follows a JSON pointer into the schema, and returns nil for any other reference.
func (s *Schema) resolve(ref string) jsonx.Value {
	pointer, err := url.PathUnescape(ref)
	if err != nil || (pointer != "#" && !strings.HasPrefix(pointer, "#/")) {
		return nil
	}
	at := s.root
	for _, token := range strings.Split(pointer, "/")[1:] {
		token = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
		at = s.node(at).keywords[token]
	}
	return at
}

// alternatives lists every subschema that may describe a value where the given
// ones apply: themselves, their references and their branches.
func (s *Schema) alternatives(schemas ...jsonx.Value) []*node {
	var found []*node
	seen := map[*node]bool{}
	var visit func(jsonx.Value)
	visit = func(text jsonx.Value) {
		n := s.node(text)
		if text == nil || seen[n] {
			return
		}
		seen[n] = true
		if !n.has("$ref", "anyOf", "oneOf", "allOf") || n.has("properties", "items", "enum") {
			found = append(found, n)
		}
		if n.has("$ref") {
			visit(s.resolve(n.keywords["$ref"].Text()))
		}
		for _, keyword := range [...]string{"anyOf", "oneOf", "allOf"} {
			for _, branch := range n.keywords[keyword].Items() {
				visit(branch)
			}
		}
	}
	for _, text := range schemas {
		visit(text)
	}
	return found
}

func (s *Schema) admitsNull(text jsonx.Value) bool {
	for _, n := range s.alternatives(text) {
		types := n.types()
		admits := len(types) == 0 || slices.Contains(types, "null")
		admits = admits && !n.keywords["const"].Present()
		if n.has("enum") {
			listed := false
			for _, choice := range n.keywords["enum"].Items() {
				listed = listed || !choice.Present()
			}
			admits = admits && listed
		}
		if admits {
			return true
		}
	}
	return false
}

// admitsTypeOf reports whether a subschema may take a value of this one's type.
func (s *Schema) admitsTypeOf(text, value jsonx.Value) bool {
	name := typeOf(value)
	return slices.ContainsFunc(s.alternatives(text), func(n *node) bool {
		types := n.types()
		return len(types) == 0 || slices.Contains(types, name) || (name == "number" && slices.Contains(types, "integer"))
	})
}

// mapRefs returns a schema with each $ref replaced. It goes by keyword, so a
// property or an example that is named "$ref" is left alone.
func mapRefs(schema jsonx.Value, replace func(string) string) jsonx.Value {
	var w jsonx.Writer
	switch schema.Kind() {
	case '[':
		w.Open('[')
		for _, item := range schema.Items() {
			w.Raw(mapRefs(item, replace))
		}
		return w.Close(']').Buf
	case '{':
	default:
		return schema
	}
	w.Open('{')
	for keyword, value := range schema.Members() {
		w.Key(keyword)
		switch keyword {
		case "$ref":
			w.String(replace(value.Text()))
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			w.Open('{')
			for name, inner := range value.Members() {
				w.Key(name).Raw(mapRefs(inner, replace))
			}
			w.Close('}')
		case "items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames",
			"unevaluatedItems", "unevaluatedProperties", "anyOf", "oneOf", "allOf", "not", "if", "then", "else":
			w.Raw(mapRefs(value, replace))
		default:
			w.Raw(value)
		}
	}
	return w.Close('}').Buf
}

package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
)

// rewriter holds the state of one Fit.
type rewriter struct {
	source   *Schema
	rules    rules
	defs     map[*node]*definition
	order    []*definition
	names    map[string]bool // of the definitions
	obstacle string

	properties, enumValues, characters, optional, unions int
}

// definition is the target of a reference, moved under $defs.
type definition struct {
	name, ref string
	text      jsonx.Value
	open      bool // still being rewritten, so a reference to it is recursion
}

func (r *rewriter) refuse(format string, args ...any) {
	if r.obstacle == "" {
		r.obstacle = fmt.Sprintf(format, args...)
	}
}

func (r *rewriter) limit(count, most int, what string) {
	if most > 0 && count > most {
		r.refuse("it has more than %d %s", most, what)
	}
}

func (r *rewriter) checkTotals() {
	r.limit(r.properties, r.rules.properties, "properties")
	r.limit(r.enumValues, r.rules.enumValues, "enum values")
	r.limit(r.characters, r.rules.characters, "characters of names and values")
	r.limit(r.optional, r.rules.optional, "optional properties")
	r.limit(r.unions, r.rules.unions, "unions")
}

func (r *rewriter) rewrite(text jsonx.Value, depth int) jsonx.Value {
	n := r.source.node(text)
	for _, keyword := range inexpressible {
		if n.has(keyword) {
			r.refuse("it uses %s", keyword)
		}
	}
	if n.has("$id") && len(text) != len(r.source.root) {
		r.refuse("it nests an $id")
	}
	if r.obstacle != "" {
		return jsonx.Value("{}")
	}
	if n.has("$ref", "allOf", "anyOf", "oneOf") {
		return r.describe(n, r.composed(n, depth))
	}
	return r.describe(n, r.typed(n, depth))
}

// composed rewrites a reference or a union, which must stand alone.
func (r *rewriter) composed(n *node, depth int) jsonx.Value {
	shapes := 0
	for _, keyword := range append([]string{"$ref"}, structural...) {
		if n.has(keyword) {
			shapes++
		}
	}
	if shapes > 1 {
		r.refuse("it combines a reference or a union with other keywords")
	}
	var w jsonx.Writer
	if n.has("$ref") {
		return w.Open('{').Field("$ref", r.reference(n.keywords["$ref"].Text(), depth)).Close('}').Buf
	}
	if all := n.keywords["allOf"]; all != nil {
		if only := all.First(); len(only) == len(all)-len("[]") {
			return r.rewrite(only, depth)
		}
		r.refuse("it uses allOf")
	}
	r.unions++
	w.Open('{').Key("anyOf").Open('[')
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		for _, branch := range n.keywords[keyword].Items() {
			w.Raw(r.rewrite(branch, depth))
		}
	}
	return w.Close(']').Close('}').Buf
}

func (r *rewriter) reference(ref string, depth int) string {
	target := r.source.resolve(ref)
	if target == nil {
		r.refuse("its reference %q is not a JSON pointer", ref)
		return ref
	}
	n := r.source.node(target)
	if d := r.defs[n]; d != nil {
		if d.open && !r.rules.recursion {
			r.refuse("it is recursive")
		}
		return d.ref
	}
	name := "root"
	if ref != "#" {
		name = ids.Name(ref[strings.LastIndexByte(ref, '/')+1:])
	}
	for r.names[name] {
		name += "_" + strconv.Itoa(len(r.order))
	}
	d := &definition{name: name, ref: "#/$defs/" + name, open: true}
	r.defs[n], r.names[name], r.order = d, true, append(r.order, d)
	r.characters += len(name)
	d.text = r.rewrite(target, depth)
	d.open = false
	return d.ref
}

func (r *rewriter) typed(n *node, depth int) jsonx.Value {
	types := n.types()
	isObject, isArray := slices.Contains(types, "object"), slices.Contains(types, "array")
	r.checkShape(n, len(types), isObject, isArray)
	if isObject || isArray {
		depth++
		r.limit(depth, r.rules.depth, "levels")
	}
	var w jsonx.Writer
	w.Open('{')
	if len(types) > 1 {
		r.unions++
		w.Key("type").Strings(types)
	} else if len(types) == 1 {
		w.Field("type", types[0])
	}
	if isObject {
		r.object(&w, n, depth)
	}
	if isArray {
		w.Key("items").Raw(r.rewrite(n.keywords["items"], depth))
	}
	for keyword, value := range n.text.Members() {
		if keyword == "enum" || keyword == "const" {
			r.countChoices(value)
			w.Key(keyword).Raw(value)
		} else if r.keeps(keyword, value) {
			w.Key(keyword).Raw(value)
		}
	}
	return w.Close('}').Buf
}

func (r *rewriter) checkShape(n *node, types int, isObject, isArray bool) {
	extra := n.keywords["additionalProperties"]
	switch {
	case types == 0:
		r.refuse("it has a value of any type")
	case (isObject || isArray) && n.has("enum", "const"):
		r.refuse("it has an enum of objects or lists")
	case isArray && n.keywords["items"].Kind() != '{':
		r.refuse("it has a list with no single type of item")
	case isObject && extra.Kind() != 'f' && (extra != nil || len(n.properties) == 0):
		r.refuse("it has a map, or an object that takes any key")
	}
}

func (r *rewriter) countChoices(value jsonx.Value) {
	count := 0
	for range value.Items() {
		count++
	}
	r.enumValues += count
	r.characters += len(value)
	if r.rules.enumValues > 0 && count > 250 {
		r.limit(len(value), 15000, "characters in one large enum")
	}
}

func (r *rewriter) object(w *jsonx.Writer, n *node, depth int) {
	var required []string
	listed := 0
	w.Key("properties").Open('{')
	for name, property := range n.keywords["properties"].Members() {
		r.properties++
		r.characters += len(name)
		text := r.rewrite(property, depth)
		switch {
		case n.required[name]:
			listed++
		case !r.rules.allRequired:
			r.optional++
		case !r.source.admitsNull(property):
			text = nullable(text)
		}
		if n.required[name] || r.rules.allRequired {
			required = append(required, name)
		}
		w.Key(name).Raw(text)
	}
	if listed < len(n.required) {
		r.refuse("it requires a key that it does not describe")
	}
	w.Close('}').Key("required").Strings(required).Key("additionalProperties").Bool(false)
}

func nullable(text jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	if single := text.Get("type"); single.Kind() == '"' && text.Get("enum") == nil && text.Get("const") == nil {
		return text.With("type", w.Strings([]string{single.Text(), "null"}).Buf)
	}
	return w.Open('{').Key("anyOf").Open('[').Raw(text).Verbatim(`{"type":"null"}`).Close(']').Close('}').Buf
}

// keeps reports whether the subset enforces a constraint.
func (r *rewriter) keeps(keyword string, value jsonx.Value) bool {
	switch keyword {
	case "format":
		return slices.Contains(r.rules.formats, value.Text())
	case "pattern":
		// Go's syntax lacks lookaround and backreferences, as the providers' does.
		_, err := regexp.Compile(value.Text())
		return err == nil && !strings.Contains(strings.ToLower(value.Text()), `\b`)
	case "minItems":
		if string(value) == "0" || string(value) == "1" {
			return true
		}
	}
	return slices.Contains(r.rules.kept, keyword) && (keyword == "default" || typeOf(value) == "number")
}

// describe adds the title and the description, with the constraints that were left out.
func (r *rewriter) describe(n *node, text jsonx.Value) jsonx.Value {
	var hints jsonx.Writer
	hints.Open('{')
	for keyword, value := range n.text.Members() {
		if slices.Contains(hinted, keyword) && text.Get(keyword) == nil {
			hints.Key(keyword).Raw(value)
		}
	}
	description := n.keywords["description"].Text()
	if len(hints.Buf) > 1 {
		description = strings.TrimSpace(description + " Must satisfy: " + string(hints.Close('}').Buf))
	}
	if inner := text.Get("description").Text(); inner != "" && description != "" { // from an allOf's only branch
		description += " " + inner
	}
	bare := r.rules.bareRefs && text.Get("$ref") != nil
	if n.has("title") && !bare {
		text = text.With("title", n.keywords["title"])
	}
	if description == "" {
		return text
	}
	if bare {
		var w jsonx.Writer
		text = w.Open('{').Key("anyOf").Open('[').Raw(text).Close(']').Close('}').Buf
	}
	return text.With("description", jsonx.Quote(description))
}

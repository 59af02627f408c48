package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
)

// rewriter holds the state of one Fit.
//
// It does not edit the author's schema. It walks it from the root, and writes a new one from only the keywords that
// the subset is known to take, so nothing unknown reaches a provider. Each subschema is one of two sorts:
//
//   - A composed one is a reference or a union. A reference's target is rewritten once and put under $defs, wherever
//     it stood before. oneOf becomes anyOf, which allows more.
//   - A typed one describes a value itself. Its type is spelt out, and an object is closed to other keys.
//
// Either way, the constraints that were left out are then added to its description.
//
// The methods return no errors. The first thing that the subset cannot express is kept in reason, after which the walk
// goes no deeper and its output is discarded. The depth that they pass down counts the enclosing objects and lists.
type rewriter struct {
	source *Schema
	rules  rules

	definitions []*definition // in the order of their first use
	byTarget    map[*node]*definition
	usedNames   map[string]bool

	totals totals
	// hasFilledKeys says that an optional key has become required.
	hasFilledKeys bool
	reason        string
}

// definition is the target of a reference, moved under $defs.
type definition struct {
	name string
	ref  string
	text jsonx.Value
	// inProgress is set while the target is being rewritten. A reference to it that is met then is recursion.
	inProgress bool
}

func newRewriter(source *Schema, rules rules) *rewriter {
	return &rewriter{source: source, rules: rules, byTarget: map[*node]*definition{}, usedNames: map[string]bool{}}
}

func (r *rewriter) rewriteRoot() *Fitted {
	root := r.effectiveRoot()
	isPlainObject := slices.Equal(root.types(), []string{"object"}) && !root.isComposed()

	var text jsonx.Value
	if isPlainObject {
		// It stays at the root, so a reference to it needs no copy under $defs.
		r.byTarget[root] = &definition{ref: "#", inProgress: true}
		text = r.rewrite(root.text, 0)
	} else {
		text = wrap(r.rewrite(root.text, 1))
	}

	r.checkTotals()
	if r.reason != "" {
		return &Fitted{Obstacle: r.reason, source: r.source}
	}
	return &Fitted{
		Text:          r.withDefinitions(text),
		Optional:      r.totals.optional,
		Unions:        r.totals.unions,
		Wrapped:       !isPlainObject,
		source:        r.source,
		nullForAbsent: r.rules.allRequired,
		hasFilledKeys: r.hasFilledKeys,
	}
}

// effectiveRoot looks through a root that is only a reference. Providers want the object itself there.
func (r *rewriter) effectiveRoot() *node {
	root := r.source.node(r.source.root)
	target := r.source.target(root)
	if target == nil || root.has(structuralKeywords...) {
		return root
	}
	return r.source.node(target)
}

func (r *rewriter) withDefinitions(root jsonx.Value) jsonx.Value {
	if len(r.definitions) == 0 {
		return root
	}
	var w jsonx.Writer
	w.Open('{')
	for _, d := range r.definitions {
		w.Key(d.name).Raw(d.text)
	}
	return root.With("$defs", w.Close('}').Buf)
}

// refuse records why the subset cannot express the schema, unless a reason is already known.
func (r *rewriter) refuse(format string, args ...any) {
	if r.reason == "" {
		r.reason = fmt.Sprintf(format, args...)
	}
}

func (r *rewriter) checkLimit(count, limit int, what string) {
	if limit > 0 && count > limit {
		r.refuse("it has more than %d %s", limit, what)
	}
}

func (r *rewriter) checkTotals() {
	limits := r.rules.maxTotals
	r.checkLimit(r.totals.properties, limits.properties, "properties")
	r.checkLimit(r.totals.enumValues, limits.enumValues, "enum values")
	r.checkLimit(r.totals.characters, limits.characters, "characters of names and values")
	r.checkLimit(r.totals.optional, limits.optional, "optional properties")
	r.checkLimit(r.totals.unions, limits.unions, "unions")
}

// rewrite returns a subschema in the subset's terms.
func (r *rewriter) rewrite(text jsonx.Value, depth int) jsonx.Value {
	n := r.source.node(text)
	for _, keyword := range inexpressibleKeywords {
		if n.has(keyword) {
			r.refuse("it uses %s", keyword)
		}
	}
	isRoot := len(text) == len(r.source.root)
	if n.has("$id") && !isRoot { // it would change what the references below it mean
		r.refuse("it nests an $id")
	}
	if r.reason != "" {
		return jsonx.Value("{}")
	}

	if n.isComposed() {
		return r.annotate(n, r.rewriteComposed(n, depth))
	}
	return r.annotate(n, r.rewriteTyped(n, depth))
}

// rewriteComposed rewrites a reference or a union. Beside other structure, either would mean "both of these", and no
// subset can say that.
func (r *rewriter) rewriteComposed(n *node, depth int) jsonx.Value {
	if countShapes(n) > 1 {
		r.refuse("it combines a reference or a union with other keywords")
	}
	if n.has("$ref") {
		return refTo(r.define(n, depth))
	}
	if n.has("allOf") {
		// Generators put a reference in an allOf of its own, in order to give it a description.
		if only := onlyItem(n.keywords["allOf"]); only != nil {
			return r.rewrite(only, depth)
		}
		r.refuse("it uses allOf")
	}

	r.totals.unions++
	var branches []jsonx.Value
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		for _, branch := range n.keywords[keyword].Items() {
			branches = append(branches, r.rewrite(branch, depth))
		}
	}
	return anyOf(branches...)
}

// countShapes counts the keywords that each give the value a shape.
func countShapes(n *node) int {
	count := 0
	if n.has("$ref") {
		count++
	}
	for _, keyword := range structuralKeywords {
		if n.has(keyword) {
			count++
		}
	}
	return count
}

// define puts the target of n's reference under $defs, if it is not there yet, and returns the new reference to it.
func (r *rewriter) define(n *node, depth int) string {
	ref := n.keywords["$ref"].Text()
	text := r.source.target(n)
	if text == nil {
		r.refuse("its reference %q is not a JSON pointer", ref)
		return ref
	}

	target := r.source.node(text)
	if known := r.byTarget[target]; known != nil {
		if known.inProgress && !r.rules.recursion {
			r.refuse("it is recursive")
		}
		return known.ref
	}

	// The definition is recorded before its target is rewritten, so that a reference from inside finds it.
	name := r.unusedName(ref)
	d := &definition{name: name, ref: "#/$defs/" + name, inProgress: true}
	r.definitions = append(r.definitions, d)
	r.byTarget[target] = d
	r.usedNames[name] = true
	r.totals.characters += len(name)

	d.text = r.rewrite(text, depth)
	d.inProgress = false
	return d.ref
}

// unusedName names a definition after the last step of its reference, which may mean something to the model.
func (r *rewriter) unusedName(ref string) string {
	name := "root"
	if ref != "#" {
		lastStep := ref[strings.LastIndexByte(ref, '/')+1:]
		name = ids.Name(lastStep)
	}
	for r.usedNames[name] {
		name += "_" + strconv.Itoa(len(r.definitions))
	}
	return name
}

// rewriteTyped rewrites a subschema that describes a value itself.
func (r *rewriter) rewriteTyped(n *node, depth int) jsonx.Value {
	types := n.types()
	r.checkShape(n, types)

	isObject := slices.Contains(types, "object")
	isArray := slices.Contains(types, "array")
	if isObject || isArray {
		depth++
		r.checkLimit(depth, r.rules.maxDepth, "levels")
	}

	var w jsonx.Writer
	w.Open('{')
	r.writeTypes(&w, types)
	if isObject {
		r.writeProperties(&w, n, depth)
	}
	if isArray {
		w.Key("items").Raw(r.rewrite(n.keywords["items"], depth))
	}
	r.writeConstraints(&w, n)
	return w.Close('}').Buf
}

// checkShape refuses a value whose form is left open. Both subsets need to know every type and every key.
func (r *rewriter) checkShape(n *node, types []string) {
	isObject := slices.Contains(types, "object")
	isArray := slices.Contains(types, "array")
	switch {
	case len(types) == 0:
		r.refuse("it has a value of any type")
	case (isObject || isArray) && n.has("enum", "const"):
		r.refuse("it has an enum of objects or lists")
	case isArray && n.keywords["items"].Kind() != '{':
		r.refuse("it has a list with no single type of item")
	case isObject && wantsOtherKeys(n):
		r.refuse("it has a map, or an object that takes any key")
	}
}

// wantsOtherKeys reports whether closing an object would go against its author's intent. By the standard, an object
// that says nothing of other keys takes them. But an author who lists properties seldom wants more.
func wantsOtherKeys(n *node) bool {
	additional := n.keywords["additionalProperties"]
	if additional == nil {
		return len(n.properties) == 0
	}
	return string(additional) != "false"
}

func (r *rewriter) writeTypes(w *jsonx.Writer, types []string) {
	switch {
	case len(types) == 1:
		w.Field("type", types[0])
	case len(types) > 1:
		r.totals.unions++
		w.Key("type").Strings(types)
	}
}

// writeProperties writes an object's properties, and closes it to others. If the subset has no optional keys, such a
// key becomes required and nullable: the model writes null to leave it out, and Restore removes the null.
func (r *rewriter) writeProperties(w *jsonx.Writer, n *node, depth int) {
	var required []string
	w.Key("properties").Open('{')
	for name, property := range n.keywords["properties"].Members() {
		r.totals.properties++
		r.totals.characters += len(name)

		text := r.rewrite(property, depth)
		switch {
		case n.required[name]:
			required = append(required, name)
		case r.rules.allRequired:
			required = append(required, name)
			r.hasFilledKeys = true
			if !r.source.admitsNull(property) {
				text = nullable(text)
			}
		default:
			r.totals.optional++
		}
		w.Key(name).Raw(text)
	}
	w.Close('}')
	closeProperties(w, required)

	for name := range n.required {
		if n.properties[name] == nil { // once the object is closed, no value could have it
			r.refuse("it requires a key that it does not describe")
		}
	}
}

// writeConstraints copies the constraints that the subset enforces, in the author's order.
func (r *rewriter) writeConstraints(w *jsonx.Writer, n *node) {
	for keyword, value := range n.text.Members() {
		switch {
		case keyword == "enum" || keyword == "const":
			r.countChoices(value)
			w.Key(keyword).Raw(value)
		case r.keeps(keyword, value):
			w.Key(keyword).Raw(value)
		}
	}
}

// countChoices adds an enum or a const to the totals. It counts quotes and commas too, and so errs on the safe side.
func (r *rewriter) countChoices(value jsonx.Value) {
	count := 0
	for range value.Items() {
		count++
	}
	r.totals.enumValues += count
	r.totals.characters += len(value)
	if count > largeEnum {
		r.checkLimit(len(value), r.rules.maxLargeEnumCharacters, "characters in one large enum")
	}
}

// keeps reports whether the subset takes a keyword with this value.
func (r *rewriter) keeps(keyword string, value jsonx.Value) bool {
	switch {
	case keyword == "format":
		return slices.Contains(r.rules.formats, value.Text())
	case keyword == "pattern":
		return isPortablePattern(value.Text(), r.rules.maxRepeat)
	case keyword == "minItems" && (string(value) == "0" || string(value) == "1"):
		return true // every subset can say that a list is not empty
	case keyword == "default":
		return slices.Contains(r.rules.kept, keyword)
	}
	// The rest are bounds. In draft 4, exclusiveMinimum and exclusiveMaximum are booleans, which no provider takes.
	return slices.Contains(r.rules.kept, keyword) && typeOf(value) == "number"
}

// annotate adds n's title and description to its rewritten text.
func (r *rewriter) annotate(n *node, text jsonx.Value) jsonx.Value {
	description := describe(n, text)
	mustStandAlone := r.rules.bareRefs && text.Get("$ref") != nil

	if n.has("title") && !mustStandAlone {
		text = text.With("title", n.keywords["title"])
	}
	if description == "" {
		return text
	}
	if mustStandAlone { // a union of one branch means the same, and can have a description
		text = anyOf(text)
	}
	return text.With("description", jsonx.Quote(description))
}

// describe returns n's description, followed by the constraints that its rewritten text lacks.
func describe(n *node, rewritten jsonx.Value) string {
	description := n.keywords["description"].Text()
	if dropped := droppedConstraints(n, rewritten); dropped != "{}" {
		description = strings.TrimSpace(description + " Must satisfy: " + dropped)
	}

	// The rewritten text has a description of its own if it came from an allOf's only branch.
	inner := rewritten.Get("description").Text()
	if description != "" && inner != "" {
		description += " " + inner
	}
	return description
}

// droppedConstraints returns a JSON object with the hinted keywords that n has and its rewritten text has not.
func droppedConstraints(n *node, rewritten jsonx.Value) string {
	var w jsonx.Writer
	w.Open('{')
	for keyword, value := range n.text.Members() {
		if slices.Contains(hintedKeywords, keyword) && rewritten.Get(keyword) == nil {
			w.Key(keyword).Raw(value)
		}
	}
	return string(w.Close('}').Buf)
}

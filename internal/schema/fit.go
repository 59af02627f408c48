package schema

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// Subset names the part of JSON Schema that a provider enforces.
type Subset int

// The subsets.
const (
	OpenAI Subset = iota
	Claude
)

// WrapperKey holds the value when a provider needs an object at the root.
const WrapperKey = "root_value"

// Fitted is a schema as it is sent, with what is needed to undo the changes.
type Fitted struct {
	Text jsonx.Value
	// Obstacle says why the subset cannot express the schema. Text is then nil.
	Obstacle string
	// Optional and Unions count what Claude limits over a whole request.
	Optional, Unions int
	// Wrapped is set when the value is under WrapperKey.
	Wrapped bool

	source        *Schema
	nullForAbsent bool
}

// AsWritten returns the schema unchanged.
func (s *Schema) AsWritten() *Fitted { return &Fitted{Text: s.root, source: s} }

// AsObject returns the schema unchanged if it describes an object, and wrapped in one if not.
func (s *Schema) AsObject() *Fitted {
	if s.node(s.root).keywords["type"].Is("object") && !s.node(s.root).has("anyOf", "oneOf", "allOf", "enum", "not") {
		return s.AsWritten()
	}
	moved := mapRefs(s.root, func(ref string) string {
		if (ref != "#" && !strings.HasPrefix(ref, "#/")) || strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/") {
			return ref
		}
		return "#/properties/" + WrapperKey + ref[1:]
	})
	text := wrap(moved.Without("$defs", "definitions", "$schema", "$id"))
	for _, keyword := range [...]string{"$defs", "definitions"} {
		if definitions := moved.Get(keyword); definitions != nil {
			text = text.With(keyword, definitions)
		}
	}
	return &Fitted{Text: text, Wrapped: true, source: s}
}

func wrap(inner jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	w.Open('{').Field("type", "object").Key("properties").Open('{').Key(WrapperKey).Raw(inner).Close('}')
	return w.Key("required").Strings([]string{WrapperKey}).Key("additionalProperties").Bool(false).Close('}').Buf
}

// Fit rewrites the schema into a subset. Constraints that the subset lacks move
// into descriptions, where the model still reads them.
func (s *Schema) Fit(subset Subset) *Fitted {
	if known, ok := s.fitted.Load(subset); ok {
		return known.(*Fitted)
	}
	r := &rewriter{source: s, rules: subsets[subset], defs: map[*node]*definition{}, names: map[string]bool{}}
	fitted := r.root()
	s.fitted.Store(subset, fitted)
	return fitted
}

func (r *rewriter) root() *Fitted {
	// Providers want the object itself at the root, not a reference to it.
	top := r.source.node(r.source.root)
	if target := r.source.resolve(top.keywords["$ref"].Text()); target != nil && !top.has(structural...) {
		top = r.source.node(target)
	}
	wrapped := !slices.Equal(top.types(), []string{"object"}) || top.has("anyOf", "oneOf", "allOf", "$ref")
	depth := 0
	if wrapped {
		depth = 1
	} else {
		r.defs[top] = &definition{ref: "#", open: true}
	}
	text := r.rewrite(top.text, depth)
	if wrapped {
		text = wrap(text)
	}
	if len(r.order) > 0 {
		var w jsonx.Writer
		w.Open('{')
		for _, d := range r.order {
			w.Key(d.name).Raw(d.text)
		}
		text = text.With("$defs", w.Close('}').Buf)
	}
	if r.checkTotals(); r.obstacle != "" {
		return &Fitted{Obstacle: r.obstacle, source: r.source}
	}
	return &Fitted{
		Text: text, Optional: r.optional, Unions: r.unions, Wrapped: wrapped,
		source: r.source, nullForAbsent: r.rules.allRequired,
	}
}

// Limits of one Claude request, over its output schema and its strict tools.
const (
	ClaudeMaxStrictTools = 20
	ClaudeMaxOptional    = 24
	ClaudeMaxUnions      = 16
)

// rules describes a subset.
type rules struct {
	allRequired bool // every key is required, so optional ones become nullable
	recursion   bool
	bareRefs    bool // nothing may stand beside a $ref
	kept        []string
	formats     []string
	// Limits; 0 is none.
	depth, properties, enumValues, characters, optional, unions int
}

var commonFormats = []string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}

var subsets = [...]rules{
	OpenAI: {
		allRequired: true, recursion: true, bareRefs: true, formats: commonFormats,
		kept:  []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"},
		depth: 10, properties: 5000, enumValues: 1000, characters: 120000,
	},
	Claude: {
		kept: []string{"default"}, formats: append([]string{"uri"}, commonFormats...),
		optional: ClaudeMaxOptional, unions: ClaudeMaxUnions,
	},
}

// structural keywords give a value its shape.
var structural = []string{"properties", "items", "enum", "const", "required", "additionalProperties", "anyOf", "oneOf", "allOf"}

// inexpressible keywords allow shapes that neither subset can.
var inexpressible = []string{
	"patternProperties", "prefixItems", "if", "dependentSchemas", "dependencies", "$dynamicRef", "$recursiveRef",
}

// hinted keywords only narrow a value, so the model can be told of them in words.
var hinted = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
	"format", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains", "minProperties",
	"maxProperties", "propertyNames", "dependentRequired", "not", "default", "examples",
}

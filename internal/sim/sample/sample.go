// Package sample makes up a plausible value that fits a JSON Schema. It is how the simulator writes a tool's arguments
// and a structured reply.
//
// It proposes a candidate and then checks it. Most keywords are met by construction. Those that are hard to meet that
// way, such as not, oneOf and uniqueItems, are met by trying again with the next variant: a counter that each kind of
// value uses to come out a little differently. Nothing is random, so one schema always gives one value.
//
// Begin with [Value]. sample.go gathers the schemas that apply to a value and picks its type; number.go, text.go,
// object.go and array.go propose one; fits.go checks it.
package sample

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// A schema may be recursive, vast or impossible to satisfy, so the work is bounded.
const (
	maxVariants = 6       // candidates tried for one value
	maxDepth    = 1024    // stops schemas that refer only to themselves
	richSteps   = 20_000  // beyond this, only what is required is made
	maxSteps    = 400_000 // beyond this, the schema counts as unsatisfiable
	maxLength   = 1 << 16 // of a made-up string or array
)

// strategy says how hard one pass over a schema tries.
type strategy struct {
	repeats   int  // how often a reference may occur inside itself
	unchecked bool // take the first candidate, whether or not it fits
}

// strategies are tried in order. The first keeps a recursive value small, the second is for a schema that needs one
// reference several times on the way down, and the last settles for a near miss.
var strategies = []strategy{
	{repeats: 1},
	{repeats: 8},
	{repeats: 1, unchecked: true},
}

// Value returns JSON that fits schema, the same on every call. For a schema that it cannot satisfy it returns a near
// miss, as a model would, or else {}. A nil schema allows anything.
func Value(schema *tree.Node) string {
	for _, how := range strategies {
		s := &sampler{
			strategy:  how,
			root:      schema,
			expanding: map[*tree.Node]int{},
			patterns:  map[string]*regexp.Regexp{},
		}
		if v := s.value(facets{schema}, "", 0); v != nil {
			return v.JSON()
		}
	}
	return "{}"
}

// sampler holds the state of one pass. Its methods return nil when they find no value, which is not the same as a node
// that holds null. The name that they pass down is that of the enclosing property, from which a string is made.
type sampler struct {
	strategy
	root      *tree.Node
	expanding map[*tree.Node]int        // how many times each reference's target encloses the current value
	patterns  map[string]*regexp.Regexp // nil for one that Go cannot compile
	steps     int
	depth     int
}

// enter accounts for one level of work, and reports whether the bounds allow it. The caller must call leave either way.
func (s *sampler) enter() bool {
	s.steps++
	s.depth++
	return s.steps < maxSteps && s.depth < maxDepth
}

func (s *sampler) leave() { s.depth-- }

// value returns a value that fits all the schemas. Different variants give different values where the schemas allow.
func (s *sampler) value(schemas facets, name string, variant int) *tree.Node {
	for attempt := range maxVariants {
		candidate := s.expand(nil, schemas, name, variant+attempt)
		if candidate == nil {
			return nil
		}
		if s.fitsAll(schemas, candidate) {
			return candidate
		}
	}
	return nil
}

// expand gathers every schema that applies to a value, and then proposes one.
//
// Each call moves one schema from pending to gathered, and queues those that it brings with it, such as the target of
// its reference. It recurses instead of looping, so that a union can try each branch with all that is still pending.
func (s *sampler) expand(gathered, pending facets, name string, variant int) *tree.Node {
	withinBounds := s.enter()
	defer s.leave()
	if !withinBounds {
		return nil
	}
	if len(pending) == 0 {
		return s.propose(gathered, name, variant)
	}

	schema := pending[0]
	if schema.False() {
		return nil
	}
	gathered = append(slices.Clip(gathered), schema) // clipped, because other branches share the slice
	pending = slices.Concat(schema.Get("allOf").Items(), pending[1:], implied(schema, variant))

	if target := s.target(schema); target != nil {
		// This is where recursion ends. The caller then takes null, an empty list or no property instead.
		if s.expanding[target] > s.repeats {
			return nil
		}
		s.expanding[target]++
		defer func() { s.expanding[target]-- }()
		pending = append(pending, target)
	}

	branches := slices.Concat(schema.Get("anyOf").Items(), schema.Get("oneOf").Items())
	if len(branches) == 0 {
		return s.expand(gathered, pending, name, variant)
	}
	return s.expandUnion(branches, gathered, pending, name, variant)
}

// target returns the schema that a $ref points to, or nil.
func (s *sampler) target(schema *tree.Node) *tree.Node { return s.root.Resolve(schema.Str("$ref")) }

// implied returns the further schemas to meet: those in a description, and for every other variant a condition with its
// consequence. The remaining variants ignore the condition, and may miss it by luck.
func implied(schema *tree.Node, variant int) facets {
	var more facets
	if keywords := described(schema); keywords != nil {
		more = append(more, keywords)
	}
	if schema.Get("if") != nil && variant%2 == 1 {
		more = append(more, schema.Get("if"), schema.Get("then"))
	}
	return more
}

// described returns the keywords that a description ends with, as a JSON object, or nil. A client moves a constraint
// there when a provider cannot enforce it, and a real model reads it.
func described(schema *tree.Node) *tree.Node {
	text := strings.TrimSpace(schema.Str("description"))
	if !strings.HasSuffix(text, "}") {
		return nil
	}

	for start := range len(text) {
		if !strings.HasPrefix(text[start:], `{"`) {
			continue
		}
		keywords, err := tree.Parse([]byte(text[start:]))
		if err != nil {
			continue
		}
		if keywords.Get("type") != nil && !strings.HasSuffix(text[:start], "Must satisfy: ") {
			return nil // more likely the author's example of a value
		}
		return keywords
	}
	return nil
}

// expandUnion returns a value from the first branch that gives one. It takes null only if no branch gives anything
// else, since null tells the least.
func (s *sampler) expandUnion(branches, gathered, pending facets, name string, variant int) *tree.Node {
	var null *tree.Node
	for _, branch := range branches {
		withBranch := append(facets{branch}, pending...)
		v := s.expand(gathered, withBranch, name, variant)
		if v.Kind() == tree.Object && !s.fitsAll(gathered, v) {
			// Its optional properties may have matched a second branch of a oneOf. A late variant leaves them out.
			v = s.expand(gathered, withBranch, name, variant+maxVariants)
		}

		if v == nil || !s.fitsAll(gathered, v) {
			continue
		}
		if v.Given() {
			return v
		}
		null = v
	}
	return null
}

// propose prefers a value that the author wrote down to one that is made up.
func (s *sampler) propose(f facets, name string, variant int) *tree.Node {
	if constant := f.first("const"); constant != nil {
		return constant
	}

	suggested := s.fitting(f, slices.Concat(f.first("examples").Items(), f.all("default")))
	if variant < len(suggested) {
		return suggested[variant]
	}

	if enum := f.first("enum").Items(); len(enum) > 0 {
		choices := s.fitting(f, enum)
		if len(choices) == 0 {
			return enum[0]
		}
		return choices[variant%len(choices)]
	}

	for _, kind := range f.types() {
		if v := s.ofType(kind, f, name, variant); v != nil {
			return v
		}
	}
	return nil
}

// fitting returns the candidates, other than null, that fit.
func (s *sampler) fitting(f facets, candidates []*tree.Node) []*tree.Node {
	var kept []*tree.Node
	for _, v := range candidates {
		if v.Given() && s.fitsAll(f, v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func (s *sampler) ofType(kind string, f facets, name string, variant int) *tree.Node {
	switch kind {
	case "object":
		return s.object(f, variant)
	case "array":
		return s.array(f, name, variant)
	case "string":
		return tree.Scalar(tree.String, text(f, name, variant))
	case "number", "integer":
		return tree.Scalar(tree.Number, number(f, kind == "integer", variant))
	case "boolean":
		return tree.Scalar(tree.Bool, strconv.FormatBool(variant%2 == 0))
	default:
		return tree.Scalar(tree.Null, "null")
	}
}

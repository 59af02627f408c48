package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const commonFormats = "date-time time date duration email hostname ipv4 ipv6 uuid"

// subschemas returns the schemas directly inside schema that either subset allows.
func subschemas(schema *tree.Node, definitions bool) []*tree.Node {
	all := slices.Concat(schema.Get("properties").Members(), schema.Get("anyOf").Items(),
		schema.Get("allOf").Items(), schema.Get("prefixItems").Items())
	if items := schema.Get("items"); items.Kind() == tree.Object {
		all = append(all, items)
	}
	if definitions {
		all = slices.Concat(all, schema.Get("$defs").Members(), schema.Get("definitions").Members())
	}
	return all
}

func hasType(schema *tree.Node, name string) bool {
	return slices.Contains(schema.Get("type").Strings(), name)
}

// firstKeyword returns the first keyword of schema that is in the list, or "".
func firstKeyword(schema *tree.Node, list string) string {
	for _, member := range schema.Members() {
		if among(member.Key(), list) {
			return member.Key()
		}
	}
	return ""
}

// openAISubset checks one schema against OpenAI's strict subset.
type openAISubset struct {
	root                               *tree.Node
	properties, enumValues, characters int
}

// openAISubsetProblem says why OpenAI would refuse a strict schema, or returns "".
func openAISubsetProblem(root *tree.Node) string {
	if root.Str("type") != "object" {
		return fmt.Sprintf(`schema must be a JSON Schema of 'type: "object"', got 'type: %s'.`, root.Get("type").JSON())
	}
	if firstKeyword(root, "anyOf oneOf allOf enum not") != "" {
		return "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level."
	}
	s := openAISubset{root: root}
	switch problem := s.walk(root, 0); {
	case problem != "":
		return problem
	case s.properties > 5000:
		return fmt.Sprintf("%d parameters exceeds limit of 5000.", s.properties)
	case s.enumValues > 1000:
		return fmt.Sprintf("Expected at most 1000 enum values in total within a single schema, but received %d.", s.enumValues)
	case s.characters > 120_000:
		return "Total length of property names, definition names, enum values and const values exceeds limit of 120000."
	}
	return ""
}

func (s *openAISubset) walk(schema *tree.Node, depth int) string {
	if hasType(schema, "object") {
		if depth++; depth > 10 {
			return fmt.Sprintf("%d levels of nesting exceeds limit of 10.", depth)
		}
	}
	if problem := s.check(schema); problem != "" {
		context := strings.ReplaceAll(strings.TrimPrefix(schema.DotPath(), s.root.DotPath()), ".", " ")
		if context != "" {
			context = quoteAll(context)
		}
		return fmt.Sprintf("In context=(%s), %s", context, problem)
	}
	for _, sub := range subschemas(schema, true) {
		if problem := s.walk(sub, depth); problem != "" {
			return problem
		}
	}
	return ""
}

func (s *openAISubset) check(schema *tree.Node) string {
	const refused = `allOf oneOf not if then else dependentRequired dependentSchemas uniqueItems contains minContains
		maxContains minProperties maxProperties propertyNames unevaluatedProperties unevaluatedItems`
	enum, enumLength := schema.Get("enum").Items(), 0
	for _, value := range enum {
		enumLength += len([]rune(value.Str()))
	}
	s.enumValues += len(enum)
	s.characters += enumLength + len(schema.Str("const"))

	ref, format := schema.Get("$ref"), schema.Str("format")
	switch {
	case firstKeyword(schema, refused) != "":
		return fmt.Sprintf("'%s' is not permitted.", firstKeyword(schema, refused))
	case ref != nil && s.root.Resolve(ref.Str()) == nil:
		return fmt.Sprintf("reference to component '%s' which was not found in the schema.", ref.Str())
	case ref != nil && firstKeyword(schema, "description title default") != "":
		return fmt.Sprintf("$ref cannot have keywords {'%s'}.", firstKeyword(schema, "description title default"))
	case firstKeyword(schema, "type anyOf $ref enum") == "":
		return "schema must have a 'type' key."
	case format != "" && hasType(schema, "string") && !among(format, commonFormats):
		return fmt.Sprintf("'%s' is not a valid format.", format)
	case hasType(schema, "array") && schema.Get("items") == nil:
		return "array schema missing items."
	case len(enum) > 250 && enumLength > 15_000:
		return "total length of enum values exceeds limit of 15000 for an enum of more than 250 values."
	case hasType(schema, "object"):
		return s.checkObject(schema)
	}
	return ""
}

func (s *openAISubset) checkObject(schema *tree.Node) string {
	const rule = "'required' is required to be supplied and to be an array including every key in properties."
	if !schema.Get("additionalProperties").False() {
		return "'additionalProperties' is required to be supplied and to be false."
	}
	required := schema.Get("required").Strings()
	for _, property := range schema.Get("properties").Members() {
		s.properties++
		s.characters += len(property.Key())
		if !slices.Contains(required, property.Key()) {
			return fmt.Sprintf("%s Missing '%s'.", rule, property.Key())
		}
	}
	for _, name := range required {
		if schema.Get("properties", name) == nil {
			return fmt.Sprintf("%s Extra required key '%s' supplied.", rule, name)
		}
	}
	return ""
}

// claudeSubset checks schemas against Anthropic's subset, whose limits span a whole request.
type claudeSubset struct {
	standardOnly            bool // refuse keywords that JSON Schema does not define
	tools, optional, unions int
}

// problem says why Anthropic would refuse a strict schema, or returns "".
func (s *claudeSubset) problem(root *tree.Node) string {
	if problem := s.walk(root, root); problem != "" {
		return problem
	}
	if recurses(root, root, map[*tree.Node]bool{}) {
		return "Circular reference detected in schema definitions. Self-referencing or mutually-referencing definitions are not supported."
	}
	return ""
}

// excess says which limit the request's schemas exceed together, or returns "".
func (s *claudeSubset) excess() string {
	switch {
	case s.tools > 20:
		return fmt.Sprintf("Too many strict tools (%d). The maximum number of strict tools supported is 20.", s.tools)
	case s.optional > 24:
		return fmt.Sprintf("Schemas contains too many optional parameters (%d), which would make grammar compilation inefficient (limit: 24).", s.optional)
	case s.unions > 16:
		return fmt.Sprintf("Schemas contains too many parameters with union types (%d parameters with type arrays or anyOf) (limit: 16).", s.unions)
	}
	return ""
}

func (s *claudeSubset) walk(root, schema *tree.Node) string {
	if problem := s.check(root, schema); problem != "" {
		return problem
	}
	required := schema.Get("required").Strings()
	for _, property := range schema.Get("properties").Members() {
		if !slices.Contains(required, property.Key()) {
			s.optional++
		}
		if property.Get("anyOf") != nil || len(property.Get("type").Items()) > 1 {
			s.unions++
		}
	}
	for _, sub := range subschemas(schema, true) {
		if problem := s.walk(root, sub); problem != "" {
			return problem
		}
	}
	return ""
}

func (s *claudeSubset) check(root, schema *tree.Node) string {
	const (
		refused = `oneOf not if then else minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
			maxItems uniqueItems contains minContains maxContains minProperties maxProperties patternProperties
			propertyNames dependentRequired dependentSchemas`
		standard = `type properties required additionalProperties items prefixItems minItems enum const anyOf allOf $ref $defs
			definitions default pattern format title description examples deprecated readOnly writeOnly $schema $id $comment`
	)
	for _, member := range schema.Members() {
		if key := member.Key(); among(key, refused) || s.standardOnly && !among(key, standard) {
			return fmt.Sprintf("For '%s' type, property '%s' is not supported", strings.Join(schema.Get("type").Strings(), "', '"), key)
		}
	}
	isComplex := func(v *tree.Node) bool { return v.Kind() == tree.Object || v.Kind() == tree.Array }
	inPattern := func(syntax string) bool {
		return strings.Contains(strings.ReplaceAll(schema.Str("pattern"), `\\`, ""), syntax)
	}
	ref, format := schema.Get("$ref"), schema.Str("format")
	switch {
	case ref != nil && root.Resolve(ref.Str()) == nil:
		return fmt.Sprintf("Reference '%s' could not be resolved. Only local references are supported", ref.Str())
	case firstKeyword(schema, "type anyOf allOf $ref enum const") == "":
		return "Schema type is missing. Please specify a concrete type"
	case schema.Get("anyOf") != nil && firstKeyword(schema, "type properties") != "":
		return fmt.Sprintf("For 'anyOf', '%s' is not supported", firstKeyword(schema, "type properties"))
	case hasType(schema, "object") && !schema.Get("additionalProperties").False():
		return "For 'object' type, 'additionalProperties' must be explicitly set to false"
	case schema.Get("minItems").Int(0) > 1:
		return "For 'array' type, 'minItems' values other than 0 or 1 are not supported"
	case format != "" && hasType(schema, "string") && !among(format, commonFormats+" uri"):
		return fmt.Sprintf("For 'string' type, format '%s' is not supported", format)
	case isComplex(schema.Get("const")) || slices.ContainsFunc(schema.Get("enum").Items(), isComplex):
		return "Enum and const values must be strings, numbers, booleans or null"
	case slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!", `\b`, `\B`, `\1`, `\2`}, inPattern):
		return "Unsupported regex feature in pattern field: lookaround, backreferences and word boundaries are not supported"
	}
	return ""
}

// recurses looks for a cycle. A schema is true in open while it is being
// visited, and false once it is known to lead to none.
func recurses(root, schema *tree.Node, open map[*tree.Node]bool) bool {
	if visiting, seen := open[schema]; seen || schema == nil {
		return visiting
	}
	open[schema] = true
	for _, next := range append(subschemas(schema, false), root.Resolve(schema.Str("$ref"))) {
		if recurses(root, next, open) {
			return true
		}
	}
	open[schema] = false
	return false
}

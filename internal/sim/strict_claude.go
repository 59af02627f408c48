package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// The limits over all the strict schemas of one request.
const (
	claudeMaxStrictTools = 20
	claudeMaxOptional    = 24
	claudeMaxUnions      = 16
)

const (
	claudeRefusedKeywords wordList = `oneOf not if then else minimum maximum exclusiveMinimum exclusiveMaximum
		multipleOf minLength maxLength maxItems uniqueItems contains minContains maxContains minProperties maxProperties
		patternProperties propertyNames dependentRequired dependentSchemas`
	claudeKnownKeywords wordList = `type properties required additionalProperties items prefixItems minItems enum const
		anyOf allOf $ref $defs definitions default pattern format title description examples deprecated readOnly
		writeOnly $schema $id $comment`
	claudeFormats = commonFormats + " uri"
)

// claudeSubset holds the counts over one request's strict schemas.
type claudeSubset struct {
	knownKeywordsOnly bool

	tools    int
	optional int
	unions   int
}

// add counts a strict schema. It says why Anthropic would refuse that schema alone, or returns "".
func (s *claudeSubset) add(root *tree.Node) string {
	if reason := s.walk(root, root); reason != "" {
		return reason
	}
	if recurses(root, root, map[*tree.Node]visit{}) {
		return "Circular reference detected in schema definitions. " +
			"Self-referencing or mutually-referencing definitions are not supported."
	}
	return ""
}

// checkTotals says which limit the schemas so far exceed together, or returns "".
func (s *claudeSubset) checkTotals() string {
	switch {
	case s.tools > claudeMaxStrictTools:
		return fmt.Sprintf("Too many strict tools (%d). The maximum number of strict tools supported is %d.",
			s.tools, claudeMaxStrictTools)
	case s.optional > claudeMaxOptional:
		return fmt.Sprintf("Schemas contains too many optional parameters (%d), "+
			"which would make grammar compilation inefficient (limit: %d).", s.optional, claudeMaxOptional)
	case s.unions > claudeMaxUnions:
		return fmt.Sprintf("Schemas contains too many parameters with union types "+
			"(%d parameters with type arrays or anyOf) (limit: %d).", s.unions, claudeMaxUnions)
	}
	return ""
}

// walk checks and counts a schema and all that is inside it.
func (s *claudeSubset) walk(root, schema *tree.Node) string {
	if reason := s.checkKeywords(schema); reason != "" {
		return reason
	}
	if reason := checkClaudeValues(root, schema); reason != "" {
		return reason
	}
	s.count(schema)

	for _, inner := range subschemasAndDefinitions(schema) {
		if reason := s.walk(root, inner); reason != "" {
			return reason
		}
	}
	return ""
}

func (s *claudeSubset) count(schema *tree.Node) {
	required := schema.Get("required").Strings()
	for _, property := range schema.Get("properties").Members() {
		if !slices.Contains(required, property.Key()) {
			s.optional++
		}
		if property.Get("anyOf") != nil || len(property.Get("type").Items()) > 1 {
			s.unions++
		}
	}
}

func (s *claudeSubset) checkKeywords(schema *tree.Node) string {
	for _, member := range schema.Members() {
		keyword := member.Key()
		unknown := s.knownKeywordsOnly && !claudeKnownKeywords.has(keyword)
		if unknown || claudeRefusedKeywords.has(keyword) {
			types := strings.Join(schema.Get("type").Strings(), "', '")
			return fmt.Sprintf("For '%s' type, property '%s' is not supported", types, keyword)
		}
	}
	return ""
}

// checkClaudeValues looks at the values of one schema's keywords, and at how they are combined.
func checkClaudeValues(root, schema *tree.Node) string {
	ref := schema.Get("$ref")
	ownShape := firstKey(schema, "type properties")
	format := schema.Str("format")

	switch {
	case ref != nil && root.Resolve(ref.Str()) == nil:
		return fmt.Sprintf("Reference '%s' could not be resolved. Only local references are supported", ref.Str())
	case !hasAnyKey(schema, "type anyOf allOf $ref enum const"):
		return "Schema type is missing. Please specify a concrete type"
	case schema.Get("anyOf") != nil && ownShape != "":
		return fmt.Sprintf("For 'anyOf', '%s' is not supported", ownShape)
	case hasType(schema, "object") && !schema.Get("additionalProperties").False():
		return "For 'object' type, 'additionalProperties' must be explicitly set to false"
	case schema.Get("minItems").Int(0) > 1:
		return "For 'array' type, 'minItems' values other than 0 or 1 are not supported"
	case format != "" && hasType(schema, "string") && !claudeFormats.has(format):
		return fmt.Sprintf("For 'string' type, format '%s' is not supported", format)
	case isContainer(schema.Get("const")) || slices.ContainsFunc(schema.Get("enum").Items(), isContainer):
		return "Enum and const values must be strings, numbers, booleans or null"
	case usesAdvancedSyntax(schema.Str("pattern")):
		return "Unsupported regex feature in pattern field: " +
			"lookaround, backreferences and word boundaries are not supported"
	}
	return ""
}

func isContainer(v *tree.Node) bool { return v.Kind() == tree.Object || v.Kind() == tree.Array }

func usesAdvancedSyntax(pattern string) bool {
	pattern = strings.ReplaceAll(pattern, `\\`, "") // an escaped backslash does not escape what follows it
	for _, syntax := range []string{"(?=", "(?!", "(?<=", "(?<!", `\b`, `\B`, `\1`, `\2`} {
		if strings.Contains(pattern, syntax) {
			return true
		}
	}
	return false
}

// visit is how far the search for a cycle has got with one schema.
type visit int

const (
	unvisited visit = iota
	inProgress
	noCycle
)

// recurses reports whether following subschemas and references from schema leads back to one that is in progress.
func recurses(root, schema *tree.Node, visits map[*tree.Node]visit) bool {
	if schema == nil {
		return false
	}
	if visits[schema] != unvisited {
		return visits[schema] == inProgress
	}

	visits[schema] = inProgress
	for _, next := range append(subschemas(schema), root.Resolve(schema.Str("$ref"))) {
		if recurses(root, next, visits) {
			return true
		}
	}
	visits[schema] = noCycle
	return false
}

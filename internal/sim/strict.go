package sim

import (
	"slices"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// Each vendor enforces only a subset of JSON Schema, and refuses a strict schema that leaves it. strict_openai.go and
// strict_claude.go have the rules, and this file has what they share. Their checks return the reason for refusing, in
// the vendor's words, or "".

// commonFormats are the formats of string that both vendors enforce.
const commonFormats wordList = "date-time time date duration email hostname ipv4 ipv6 uuid"

// subschemas returns the schemas that describe a value's parts or alternatives, under the keywords that either subset
// allows.
func subschemas(schema *tree.Node) []*tree.Node {
	all := slices.Concat(
		schema.Get("properties").Members(),
		schema.Get("anyOf").Items(),
		schema.Get("allOf").Items(),
		schema.Get("prefixItems").Items(),
	)
	if items := schema.Get("items"); items.Kind() == tree.Object {
		all = append(all, items)
	}
	return all
}

// subschemasAndDefinitions returns every schema that is written directly inside another.
func subschemasAndDefinitions(schema *tree.Node) []*tree.Node {
	return slices.Concat(subschemas(schema), schema.Get("$defs").Members(), schema.Get("definitions").Members())
}

func hasType(schema *tree.Node, name string) bool {
	return slices.Contains(schema.Get("type").Strings(), name)
}

// firstKey returns the first key of an object that is in the list, or "".
func firstKey(object *tree.Node, list wordList) string {
	for _, member := range object.Members() {
		if list.has(member.Key()) {
			return member.Key()
		}
	}
	return ""
}

func hasAnyKey(object *tree.Node, list wordList) bool { return firstKey(object, list) != "" }

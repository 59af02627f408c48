package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// knownKeywords has those of every draft.
var knownKeywords = slices.Concat(
	namedSchemaKeywords, schemaKeywords, structuralKeywords, hintedKeywords, textKeywords, booleanKeywords,
	[]string{"type", "id", "contentEncoding", "contentMediaType", "contentSchema"},
	[]string{"$schema", "$id", "$ref", "$anchor", "$comment", "$vocabulary"},
	[]string{"$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor"},
)

// CheckKeywords refuses a key that no draft knows, unless it begins with "x-". A validator ignores such a key, so a
// misspelt one lets every value through.
func (s *Schema) CheckKeywords() error { return checkKeywords(s.Text()) }

// checkKeywords takes a schema, or a list of them.
func checkKeywords(schema jsonx.Value) error {
	for _, item := range schema.Items() {
		if err := checkKeywords(item); err != nil {
			return err
		}
	}
	for key, value := range schema.Members() {
		var within []jsonx.Value
		switch {
		case slices.Contains(namedSchemaKeywords, key):
			for _, named := range value.Members() {
				within = append(within, named)
			}
		case slices.Contains(schemaKeywords, key):
			within = append(within, value)
		case !slices.Contains(knownKeywords, key) && !strings.HasPrefix(key, "x-"):
			return fmt.Errorf("JSON Schema has no keyword %.60q%s", key, textx.Suggest(key, knownKeywords))
		}
		for _, subschema := range within {
			if err := checkKeywords(subschema); err != nil {
				return err
			}
		}
	}
	return nil
}

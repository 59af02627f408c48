package sample

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/sim/tree"
)

func valueFor(t *testing.T, schema string) string {
	t.Helper()
	n, err := tree.Parse([]byte(schema))
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return Value(n)
}

// validate asks a library, so that the sampler does not mark its own work.
func validate(schema, value string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", document); err != nil {
		return err
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(value))
	if err != nil {
		return err
	}
	return compiled.Validate(instance)
}

func TestValuesFitTheirSchemas(t *testing.T) {
	schemas := strings.Split(`true
{}
{"type":"integer","minimum":1,"maximum":5}
{"type":"integer","exclusiveMinimum":100}
{"type":"integer","exclusiveMaximum":-3}
{"type":"integer","minimum":9007199254740993}
{"type":"integer","multipleOf":2.5,"minimum":46}
{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.001}
{"type":"number","multipleOf":0.07,"minimum":1,"maximum":1.1}
{"type":"string","minLength":40,"maxLength":41}
{"type":"string","maxLength":0}
{"type":"string","pattern":"^[A-Z]{3}-\\d{4}$"}
{"type":"string","pattern":"^\\+?[1-9]\\d{1,14}$","minLength":10}
{"type":"string","pattern":"^[a-z]+(-[a-z]+)*$","maxLength":2}
{"type":"string","pattern":"^[^@\\s]+@[^@\\s]+\\.(com|org)$"}
{"type":"string","pattern":"^INV","minLength":8}
{"type":"string","default":"too long","maxLength":3}
{"enum":[1,"a",7],"type":"integer","minimum":2}
{"type":"string","not":{"const":"Sample text"}}
{"type":"array","items":{"type":"integer","minimum":1,"maximum":5},"minItems":5,"uniqueItems":true}
{"type":"array","items":{"type":"string","maxLength":2},"minItems":12,"uniqueItems":true}
{"type":"array","items":{"const":1},"minItems":3}
{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}],"items":false}
{"type":"array","items":{"type":"integer"},"contains":{"const":7}}
{"type":"object","additionalProperties":{"type":"integer"},"minProperties":2,"propertyNames":{"pattern":"^[a-z]{2}$"}}
{"type":"object","patternProperties":{"^x-":{"type":"boolean"}},"additionalProperties":false}
{"properties":{"a":{},"b":{},"c":{}},"required":["c"],"maxProperties":2}
{"oneOf":[{"type":"number"},{"type":"integer"}]}
{"oneOf":[{"type":"integer"},{"type":"integer","minimum":0},{"type":"string"}]}
{"properties":{"a":{"type":"string"},"b":{"type":"string"}},"oneOf":[{"required":["a"]},{"required":["b"]}]}
{"allOf":[{"properties":{"a":{"type":"integer"}},"required":["a"]},{"properties":{"a":{"maximum":3}},"required":["b"]}]}
{"properties":{"k":{"enum":["x"]}},"required":["k"],"if":{"properties":{"k":{"const":"x"}}},"then":{"required":["n"]}}
{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#"}}},"required":["kids"]}
{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"anyOf":[{"$ref":"#/$defs/n"},{"type":"null"}]}},"required":["next"]}}}
{"allOf":[{"$ref":"#/$defs/b"}],"properties":{"x":{"allOf":[{"$ref":"#/$defs/b"}],"properties":{"y":{"$ref":"#/$defs/b"}},"required":["y"]}},"required":["x"],"$defs":{"b":{"type":"object"}}}`, "\n")
	for format := range strings.FieldsSeq("date-time date time duration email hostname uri ipv4 ipv6 uuid json-pointer") {
		schemas = append(schemas, `{"type":"array","minItems":2,"uniqueItems":true,"items":{"type":"string","format":"`+format+`"}}`)
	}
	for _, schema := range schemas {
		value := valueFor(t, schema)
		if err := validate(schema, value); err != nil {
			t.Errorf("%s gave %s: %v", schema, value, err)
		}
	}
}

func TestValuesArePlausible(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"total":{"type":"number"},"shop_name":{"type":["null","string"]},"n":{"type":"integer"}}}`: `{"total":42.5,"shop_name":"Sample shop name","n":42}`,

		`{"type":"array","items":{"enum":["a","b","c"]}}`:                                       `["a","b","c"]`,
		`{"type":"array","items":{"enum":["a","b","c"],"default":"b"},"maxItems":2}`:            `["a","b"]`,
		`{"type":"string","examples":["Oslo"],"default":"Rome"}`:                                `"Oslo"`,
		`{"type":"number","default":10.50}`:                                                     `10.50`,
		`{"anyOf":[{"type":"null"},{"type":"boolean"}],"default":null}`:                         `true`,
		`{"type":"integer","description":"Stars. Must satisfy: {\"minimum\":1,\"maximum\":5}"}`: `3`,
		`{"type":"string","description":"A place, such as {\"type\":\"city\"}"}`:                `"Sample text"`,
	} {
		check.Equal(t, schema, valueFor(t, schema), want)
	}
}

func TestImpossibleSchemasStillGiveJSON(t *testing.T) {
	for _, schema := range []string{
		`false`,
		`{"$ref":"#"}`,
		`{"anyOf":[{"$ref":"#"},{"$ref":"#"},{"type":"string"}]}`,
		`{"properties":{"a":{"$ref":"#"}},"required":["a"]}`,
		`{"type":"integer","minimum":5,"maximum":1}`,
		`{"type":"string","pattern":"(?=a)","minLength":1e30}`,
		`{"type":"array","minItems":1e9,"items":false}`,
	} {
		if _, err := tree.Parse([]byte(valueFor(t, schema))); err != nil {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

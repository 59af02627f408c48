package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func mustCompile(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := compile([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func TestFitRewritesByStructure(t *testing.T) {
	for _, c := range []struct {
		subset         Subset
		property, want string
	}{
		{OpenAI, `{"type":"integer","minimum":1}`, `{"type":["integer","null"],"minimum":1}`},
		{OpenAI, `{"enum":["a"]}`, `{"anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]}`},
		{Claude, `{"type":"integer","minimum":1}`, `{"type":"integer","description":"Must satisfy: {\"minimum\":1}"}`},
		{Claude, `{"oneOf":[{"type":"string"},{"type":"null"}]}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`},
		{Claude, `{"anyOf":[{"type":"null"},{"$ref":"#/properties/minimum/anyOf/0"}]}`, `{"anyOf":[{"type":"null"},{"$ref":"#/$defs/0"}]}`},
		{Claude, `{"description":"A.","allOf":[{"type":"string","maxLength":2}]}`, `{"type":"string","description":"A. Must satisfy: {\"maxLength\":2}"}`},
	} {
		// A property that is named like a keyword must stay a property.
		fitted := mustCompile(t, `{"properties":{"minimum":`+c.property+`}}`).Fit(c.subset)
		check.Equal(t, "the obstacle to "+c.property, fitted.Obstacle, "")
		check.Equal(t, c.property, string(fitted.Text.Get("properties").Get("minimum")), c.want)
	}
}

func TestRestorePicksTheBranchOfAUnion(t *testing.T) {
	fitted := mustCompile(t, `{"items":{"anyOf":[
		{"properties":{"x":{"type":"string"},"y":{"type":"integer"}},"required":["y"]},
		{"properties":{"x":{"type":["string","null"]},"y":{"type":"string"}},"required":["x","y"]}]}}`).Fit(OpenAI)
	got := fitted.Restore([]byte(`{"root_value":[{"x":null,"y":1},{"x":null,"y":"s"}]}`))
	check.Equal(t, "the restored value", string(got), `[{"y":1},{"x":null,"y":"s"}]`)
}

func TestAsObjectKeepsReferencesWorking(t *testing.T) {
	wrapped := mustCompile(t, `{"type":"array","items":{"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/n"}]},"$defs":{"n":{"type":"integer"}}}`).AsObject()
	sent := mustCompile(t, string(wrapped.Text))
	check.NoError(t, sent.Validate([]byte(`{"root_value":[1,[2]]}`)))
	check.Contains(t, fmt.Sprint(sent.Validate([]byte(`{"root_value":[["a"]]}`))), "want integer")
}

func TestForeignPatternIsReportedAndSkipped(t *testing.T) {
	s := mustCompile(t, `{"type":"string","pattern":"^(?=a)"}`)
	check.Equal(t, "the unchecked patterns", s.Unchecked, []string{"^(?=a)"})
	check.NoError(t, s.Validate([]byte(`"b"`)))
	check.Contains(t, fmt.Sprint(s.Validate([]byte(`1`))), "want string")
}

func TestCompileRefusesWhatIsAmbiguousOrCostly(t *testing.T) {
	fanOut := `"d40":{}`
	for i := range 40 {
		fanOut += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for text, want := range map[string]string{
		`{"type":`:                       "not JSON",
		`{"type":"text"}`:                "/type",
		`{"properties":{"a":{},"a":{}}}`: "twice",
		`{"minimum":1e99999}`:            "exponent",
		`{"$ref":"#/$defs/d0","$defs":{` + fanOut + `}}`:             "branches",
		`{"anyOf":[` + strings.Repeat(`{},`, maxSubschemas) + `{}]}`: "subschemas",
		`{"enum":[` + strings.Repeat(`0,`, maxBytes/2) + `0]}`:       "2 MiB",
	} {
		_, err := Compile([]byte(text))
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"string","maxLength":3},"b":{"$ref":"#"}},"required":["a"]}`, `{"a":"x","b":null}`)
	f.Add(`{"items":{"$ref":"#/$defs/a","title":"t"},"$defs":{"a":{"oneOf":[{"enum":["A",null]},{"const":1}]}}}`, `{"root_value":["a",1]}`)
	f.Add(`{"allOf":[{"$ref":"#/definitions/a~1b"}],"definitions":{"a/b":{"type":["integer","null"],"minimum":1}}}`, `{"root_value":2}`)
	f.Add(`{"$schema":"http://json-schema.org/draft-04/schema#","type":"number","minimum":1,"exclusiveMinimum":true}`, `1`)
	f.Add(`{"$ref":"#"}`, `{}`)
	f.Fuzz(func(t *testing.T, text, value string) {
		s, err := Compile([]byte(text))
		if err != nil {
			return
		}
		// AsObject only moves the author's text, which may be of an older draft, and so need not compile again.
		checkRoundTrip(t, s.AsObject(), jsonx.Value(value))

		for _, subset := range []Subset{OpenAI, Claude} {
			fitted := s.Fit(subset)
			if fitted.Obstacle != "" {
				continue
			}
			mustCompile(t, string(fitted.Text))
			checkRoundTrip(t, fitted, jsonx.Value(value))
		}
	})
}

// checkRoundTrip checks that an object is sent, and that restoring spoils no value.
func checkRoundTrip(t *testing.T, fitted *Fitted, value jsonx.Value) {
	t.Helper()
	if !fitted.Text.IsObject() {
		t.Fatalf("the schema was sent as %s", fitted.Text)
	}

	restored := fitted.Restore(value)
	if value.Valid() != restored.Valid() {
		t.Fatalf("%s was restored as %s", value, restored)
	}
	wasGood := !fitted.Wrapped && fitted.Validate(value) == nil
	if wasGood && fitted.Validate(restored) != nil {
		t.Fatalf("the good value %s was spoilt: %s", value, restored)
	}
}

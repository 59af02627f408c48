package schema

import (
	"fmt"
	"strings"
	"testing"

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
		if got := fitted.Text.Get("properties").Get("minimum"); string(got) != c.want {
			t.Errorf("%s:\n got %s%s\nwant %s", c.property, got, fitted.Obstacle, c.want)
		}
	}
}

func TestRestorePicksTheBranchOfAUnion(t *testing.T) {
	fitted := mustCompile(t, `{"items":{"anyOf":[
		{"properties":{"x":{"type":"string"},"y":{"type":"integer"}},"required":["y"]},
		{"properties":{"x":{"type":["string","null"]},"y":{"type":"string"}},"required":["x","y"]}]}}`).Fit(OpenAI)
	got := fitted.Restore([]byte(`{"root_value":[{"x":null,"y":1},{"x":null,"y":"s"}]}`))
	if string(got) != `[{"y":1},{"x":null,"y":"s"}]` {
		t.Errorf("got %s", got)
	}
}

func TestAsObjectKeepsReferencesWorking(t *testing.T) {
	wrapped := mustCompile(t, `{"type":"array","items":{"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/n"}]},"$defs":{"n":{"type":"integer"}}}`).AsObject()
	sent := mustCompile(t, string(wrapped.Text))
	if sent.Validate([]byte(`{"root_value":[1,[2]]}`)) != nil || sent.Validate([]byte(`{"root_value":[["a"]]}`)) == nil {
		t.Errorf("got %s", wrapped.Text)
	}
}

func TestForeignPatternIsReportedAndSkipped(t *testing.T) {
	s := mustCompile(t, `{"type":"string","pattern":"^(?=a)"}`)
	if len(s.Unchecked) != 1 || s.Validate([]byte(`"b"`)) != nil || s.Validate([]byte(`1`)) == nil {
		t.Errorf("unchecked: %v", s.Unchecked)
	}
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
		if _, err := Compile([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50s: got %v, want %s", text, err, want)
		}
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
		for i, fitted := range []*Fitted{s.AsObject(), s.Fit(OpenAI), s.Fit(Claude)} {
			if fitted.Obstacle != "" {
				continue
			}
			// AsObject only moves the author's text, which may be of an older draft.
			if _, err := Compile(fitted.Text); !fitted.Text.IsObject() || (i > 0 && err != nil) {
				t.Fatalf("%s: %v", fitted.Text, err)
			}
			restored := fitted.Restore([]byte(value))
			if jsonx.Value(value).Valid() != restored.Valid() {
				t.Fatalf("restored as %s", restored)
			}
			if !fitted.Wrapped && s.Validate([]byte(value)) == nil && fitted.Validate(restored) != nil {
				t.Fatalf("a good value was spoilt: %s", restored)
			}
		}
	})
}

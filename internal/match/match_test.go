package match_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/match"
)

func TestSpellingsShareOneForm(t *testing.T) {
	const want = `{"a":[1.50,{"x":null,"y":"é/"}],"properties":{"z":{"k":1,"l":2},"b":{}}}`
	for _, text := range []string{
		want,
		"{\r\n \"properties\": {\"z\": {\"l\": 2, \"k\": 1}, \"b\": { }},\r\n" + `"\u0061": [1.50, {"y": "\u00e9\/", "x": null}]} `,
	} {
		check.Equal(t, "the form", string(match.Canonical([]byte(text))), want)
		check.Equal(t, "the digest", match.Digest([]byte(text)), match.Digest([]byte(want)))
	}
}

func TestWhatDiffersDoesNotMatch(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		`{"properties":{"a":{},"b":{}}}`, `{"properties":{"b":{},"a":{}}}`,
		`[1,2]`, `[2,1]`, `[9007199254740993]`, `[9007199254740992]`, `["1",2]`,
		`{"a":1,"a":2}`, `{"a":2,"a":1}`, `{"a":null}`, `{}`, `[]`, `not JSON`, `nor this`, ``,
	} {
		digest := match.Digest([]byte(text))
		if other, ok := seen[digest]; ok {
			t.Errorf("%s matches %s", text, other)
		}
		seen[digest] = text
	}
}

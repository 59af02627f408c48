package yamlx_test

import (
	"fmt"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/yamlx"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n": `{}`,
		"z: 12345678901234567890123\na: [0.10, 0755, no]":                 `{"z":12345678901234567890123,"a":[0.10,"0755","no"]}`,
		"a: !!str 5\nb: !!str |\n  text\n":                                `{"a":"5","b":"text\n"}`,
		"a: [1, &x [2], *x]":                                              `{"a":[1,[2],[2]]}`,
		"a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}": `{"a":{"x":1,"y":1},"b":{"x":2,"z":2},"c":{"x":1,"z":2,"y":3}}`,
	} {
		doc, err := yamlx.Parse("f", []byte(text))
		check.NoError(t, err)
		check.Equal(t, text, string(doc.JSON), want)
	}
}

func TestWhatJSONCannotHoldIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: !include other.yaml": "f:2:4: this tag is not",
		"a: 1\nb: {<<: 5}":             "<< takes aliases",
		"a: 1\nb: *c":                  "f:2:4: no anchor",
		"a: 1\n&k b: 2":                "a key must be",
		"a: 1\n---\nb: 2":              "more than one document",
		"a: 1\nb:\u00a02\nc: 3":        "no-break space",
		"a: 1\nb: caf\xe9!":            "line 2, column 7",
	} {
		_, err := yamlx.Parse("f", []byte(text))
		check.Contains(t, fmt.Sprint(err), want)
	}
}

func TestAnIndentingTabIsNamed(t *testing.T) {
	for _, text := range []string{"a:\n\tb: 1", "a:\n  b: 1\n\tc: 2", "a:\n  - 1\n\t- 2", "a: |\n\ttext"} {
		_, err := yamlx.Parse("f", []byte(text))
		check.Contains(t, fmt.Sprint(err), "found a tab; indent with spaces")
	}

	_, err := yamlx.Parse("f", []byte("a:\t@b"))
	check.Contains(t, fmt.Sprint(err), "reserved character")
}

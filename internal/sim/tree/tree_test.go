package tree

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestKeepsOrderAndDigits(t *testing.T) {
	const text = `{"z":9007199254740993,"a":[10.50,null,true,"é\n"],"m":{}}`
	n, err := Parse([]byte(text))
	check.NoError(t, err)
	check.Equal(t, "the JSON", n.JSON(), text)
}

func TestRefusesAnythingButOneValue(t *testing.T) {
	for _, text := range []string{"", "{", `{"a"}`, "[1,", "{} {}", `"\ud800"`} {
		if n, err := Parse([]byte(text)); err == nil {
			t.Errorf("Parse(%q) = %s", text, n.JSON())
		}
	}
}

func TestPlaces(t *testing.T) {
	root := Leading(`{"a/b c":[{"x":1}]} and more`)
	n := root.Resolve("#/a~1b%20c/0/x")
	check.Equal(t, "the dotted path", n.DotPath(), "a/b c.0.x")
	check.Equal(t, "the bracketed path", n.BracketPath(), "a/b c[0].x")
	check.Equal(t, "a remote reference", root.Resolve("https://example.com/schema"), nil)
	check.Equal(t, "a missing key is given", root.Get("no", "such").Given(), false)
}

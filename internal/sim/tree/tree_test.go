package tree

import "testing"

func TestKeepsOrderAndDigits(t *testing.T) {
	const text = `{"z":9007199254740993,"a":[10.50,null,true,"é\n"],"m":{}}`
	n, err := Parse([]byte(text))
	if err != nil || n.JSON() != text {
		t.Fatalf("got %s, %v", n.JSON(), err)
	}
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
	if n.DotPath() != "a/b c.0.x" || n.BracketPath() != "a/b c[0].x" {
		t.Errorf("got %q and %q", n.DotPath(), n.BracketPath())
	}
	if root.Resolve("https://example.com/schema") != nil || root.Get("no", "such").Given() {
		t.Error("found what is not there")
	}
}

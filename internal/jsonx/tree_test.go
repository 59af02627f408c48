package jsonx

import (
	"errors"
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/check"
)

func FuzzParseTree(f *testing.F) {
	for _, text := range []string{
		` {"b": [1.50, {}, [], true, null], "a": {"\u0061": "é", "whole": {"x": [1]}}} `, `{"a":1,"\u0061":2}`, `[1,]`,
		`{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1,"k":1,"l":1,"m":1,"n":1,"o":1,"p":1,"a":1}`,
		`{"a"}`, `{} {}`, "", `"a"`, `[[[[[[[[[[]]]]]]]]]]`, `{"":{"":[0]}}`,
		`"\"\\\/\b\f\n\r\t é\u00e9"`, `"\ud83d\ude00\ud83d\u0041\ude00\ud83d\n\ud83d"`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const maxDepth = 8
		rules := TreeRules{MaxDepth: maxDepth, MaxNodes: len(text), IsWhole: func([]byte, int) bool { return false }}
		root, err := ParseTree(text, rules)

		isValid := jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true))
		depth, _ := Value(text).Measure()
		check.Equal(t, fmt.Sprintf("success, with the error %v", err), err == nil, isValid && depth <= maxDepth)
		if _, isRepeat := errors.AsType[*RepeatedKeyError](err); isRepeat && isValid {
			t.Fatalf("no key is there twice, but %v", err)
		}
		if err == nil {
			check.Equal(t, "tokens", tokens(t, writeTree(new(Writer), root).Buf), tokens(t, text))
		}
		if err == nil && root.Value.Kind() == '"' && utf8.Valid(text) {
			check.Equal(t, "text", root.Text(), root.Value.Text())
		}
	})
}

// writeTree puts a value together again from its leaves.
func writeTree(w *Writer, n *Node) *Writer {
	switch n.Value.Kind() {
	case '{':
		w.Open('{')
		for i := range n.Children {
			writeTree(w.Key(string(n.Children[i].Key)), &n.Children[i])
		}
		return w.Close('}')
	case '[':
		w.Open('[')
		for i := range n.Children {
			writeTree(w, &n.Children[i])
		}
		return w.Close(']')
	}
	return w.Raw(n.Value)
}

func TestTreeKnowsItsPathsAndLeavesSomeValuesWhole(t *testing.T) {
	text := []byte(`{"a":[0,{"b":1,"whole":{"x":1,"x":2}}]}`)
	rules := TreeRules{MaxDepth: 4, MaxNodes: 5, IsWhole: func(key []byte, _ int) bool { return string(key) == "whole" }}
	root, err := ParseTree(text, rules)
	check.NoError(t, err)
	whole := root.Get("a").Children[1].Get("whole")
	check.Equal(t, "path", root.PathTo(whole), "a[1].whole")
	check.Equal(t, "children", len(whole.Children), 0)

	rules.MaxDepth--
	_, err = ParseTree(text, rules)
	check.ErrorIs(t, err, ErrTooDeep)

	rules.MaxDepth++
	rules.MaxNodes--
	_, err = ParseTree(text, rules)
	check.ErrorIs(t, err, ErrTooFull)
}

package jsonx

import (
	"strings"
	"testing"
)

func TestEditsKeepOrderAndDigits(t *testing.T) {
	v := Value(`{"b": 1.50, "a": {"x": 1, "y": 2}}`)
	for want, got := range map[string]Value{
		`{"b":2,"a":{"x":1,"y":2}}`:          v.With("b", Value("2")),
		`{"b":1.50,"a":{"x":1,"y":2},"c":2}`: v.With("c", Value("2")),
		`{"b":1.50}`:                         v.Without("a"),
		`{"b":1.50,"a":{"y":2,"z":[]}}`:      Merge(v, Value(`{"a":{"x":null,"z":[]}}`)),
		`[3,"3.0",3.05,3.0e1]`:               PlainIntegers(Value(`[3.00,"3.0",3.05,3.0e1]`)),
		``:                                   v.Get("b").Get("c").First(),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCountsAreNeverNegative(t *testing.T) {
	for text, want := range map[string]int{`7`: 7, `"7"`: 7, `7.0`: 7, `-1`: 0, `null`: 0, `"NaN"`: 0, `1e999`: 0, ``: 0} {
		if got := Value(text).Count(); got != want {
			t.Errorf("%s counts as %d, want %d", text, got, want)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	for depth, want := range map[int]bool{MaxDepth: true, MaxDepth + 1: false} {
		if got := Value(strings.Repeat("[", depth) + strings.Repeat("]", depth)).Valid(); got != want {
			t.Errorf("at depth %d, Valid is %v", depth, got)
		}
	}
}

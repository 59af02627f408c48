package jsonx

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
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

func TestMeasureCountsKeysAndValuesButNoNumbers(t *testing.T) {
	for text, want := range map[string][2]int{
		`1`:                           {0, 0},
		`{"a":[1,true,null,"]\"[t"]}`: {2, 6},
		`[[[["cut short\`:             {4, 5},
		`{"a" oops [[false]]`:         {3, 5},
	} {
		depth, values := Value(text).Measure()
		check.Equal(t, "depth and values of "+text, [2]int{depth, values}, want)
	}
}

func TestLocateFindsAValueOrWhatEnclosesIt(t *testing.T) {
	const text = `{"Max_Tokens": 1, "env": {"a": 2, "A": 3}, "list": [ {"x": 4}, {"x": 5} ]}`
	for path, want := range map[string]string{
		"maxTokens": "1", "env.A": "3", "list[1].x": "5", "list[1].missing": `{"x": 5}`, "list[7]": "[ {", "": text,
	} {
		rest := text[Locate([]byte(text), path):]
		check.Equal(t, "what stands at "+path, rest[:min(len(rest), len(want))], want)
	}
}

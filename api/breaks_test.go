package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func describeSource(t *testing.T, source string) []string {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "p.go", "package p; "+source, 0)
	check.NoError(t, err)
	pkg, err := new(types.Config).Check("p", positions, []*ast.File{file}, nil)
	check.NoError(t, err)
	return describe(pkg)
}

func TestALineChangesOnlyWithABreak(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int, f func(b int)) (err error)", "func F(x int, g func(y int)) error", false},
		{"func F[T any](T) {}", "func F[U any](U) {}", false},
		{"type I interface{ M(a int) }", "type I interface{ M(b int) }", false},
		{"type S struct{ A int }", "type S struct{ A, B, c int }; func (S) M()", false},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M() }", "type I interface{ M(); sealed() }", true},
		{"func F(...int)", "func F([]int)", true},
		{"const C = 1", "const C = 2", true},
		{"type S struct{ A int }", "type S struct{ A int; b []int }", true},
		{"type S struct{ A int `json:\"a\"` }", "type S struct{ A int `json:\"b\"` }", true},
		{"type S struct{ s }; type s struct{ A int }", "type S struct{ s }; type s struct{}", true},
		{"type S int; func (S) M()", "type S int; func (*S) M()", true},
	} {
		before := describeSource(t, c.before)
		after := describeSource(t, c.after)
		losesALine := slices.ContainsFunc(before, func(line string) bool { return !slices.Contains(after, line) })
		if losesALine != c.breaks {
			t.Errorf("a break is %v, want %v, from %q to %q", losesALine, c.breaks, before, after)
		}
	}
}

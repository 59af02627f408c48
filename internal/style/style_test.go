// Package style_test holds every Go file of the repository to the rules under "Writing code" in CONTRIBUTING.md.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

const root = "../.."

// source is a parsed Go file.
type source struct {
	// path is relative to the repository, with forward slashes.
	path string
	file *ast.File
	// structs holds the names of the struct types in the file's folder.
	structs map[string]bool
}

func (s source) isTest() bool { return strings.HasSuffix(s.path, "_test.go") }

// rule returns what is wrong with a node, or "".
type rule func(source, ast.Node) string

var rules = []rule{
	initBelongsToCondition, oneAssignmentAtATime, longLiteralsHaveKeys,
	exportedFieldsHaveComments, errorsAreNotMatchedByText, assertionsShowValues,
}

// TestSources has a subtest for each folder, so that -run can pick one, as in TestSources/internal.sim$.
func TestSources(t *testing.T) {
	for folder, sources := range parseRepository(t) {
		t.Run(strings.ReplaceAll(folder, "/", "."), func(t *testing.T) {
			for _, s := range sources {
				inspect(s, func(node ast.Node, complaint string) {
					t.Errorf("%s:%d: %s", s.path, positions.Position(node.Pos()).Line, complaint)
				})
			}
		})
	}
}

func inspect(s source, report func(ast.Node, string)) {
	for node := range ast.Preorder(s.file) {
		for _, broken := range rules {
			if complaint := broken(s, node); complaint != "" {
				report(node, complaint)
			}
		}
	}
}

// The repository is parsed once for all the tests, none of which changes a file's tree.
var (
	positions = token.NewFileSet()
	parseOnce = sync.OnceValues(parseFiles)
)

// parseRepository returns the Go files of all modules, by folder.
func parseRepository(t *testing.T) map[string][]source {
	byFolder, err := parseOnce()
	check.NoError(t, err)
	if len(byFolder["."]) == 0 {
		t.Fatalf("no Go file was found in %s", root)
	}
	return byFolder
}

func parseFiles() (map[string][]source, error) {
	byFolder := map[string][]source{}
	structs := map[string]map[string]bool{}
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "node_modules" || entry.Name() == ".git" {
			return skip(entry)
		}
		if filepath.Ext(name) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		relative := strings.TrimPrefix(filepath.ToSlash(name), root+"/")
		folder := path.Dir(relative)
		if structs[folder] == nil {
			structs[folder] = map[string]bool{}
		}
		addStructNames(structs[folder], file)
		byFolder[folder] = append(byFolder[folder], source{path: relative, file: file, structs: structs[folder]})
		return nil
	})
	return byFolder, err
}

// skip leaves out an entry, which in a git worktree may be a file.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func addStructNames(names map[string]bool, file *ast.File) {
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok && is[*ast.StructType](spec.Type) {
			names[spec.Name.Name] = true
		}
	}
}

func TestRulesTellPlainFromCompressed(t *testing.T) {
	for code, want := range map[string]int{
		`if err := f(); err != nil {}`:                        0,
		`if err = f(); err != nil {}`:                         0,
		`switch n := f(); { case n > 0: }`:                    0,
		`if cancel(); err == nil {}`:                          1,
		`if c.begun = false; ok {}`:                           1,
		`if n = f(); n > 0 {}`:                                1,
		`if n := f(); ok {}`:                                  1,
		`switch f(); n {}`:                                    1,
		`a, b = b, a`:                                         0,
		`start, end := 0, n`:                                  0,
		`n, err := f()`:                                       0,
		`a, b, c := 1, 2, 3`:                                  1,
		`c.a, c.b = 1, 2`:                                     1,
		`a, b := f(), g()`:                                    1,
		`_ = point{1, 2}`:                                     0,
		`_ = []int{1, 2, 3}`:                                  0,
		`_ = point{1, 2, 3}`:                                  1,
		`_ = []point{{1, 2, 3}}`:                              1,
		`_ = strings.Contains(err.Error(), "locked")`:         1,
		`_ = err.Error() == "locked"`:                         1,
		`check.Equal(t, "retryable", err.Retryable, true)`:    0,
		`check.Equal(t, "late", n > 3, true)`:                 1,
		`check.Equal(t, "a", strings.Contains(s, "a"), true)`: 1,
		"type T struct {\n// A is explained.\nA int\nb int}":  0,
		`type T struct { A int }`:                             1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\nfunc _() {\n"+code+"\n}", parser.ParseComments)
		check.NoError(t, err)
		got := 0
		inspect(source{path: "p.go", file: file, structs: map[string]bool{"point": true}}, func(ast.Node, string) { got++ })
		check.Equal(t, "complaints about "+code, got, want)
	}
}

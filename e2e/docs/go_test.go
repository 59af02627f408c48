package docs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/markdown"
	"github.com/agx-framework/agx/internal/check"
)

const (
	module = "github.com/agx-framework/agx"
	// standardPackages are those that a fragment may use without importing them.
	standardPackages = "bytes context encoding/json errors fmt io iter log log/slog maps net/http net/http/httptest os slices strings sync testing time"
)

// declaration matches a type or a function at the margin, on one line or up to its closing brace.
var declaration = regexp.MustCompile(`(?m)^(?:func|type) (?:.*\{\n(?s:.*?)^\}|.*)\n`)

func TestGoBlocksCompile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	// A module of its own sees what a user's would, and AGX's requirements spare it any download.
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(harness.Root(), name))
		check.NoError(t, err)
		check.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	runGo(t, folder, "mod", "edit", "-module", "example.com/manual", "-require", module+"@v0.0.0", "-replace", module+"="+harness.Root())

	importable := map[string]string{}
	for importPath := range strings.FieldsSeq(standardPackages + " " + runGo(t, harness.Root(), "list", "./...")) {
		if !strings.Contains(importPath, "/internal/") && !strings.Contains(importPath, "/cmd/") {
			importable[path.Base(importPath)] = importPath
		}
	}
	for i, block := range blocksIn(t, "go") {
		file := filepath.Join(folder, fmt.Sprint("block", i), "block.go")
		check.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
		check.NoError(t, os.WriteFile(file, []byte(asFile(t, block, importable)), 0o600))
	}
	runGo(t, folder, "list", "-export", "-f", `{{""}}`, "./...") // compiles as go build does, and saves the time of linking
}

func runGo(t *testing.T, folder string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOWORK=off", "GOPRIVATE="+path.Dir(module))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// asFile completes a block, with line directives that make errors point into its page.
func asFile(t *testing.T, block markdown.Block, importable map[string]string) string {
	from := func(offset int) string {
		return fmt.Sprintf("//line %s:%d\n", block.Path, block.Line+strings.Count(block.Text[:offset], "\n"))
	}
	if _, err := parser.ParseFile(token.NewFileSet(), "", block.Text, parser.PackageClauseOnly); err == nil {
		return from(0) + block.Text
	}
	declarations, statements, end := "", "", 0
	for _, span := range declaration.FindAllStringIndex(block.Text, -1) {
		statements += from(end) + block.Text[end:span[0]]
		declarations += from(span[0]) + block.Text[span[0]:span[1]]
		end = span[1]
	}
	statements += from(end) + block.Text[end:]
	body := declarations + "func _(ctx context.Context, client *agx.Client, st *store.Store) error {\n" + statements + "return nil\n}\n"
	return "package block\n" + importsFor(t, body, importable) + body
}

func importsFor(t *testing.T, body string, importable map[string]string) (imports string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package block\n"+body, 0)
	check.NoError(t, err)
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil && importable[name.Name] != "" {
			if line := fmt.Sprintf("import %q\n", importable[name.Name]); !strings.Contains(imports, line) {
				imports += line
			}
		}
	}
	return imports
}

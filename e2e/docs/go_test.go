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
	folder := newUserModule(t)
	importable := importablePackages(t)
	for i, block := range blocksIn(t, "go") {
		blockFolder := filepath.Join(folder, fmt.Sprint("block", i))
		source := asFile(t, block, importable)
		check.NoError(t, os.Mkdir(blockFolder, 0o700))
		check.NoError(t, os.WriteFile(filepath.Join(blockFolder, "block.go"), []byte(source), 0o600))
	}
	runGo(t, folder, "list", "-export", "-f", `{{""}}`, "./...") // compiles as go build does, and saves the time of linking
}

// newUserModule returns the folder of a module that depends on the checkout, and so sees what a user's would.
// It has AGX's own requirements, which spares it any download.
func newUserModule(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(harness.Root(), name))
		check.NoError(t, err)
		check.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	runGo(t, folder, "mod", "edit",
		"-module", "example.com/manual", "-require", module+"@v0.0.0", "-replace", module+"="+harness.Root())
	return folder
}

// importablePackages returns the import path of each package that a fragment may name: the standard ones, and AGX's
// public ones.
func importablePackages(t *testing.T) map[string]string {
	ownPackages := runGo(t, harness.Root(), "list", "./...")
	pathsByName := map[string]string{}
	for importPath := range strings.FieldsSeq(standardPackages + " " + ownPackages) {
		if !strings.Contains(importPath, "/internal/") && !strings.Contains(importPath, "/cmd/") {
			pathsByName[path.Base(importPath)] = importPath
		}
	}
	return pathsByName
}

func runGo(t *testing.T, folder string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOPRIVATE="+path.Dir(module))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// asFile completes a block. A whole file stays as it is. In a fragment, the declarations go to the top level, and
// the statements into a function that has ctx, client and st.
func asFile(t *testing.T, block markdown.Block, importable map[string]string) string {
	if hasPackageClause(block.Text) {
		return excerpt(block, 0, len(block.Text))
	}
	var declarations, statements string
	done := 0
	for _, span := range declaration.FindAllStringIndex(block.Text, -1) {
		start, end := span[0], span[1]
		statements += excerpt(block, done, start)
		declarations += excerpt(block, start, end)
		done = end
	}
	statements += excerpt(block, done, len(block.Text))

	const signature = "func _(ctx context.Context, client *agx.Client, st *store.Store) error"
	body := declarations + signature + " {\n" + statements + "return nil\n}\n"
	return "package block\n" + importsFor(t, body, importable) + body
}

func hasPackageClause(source string) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
	return err == nil
}

// excerpt returns a piece of a block, behind a line directive that makes the compiler's errors point into its page.
func excerpt(block markdown.Block, start, end int) string {
	line := block.Line + strings.Count(block.Text[:start], "\n")
	return fmt.Sprintf("//line %s:%d\n%s", block.Path, line, block.Text[start:end])
}

// importsFor imports each package whose name the body uses before a dot, and does not declare itself.
func importsFor(t *testing.T, body string, importable map[string]string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package block\n"+body, 0)
	check.NoError(t, err)

	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		name, ok := selector.X.(*ast.Ident)
		if ok && name.Obj == nil && importable[name.Name] != "" {
			used[importable[name.Name]] = true
		}
	}
	var imports string
	for importPath := range used {
		imports += fmt.Sprintf("import %q\n", importPath)
	}
	return imports
}

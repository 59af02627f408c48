// Package api_test holds the exported Go API to go.txt. The tests of cli.txt and routes.txt are beside their code.
package api_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/surface"
	"github.com/agx-framework/agx/internal/testkit"
)

const module = "github.com/agx-framework/agx"

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func goList(t *testing.T, args ...string) []string {
	var stderr strings.Builder
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = testkit.Root()
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func publicPackages(t *testing.T) (paths []string) {
	const importable = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}} {{.Dir}}{{end}}`
	for _, line := range goList(t, "-f", importable, "./...") {
		path, folder, _ := strings.Cut(line, " ")
		// The test cache cannot see what go list reads, but it does see this.
		_, err := os.ReadDir(folder)
		check.NoError(t, err)
		if !isInternal(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// compiledImporter has the go command compile the packages, and reads their types from its output.
func compiledImporter(t *testing.T, paths []string) types.Importer {
	exportFiles := map[string]string{}
	args := append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)
	for _, line := range goList(t, args...) {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}

	open := func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) }
	return importer.ForCompiler(token.NewFileSet(), "gc", open)
}

func TestSurface(t *testing.T) {
	public := publicPackages(t)
	compiled := compiledImporter(t, public)

	var lines []string
	for _, path := range public {
		pkg, err := compiled.Import(path)
		check.NoError(t, err)
		lines = append(lines, describe(pkg)...)
	}
	surface.Check(t, "go.txt", lines)
}

// Package api_test holds the exported Go API to go.txt. The tests of cli.txt and routes.txt are beside their code.
package api_test

import (
	"go/importer"
	"go/token"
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
	cmd.Dir, cmd.Stderr = testkit.Root(), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func publicPackages(t *testing.T) (paths []string) {
	for _, line := range goList(t, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}} {{.Dir}}{{end}}`, "./...") {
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

func TestSurface(t *testing.T) {
	public, exportFiles := publicPackages(t), map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...) {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })
	var lines []string
	for _, path := range public {
		pkg, err := compiled.Import(path)
		check.NoError(t, err)
		lines = append(lines, describe(pkg)...)
	}
	surface.Check(t, "go.txt", lines)
}

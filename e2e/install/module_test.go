package install

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

const module = "github.com/agx-framework/agx"

func TestNewModuleRunsTheReadmeProgram(t *testing.T) {
	checkout := clone(t)
	project := newProject(t, checkout)
	usual := developer(t, checkout)
	usualCache := usual.run("go", "env", "GOMODCACHE")
	usualProxy := usual.run("go", "env", "GOPROXY")

	cache := t.TempDir()
	owner := path.Dir(module)
	dev := developer(t, project,
		// The path is not published. These keep it from the proxy, and git from anything but files.
		"GOPRIVATE="+owner, "GONOPROXY="+owner, "GONOSUMDB="+owner, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_GLOBAL="+filepath.Join(project, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		// A module cache of its own keeps the tag out of the user's, which only serves the other modules.
		"GOMODCACHE="+cache, "GOPROXY=file://"+filepath.Join(usualCache, "cache", "download")+","+usualProxy,
		// These share compiled packages with the release's build, and let the temporary modules be deleted.
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw",
	)
	release := module + "@" + tag
	dev.run("go", "mod", "init", "example.com/newcomer")
	dev.run("go", "mod", "edit", "-require", release)
	dev.expect(" from claude-", "go", "run", "-mod=mod", ".")

	dev.expect(filepath.Join(cache, release), "go", "list", "-m", "-f", "{{.Dir}}", module)
	_, err := os.Stat(filepath.Join(usualCache, release))
	check.ErrorIs(t, err, fs.ErrNotExist)
}

// newProject returns a folder with the README's program, and a git configuration that finds AGX in the checkout.
func newProject(t *testing.T, checkout string) string {
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	check.NoError(t, err)
	project := t.TempDir()
	for name, text := range map[string]string{
		"main.go":   firstInReadme(t, checkout, "go"),
		"go.sum":    string(sums), // with these, no checksum database is asked
		"gitconfig": fmt.Sprintf("[url %q]\n\tinsteadOf = https://%s\n", "file://"+checkout, module),
	} {
		check.NoError(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	return project
}

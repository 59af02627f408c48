package install

import (
	"errors"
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
	checkout, project, modules := clone(t), t.TempDir(), t.TempDir()
	usual := developer(t, checkout)
	usualModules := usual.run("go", "env", "GOMODCACHE")
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	check.NoError(t, err)
	for name, text := range map[string]string{
		"main.go":   firstInReadme(t, checkout, "go"),
		"go.sum":    string(sums), // with these, no checksum database is asked
		"gitconfig": fmt.Sprintf("[url %q]\n\tinsteadOf = https://%s\n", "file://"+checkout, module),
	} {
		check.NoError(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	dev := developer(t, project,
		// The path is not published. These keep it from the proxy, and git from anything but files.
		"GOPRIVATE="+path.Dir(module), "GONOPROXY="+path.Dir(module), "GONOSUMDB="+path.Dir(module), "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_GLOBAL="+filepath.Join(project, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		"GOMODCACHE="+modules, "GOPROXY=file://"+filepath.Join(usualModules, "cache", "download")+","+usual.run("go", "env", "GOPROXY"),
		// These share compiled packages with the release's build, and let the temporary modules be deleted.
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw",
	)
	dev.run("go", "mod", "init", "example.com/newcomer")
	dev.run("go", "mod", "edit", "-require", module+"@"+tag)
	dev.expect(" from claude-", "go", "run", "-mod=mod", ".")
	dev.expect(filepath.Join(modules, module+"@"+tag), "go", "list", "-m", "-f", "{{.Dir}}", module)
	if _, err := os.Stat(filepath.Join(usualModules, module+"@"+tag)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("AGX may be left in the user's module cache: %v", err)
	}
}

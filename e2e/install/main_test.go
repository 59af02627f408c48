// Package install gets AGX in each way that a user can, from a clone of the last commit.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/markdown"
	"github.com/agx-framework/agx/internal/check"
)

// tag is made in the clone only.
const tag = "v0.0.1-install"

// shell runs commands in a folder.
type shell struct {
	t      *testing.T
	folder string
	env    []string
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.folder, s.env, &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %q: %v\n%s%s", name, args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func (s shell) expect(want, name string, args ...string) {
	s.t.Helper()
	if output := s.run(name, args...); !strings.Contains(output, want) {
		s.t.Errorf("%s %q printed no %q:\n%s", name, args, want, output)
	}
}

// developer has the user's Go and its caches, but not their store or configuration.
func developer(t *testing.T, folder string, env ...string) shell {
	private := t.TempDir()
	config := filepath.Join(private, "agx.yaml")
	check.NoError(t, os.WriteFile(config, []byte("{}"), 0o600))
	env = append(env, "GOWORK=off", "AGX_STORE="+filepath.Join(private, "agx.db"), "AGX_CONFIG="+config)
	return shell{t, folder, append(append(os.Environ(), noProviders...), env...)}
}

// noProviders leaves a program that fails to simulate with no key and no way off the machine.
var noProviders = []string{
	"OPENAI_API_KEY=", "ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN=", "OPENAI_BASE_URL=http://127.0.0.1:0", "ANTHROPIC_BASE_URL=http://127.0.0.1:0",
}

func clone(t *testing.T) string {
	folder := filepath.Join(t.TempDir(), "agx")
	developer(t, harness.Root()).run("git", "clone", "--quiet", "--no-tags", ".", folder)
	developer(t, folder).run("git", "-c", "tag.gpgSign=false", "tag", tag)
	return folder
}

func firstInReadme(t *testing.T, checkout, language string) string {
	readme, err := markdown.Read(filepath.Join(checkout, "README.md"))
	check.NoError(t, err)
	blocks := readme.In(language)
	if len(blocks) == 0 {
		t.Fatalf("the README has no %s block", language)
	}
	return blocks[0].Text
}

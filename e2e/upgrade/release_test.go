//go:build unix

package upgrade

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

const firstRelease = "c577652"

// buildRelease returns the path of agx as it was at a commit.
func buildRelease(t *testing.T, commit string) string {
	source := t.TempDir()
	archive := filepath.Join(t.TempDir(), "source.tar")
	output, err := exec.Command("git", "-C", harness.Root(), "archive", "--output", archive, commit).CombinedOutput()
	if err != nil {
		testkit.SkipOutsideCI(t, "git cannot read the commit "+commit+", which a shallow clone lacks: "+string(output))
	}
	if output, err := exec.Command("tar", "-xf", archive, "-C", source).CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v\n%s", commit, err, output)
	}

	binary, err := harness.Build(source, t.TempDir())
	check.NoError(t, err)
	return binary
}

package install

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// checkCommand uses agx as on a machine with no Go, no checkout and no settings.
func checkCommand(t *testing.T, binary, examples, commit string) {
	home := t.TempDir()
	user := shell{t: t, folder: home, env: append([]string{"HOME=" + home}, noProviders...)}

	user.expect("agx "+tag+" go", binary, "version")
	user.expect(fmt.Sprintf("%s/%s (commit %.12s)", runtime.GOOS, runtime.GOARCH, commit), binary, "version")

	user.expect("simulated reply", binary, "run", filepath.Join(examples, "requests", "text.json"), "--simulate")
	user.expect("And then?", binary, "ask", "--simulate", "--continue", "--model", "claude-haiku-5-5", "And then?")
	user.expect("claude-haiku-5-5", binary, "usage", "--by", "model")

	check.NoError(t, os.WriteFile(filepath.Join(home, "team.yaml"), []byte("agents: {clerk: {model: gpt-6-luna}}"), 0o600))
	user.expect("File this", binary, "agent", "run", "team.yaml", "File this", "--simulate")
}

func TestGoInstallFromAClone(t *testing.T) {
	checkout := clone(t)
	bin := t.TempDir()
	dev := developer(t, checkout, "GOBIN="+bin, "GOFLAGS=-buildvcs=auto")
	firstCommand, _, _ := strings.Cut(firstInReadme(t, checkout, "sh"), "\n")
	dev.expect("simulated reply", "bash", "-c", firstCommand)
	dev.run("go", "install", "./cmd/agx")

	// The installed command must work once the checkout is gone.
	commit := dev.run("git", "rev-parse", "HEAD")
	examples := t.TempDir()
	check.NoError(t, os.CopyFS(examples, os.DirFS(filepath.Join(checkout, "examples"))))
	check.NoError(t, os.RemoveAll(checkout))
	checkCommand(t, filepath.Join(bin, "agx"), examples, commit)
}

func TestReleaseArchive(t *testing.T) {
	checkout := clone(t)
	dev := developer(t, checkout, "VERSION=", "DIST=")
	dev.run("scripts/release", runtime.GOOS+"/"+runtime.GOARCH)

	name := fmt.Sprintf("agx_%s_%s_%s", tag, runtime.GOOS, runtime.GOARCH)
	archive, err := os.ReadFile(filepath.Join(checkout, "dist", name+".tar.gz"))
	check.NoError(t, err)
	dev.expect(fmt.Sprintf("%x  %s.tar.gz", sha256.Sum256(archive), name), "cat", "dist/checksums.txt")

	unpacked := t.TempDir()
	dev.run("tar", "-xzf", "dist/"+name+".tar.gz", "-C", unpacked)
	commit := dev.run("git", "rev-parse", "HEAD")
	check.NoError(t, os.RemoveAll(checkout))

	folder := filepath.Join(unpacked, name)
	for _, file := range []string{"LICENSE", "README.md", "docs/cli.md"} {
		if _, err := os.Stat(filepath.Join(folder, file)); err != nil {
			t.Error(err)
		}
	}
	info, err := buildinfo.ReadFile(filepath.Join(folder, "agx"))
	check.NoError(t, err)
	check.Contains(t, info.String(), "CGO_ENABLED=0", "-trimpath=true")
	checkCommand(t, filepath.Join(folder, "agx"), filepath.Join(folder, "examples"), commit)
}

// Package openapi checks the TypeScript types that openapi-typescript makes from a server's /openapi.json.
//
// testdata/narrowing.ts uses them as a client would, and samples_test.go holds the server's real answers to them.
package openapi

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

func TestGeneratedTypesArePreciseAndFitTheServer(t *testing.T) {
	generator := nodeProgram(t, "openapi-typescript")
	compiler := nodeProgram(t, "tsc")
	team, err := filepath.Abs(filepath.Join("testdata", "team.yaml"))
	check.NoError(t, err)
	options := harness.Options{Dir: t.TempDir(), Args: []string{"--team", team}}
	admin := harness.CreateKey(t, options, "--scope", "admin")
	harness.CreateKey(t, options, "--cap", "5", "--cap-period", "day", "--expires", "1d")
	server := harness.Start(t, harness.Serve, options)

	narrowing, err := os.ReadFile(filepath.Join("testdata", "narrowing.ts"))
	check.NoError(t, err)
	project := t.TempDir()
	for name, content := range map[string][]byte{
		"openapi.json": download(t, server.URL+"/openapi.json"),
		"narrowing.ts": narrowing,
		"samples.ts":   takeSamples(t, server.API(admin)),
	} {
		check.NoError(t, os.WriteFile(filepath.Join(project, name), content, 0o644))
	}

	run(t, project, generator, "openapi.json", "--output", "agx.ts")
	run(t, project, compiler, "--strict", "--noUncheckedIndexedAccess", "--noEmit", "--target", "es2022",
		"--lib", "es2022", "--module", "nodenext", "narrowing.ts", "samples.ts")
}

// nodeProgram returns the path of a program that package.json installs.
func nodeProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(harness.Root(), "node_modules", ".bin", name))
	if err != nil {
		testkit.SkipOutsideCI(t, name+" is missing; run npm ci")
	}
	return path
}

func download(t *testing.T, address string) []byte {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	check.NoError(t, err)
	res, err := http.DefaultClient.Do(req)
	check.NoError(t, err)
	defer res.Body.Close()
	check.Equal(t, "the status of "+address, res.StatusCode, http.StatusOK)
	body, err := io.ReadAll(res.Body)
	check.NoError(t, err)
	return body
}

func run(t *testing.T, folder, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%.20000s", filepath.Base(program), err, output)
	}
}

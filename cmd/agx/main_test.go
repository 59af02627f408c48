package main

import (
	"bytes"
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// isolate gives a test its own folders, no keys, and base URLs that lead nowhere.
func isolate(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	t.Chdir(folder)
	for name, value := range map[string]string{
		"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "", "AGX_CONFIG": "",
		"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
		"XDG_CONFIG_HOME": folder, "AGX_STORE": filepath.Join(folder, "agx.db"),
	} {
		t.Setenv(name, value)
	}
	return folder
}

// serveSimulator points the providers at a simulator on loopback, with keys.
func serveSimulator(t *testing.T, opts agxtest.SimulatorOptions) *agxtest.Simulator {
	t.Helper()
	sim := agxtest.NewSimulator(opts)
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("ANTHROPIC_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", testkit.Key)
	t.Setenv("ANTHROPIC_API_KEY", testkit.Key)
	return sim
}

type result struct {
	status         int
	stdout, stderr string
}

func (r result) json() jsonx.Value { return jsonx.Value(r.stdout) }

func (r result) lastLine() jsonx.Value {
	lines := strings.Split(strings.TrimSpace(r.stdout), "\n")
	return jsonx.Value(lines[len(lines)-1])
}

func command(stdin string, args ...string) result {
	var stdout, stderr bytes.Buffer
	status := (&app{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}).execute(context.Background(), args)
	return result{status, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	r := command(stdin, args...)
	if r.status != 0 {
		t.Fatalf("agx %v: exit %d: %s", args, r.status, r.stderr)
	}
	return r
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	check.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

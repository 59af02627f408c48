//go:build unix

package agent_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func commandResult(t *testing.T, c agent.Command, arguments string) agent.Result {
	t.Helper()
	result, err := c.Run(t.Context(), agent.Call{ID: "c1", Run: "r1", IdempotencyKey: "r1:c1", Arguments: []byte(arguments), Values: map[string]string{"user": "acme"}})
	check.NoError(t, err)
	return result
}

func commandScript(script string) agent.Command {
	return agent.Command{Args: []string{"sh", "-c", script}}
}

func TestCommandResults(t *testing.T) {
	for name, c := range map[string]struct {
		command agent.Command
		want    string
		isError bool
	}{
		"no shell":       {agent.Command{Args: []string{"echo", "$HOME; `id` *"}}, "$HOME; `id` *", false},
		"arguments":      {agent.Command{Args: []string{"cat"}}, `{"n":12345678901234567890,"a":"$(id)"}`, false},
		"failure":        {commandScript("echo out; echo why >&2; exit 4"), "exit status 4\nwhy\nout", true},
		"not UTF-8":      {commandScript(`printf 'a\377b'`), "a\uFFFDb", false},
		"own limit":      {agent.Command{Args: []string{"printf", "abcdef"}, MaxOutput: 4}, "abcd\n[2 more bytes were cut off]", false},
		"default limit":  {commandScript("head -c 20971524 /dev/zero | tr '\\0' x"), strings.Repeat("x", 20<<20) + "\n[4 more bytes were cut off]", false},
		"file too large": {agent.Command{Args: []string{"printf", `GIF89a\001\000 etcetc`}, MaxOutput: 8}, "Done, but its output (image/gif, 15 bytes) is too large to attach.", false},
	} {
		if got := commandResult(t, c.command, `{"n": 12345678901234567890, "a": "$(id)"}`); got.Output != c.want || got.IsError != c.isError || got.Files != nil {
			t.Errorf("%s: got %.100q, error %v", name, got.Output, got.IsError)
		}
	}
}

func TestCommandEnvironment(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_BASE_URL", "AGX_STORE", "groq_api_key", "DB_PASS", "GATEWAY"} {
		t.Setenv(name, "must-not-leak")
	}
	t.Setenv("PLAIN", "kept")
	got := commandResult(t, agent.Command{Args: []string{"env"}, HideEnv: []string{"GATEWAY"}, Env: map[string]string{"OWN_TOKEN": "given"}}, "{}").Output
	if strings.Contains(got, "must-not-leak") {
		t.Error("a secret is in the environment")
	}
	for _, want := range []string{"PLAIN=kept", "OWN_TOKEN=given", "AGX_RUN_ID=r1", "AGX_CALL_ID=c1", "AGX_IDEMPOTENCY_KEY=r1:c1", `AGX_VALUES={"user":"acme"}`} {
		if !strings.Contains(got, want) {
			t.Errorf("missing %s", want)
		}
	}
}

func TestCommandGivesAPhotoFromItsFolder(t *testing.T) {
	folder := t.TempDir()
	photo := append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, 3<<20)...)
	check.NoError(t, os.WriteFile(filepath.Join(folder, "photo"), photo, 0o600))
	check.NoError(t, os.Symlink("/bin/sh", filepath.Join(folder, "sh")))
	got := commandResult(t, agent.Command{Args: []string{"./sh", "-c", "cat photo"}, Dir: folder}, "{}")
	if len(got.Files) != 1 || !bytes.Equal(got.Files[0].Data, photo) || got.Output != "" {
		t.Errorf("got %d files and %.50q", len(got.Files), got.Output)
	}
}

func TestCommandOutcomeIsUnknownOnlyIfItStarted(t *testing.T) {
	for wantUnknown, c := range map[bool]agent.Command{true: commandScript("kill -9 $$"), false: {Args: []string{"./no-such-program"}}} {
		if _, err := c.Run(t.Context(), agent.Call{}); err == nil || errors.Is(err, agent.ErrUnknownOutcome) != wantUnknown {
			t.Errorf("%v: got %v", c.Args, err)
		}
	}
}

func TestCommandIsKilledWithItsChildren(t *testing.T) {
	c := commandScript("sleep 600 > pipe & wait")
	c.Dir = t.TempDir()
	check.NoError(t, syscall.Mkfifo(filepath.Join(c.Dir, "pipe"), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := c.Run(ctx, agent.Call{})
		ended <- err
	}()
	pipe, err := os.Open(filepath.Join(c.Dir, "pipe")) // returns once the child has the other end
	cancel()
	check.NoError(t, err)
	defer pipe.Close()
	_, err = io.ReadAll(pipe) // returns once the child is dead
	if outcome := <-ended; err != nil || !errors.Is(outcome, agent.ErrUnknownOutcome) {
		t.Errorf("got %v and %v", outcome, err)
	}
}

func TestACommandAsAGuard(t *testing.T) {
	verdict := func(script string) error {
		return commandScript(script).Guard(t.Context(), agent.Step{}, agx.User("Hi."))
	}
	check.NoError(t, verdict(`grep -q '^{"text":"Hi.","message":{"role":"user"'`))
	check.Equal(t, "the reason", fmt.Sprint(verdict("echo Not that.; echo a traceback >&2; exit 1")), "Not that.")
	check.ErrorIs(t, verdict("no-such-program"), agent.ErrUnknownOutcome)
}

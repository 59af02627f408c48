package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// typeInto runs agx with a terminal for its input, on which some lines have been typed.
func typeInto(t *testing.T, lines string, args ...string) result {
	t.Helper()
	keyboard, terminal := openTerminal(t)
	_, err := keyboard.WriteString(lines)
	check.NoError(t, err)
	var stdout, stderr bytes.Buffer
	a := &app{stdin: terminal, stdout: &stdout, stderr: &stderr}
	status := a.execute(t.Context(), args)
	return result{status: status, stdout: stdout.String(), stderr: stderr.String()}
}

func TestChatTakesTheFlagsOfAsk(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	const lines = "one\ntwo\n/exit\n"
	exits(t, 0, "templates", "save", "pirate", "-s", "Talk like a {{role}}.", "-m", "claude-haiku-4-5")
	flags := []string{"ask", "-t", "pirate", "-p", "role=parrot", "--temperature", "0", "--usage"}

	dry := typeInto(t, lines, append(flags, "--dry-run")...)
	check.Equal(t, "previews", strings.Count(dry.stdout, `"temperature": 0`), 2)
	check.Equal(t, "requests", len(sim.Requests()), 0)

	check.Equal(t, "lines of usage", strings.Count(typeInto(t, lines, flags...).stderr, "usage: "), 2)
	check.Contains(t, lastBody(sim), `"temperature":0`, "Talk like a parrot.", "one", "two")
}

func TestChatWithTools(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	write(t, "tools.yaml", toolsOnly)
	r := typeInto(t, "one\ntwo\n/exit\n", "ask", "--tools", "tools.yaml", "--tool", "greet", "--usage")
	check.Equal(t, "the status", r.status, exitOK)
	check.Equal(t, "answers", strings.Count(r.stdout, "greet returned"), 2)
	check.Equal(t, "lines of usage", strings.Count(r.stderr, "usage: "), 2)
	check.Contains(t, lastBody(sim), "one", "two")

	left := typeInto(t, "File it\n/exit\n", "ask", "--tools", "tools.yaml", "--tool", "file")
	check.Equal(t, "the status", left.status, exitWaiting)
	check.Contains(t, left.stderr, "agx agent approve")
	ledgerHas(t, 0)
}

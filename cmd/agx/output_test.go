package main

import (
	"bytes"
	"strings"
	"syscall"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/display"
)

func TestModelTextIsInert(t *testing.T) {
	isolate(t)
	const hostile = "\x1b]0;title\a\u009b31m\u202e"
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: hostile} }})
	outputs := []result{succeed(t, "", "ask", "-m", "=cmd|"+hostile, hostile), succeed(t, hello, "run", "--no-store")}
	for _, args := range [][]string{{"log"}, {"show", latest(t)}, {"show", latest(t), "--json"}, {"usage", "--by", "model"}, {"usage", "--by", "model", "--csv"}} {
		outputs = append(outputs, succeed(t, "", args...))
	}
	for _, r := range outputs {
		if strings.ContainsFunc(r.stdout+r.stderr, display.ControlsTerminal) {
			t.Errorf("got %q", r.stdout+r.stderr)
		}
	}
	check.Contains(t, outputs[len(outputs)-1].stdout, "\n'=cmd|")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestLostOutputIsAFailure(t *testing.T) {
	isolate(t)
	succeed(t, "", "ask", "--simulate", "hello")
	team := write(t, "team.yaml", "agents: {a: {}}")
	for _, args := range [][]string{{"ask", "--simulate", "hello"}, {"show", latest(t)}, {"log"}, {"export"}, {"agent", "run", team, "hello", "--simulate"}} {
		a := &app{stdin: strings.NewReader(""), stdout: fullDisk{}, stderr: &bytes.Buffer{}}
		check.Equal(t, strings.Join(args, " "), a.execute(t.Context(), args), exitFailed)
	}
}

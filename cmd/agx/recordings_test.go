package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestCommandsReplayWithNoKey(t *testing.T) {
	note := filepath.Join(testkit.Root(), "examples", "expenses", "note.ogg")
	commands := [][]string{{"embed", "--dimensions", "4", "a kite"}, {"transcribe", note}}
	for _, model := range append([]string{"gpt-6-luna", "groq:llama"}, testkit.CloudModels...) {
		commands = append(commands, []string{"ask", "--model", model, "Why do kites fly?"})
	}

	isolate(t)
	for _, args := range commands {
		want := succeed(t, "", append(args, "--no-store", "--simulate", "--record", "simulated")...)
		got := succeed(t, "", append(args, "--no-store", "--replay", "simulated")...)
		check.Equal(t, "the output", got.stdout, strings.ReplaceAll(want.stdout, "the simulator answered", "a recording answered"))
		check.Contains(t, got.stdout+got.stderr, "a recording answered")
	}

	serveSimulator(t, agxtest.SimulatorOptions{})
	want := succeed(t, "", "ask", "--record", "real", "Why do kites fly?")
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("AGX_STORE", "replayed.db")
	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
	check.Equal(t, "the answer", succeed(t, "", "ask", "--replay", "real", "Why do kites fly?").stdout, want.stdout)
	usage := succeed(t, "", "usage", "--json")
	check.Contains(t, usage.stdout, `"simulated_usd"`)

	missed := exits(t, exitUsage, "ask", "--replay", "real", "Why do owls fly?")
	check.Contains(t, missed.stderr, `was "Why do kites fly?" and is now "Why do owls fly?"`)
}

func TestRecordingFlagsAreCheckedFirst(t *testing.T) {
	isolate(t)
	check.NoError(t, os.Mkdir("empty", 0o700))
	write(t, "file", "")
	for want, args := range map[string][]string{
		"--record or --replay, not both":   {"ask", "Hi", "--record", "a", "--replay", "b"},
		"--simulate or --replay, not both": {"worker", "--simulate", "--replay", "b"},
		"--replay is empty":                {"ask", "Hi", "--replay", ""},
		"--record is empty":                {"embed", "Hi", "--record", ""},
		"the recordings cannot be read":    {"agent", "approve", "run", "--replay", "absent"},
		"empty has no recordings":          {"serve", "--replay", "empty"},
		"recordings cannot be saved":       {"ask", "Hi", "--record", "file"},
		"takes no --record":                {"batch", "run", "--detach", "--record", "a"},
	} {
		check.Contains(t, exits(t, exitUsage, args...).stderr, want)
	}
}

func TestARunIsRecordedAndReplayedOverTwoCommands(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	const team = "agents:\n  clerk: {model: gpt-6-luna, tools: [look_up]}\ntools:\n  look_up: {description: Looks up, external: true}\n"
	write(t, "team.yaml", team)
	start := func(flags ...string) (settle []string) {
		waits := exits(t, exitWaiting, append([]string{"agent", "run", "team.yaml", "Go"}, flags...)...)
		check.Contains(t, waits.stderr, flags[0]+" ")
		found := regexp.MustCompile(`agx agent settle (\S+) --call (\S+)`).FindStringSubmatch(waits.stderr)
		return []string{"agent", "settle", found[1], "--call", found[2], "--result", "Found."}
	}

	settle := start("--record", "tape")
	check.Contains(t, exits(t, exitUsage, append(settle, "--replay", "tape")...).stderr, "the run is a real one")
	want := succeed(t, "", append(settle, "--record", "tape")...)

	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
	settle = start("--replay", "tape")
	check.Contains(t, exits(t, exitUsage, settle...).stderr, "started with --replay")
	check.Equal(t, "the answer", succeed(t, "", append(settle, "--replay", "tape")...).stdout, want.stdout)
}

func TestABatchReplays(t *testing.T) {
	isolate(t)
	const lines = `{"model":"gpt-6-luna","messages":[{"role":"user","content":"One"}]}` + "\n"
	succeed(t, lines, "batch", "run", "-", "--simulate", "--record", "tape")
	got := succeed(t, lines, "batch", "run", "-", "--replay", "tape")
	check.Contains(t, got.stdout, "a recording answered")
}

func TestTheReplyCacheHidesNoCallFromARecording(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	want := succeed(t, "", "ask", "Hi", "--reply-cache")
	succeed(t, "", "ask", "Hi", "--reply-cache", "--record", "tape")
	got := succeed(t, "", "ask", "Hi", "--reply-cache", "--replay", "tape")
	check.Equal(t, "the answer", got.stdout, want.stdout)
	check.Contains(t, got.stderr, "a recording answered")
}

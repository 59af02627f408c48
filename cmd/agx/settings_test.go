package main

import (
	"os"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

func lastBody(sim *agxtest.Simulator) jsonx.Value {
	requests := sim.Requests()
	return jsonx.Value(requests[len(requests)-1].Body)
}

func TestAskSendsItsSettings(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	for _, more := range [][]string{{}, {"-c"}, {"--json"}, {"--schema", `{"type":"object"}`}, {"--no-store"}} {
		args := []string{"ask", "--temperature", "0", "--max-tokens", "99", "--reasoning", "NONE", "--usage", "Hello"}
		r := succeed(t, "piped", append(args, more...)...)
		body := lastBody(sim)
		check.Equal(t, "temperature", string(body.Get("temperature")), "0")
		check.Equal(t, "the limit", string(body.Get("max_output_tokens")), "99")
		check.Equal(t, "the effort", body.Get("reasoning").Get("effort").Text(), "none")
		check.Contains(t, r.stderr, "usage: ", " tokens in, ", "cost $0.0", " s\n")
		check.Lacks(t, r.stdout, "usage: ")
	}

	exits(t, 0, "ask", "-m", "claude-haiku-4-5", "--reasoning", "2000", "Think")
	check.Equal(t, "the budget", string(lastBody(sim).Get("thinking").Get("budget_tokens")), "2000")
}

func TestAskFallsBack(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	t.Setenv("OPENAI_API_KEY", "")
	r := exits(t, 0, "ask", "-m", "gpt-6-luna", "--fallback", "gpt-4o", "--fallback", "claude-haiku-5-5", "--json", "Hi")
	check.Contains(t, r.json().Get("response_object"), "claude-haiku-5-5")
}

func TestAskNamesTheFlagOfABadValue(t *testing.T) {
	isolate(t)
	for flag, values := range map[string][]string{
		"--temperature": {"", "-1", "2.1", "NaN", "Inf", "0,5"},
		"--max-tokens":  {"", "0", "-1", "1.5", "99999999999999999999"},
		"--reasoning":   {"", "lots", "0"},
		"--fallback":    {"", " ", "claude:"},
		"--tools":       {""},
		"--tool":        {"upload"},
		"--param":       {"a", "a=b"},
	} {
		for _, value := range values {
			check.Contains(t, exits(t, exitUsage, "ask", "--simulate", flag+"="+value, "Hi").stderr, flag)
		}
	}
}

func TestAskDryRunSendsAndStoresNothing(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	shown := succeed(t, "piped", "ask", "--dry-run", "--usage", "-s", "Be brief.", "first")
	check.Contains(t, shown.stdout, "Bearer ****")
	check.Lacks(t, shown.stdout+shown.stderr, testkit.Key, "usage:")
	_, err := os.Stat("agx.db")
	check.ErrorIs(t, err, os.ErrNotExist)

	succeed(t, "piped", "ask", "-s", "Be brief.", "first")
	check.Equal(t, "the body", string(jsonx.Compact(shown.json().Get("body"))), string(lastBody(sim)))

	before := succeed(t, "", "export").stdout
	check.Contains(t, exits(t, 0, "ask", "--dry-run", "-c", "second").stdout, "first", "second")
	forked := exits(t, 0, "ask", "--dry-run", "-c", "--fork-at", "1", "second").stdout
	check.Contains(t, forked, "Be brief.", "second")
	check.Lacks(t, forked, "first")
	exits(t, exitUsage, "ask", "--dry-run", "-c", "--fork-at", "4", "second")
	check.Equal(t, "the store", succeed(t, "", "export").stdout, before)
	check.Equal(t, "requests", len(sim.Requests()), 1)
	check.Equal(t, "conversations", strings.Count(before, "\n"), 1)
}

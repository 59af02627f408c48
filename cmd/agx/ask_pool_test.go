//go:build unix

package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const poolConfig = "pools: {fast: [gpt-6-luna, claude-haiku-5-5]}"

func TestAskTakesAPool(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{})
	write(t, "agx.yaml", poolConfig)
	sim.Inject(agxtest.Fault{Status: 503})
	check.Contains(t, exits(t, 0, "ask", "-m", "Fast", "--retries", "0", "Hi").stderr, "was tried next")
	sim.Inject(agxtest.Fault{Status: 503}, agxtest.Fault{Status: 503})
	exits(t, 0, "ask", "-m", "gpt-4o", "--fallback", "fast", "--retries", "0", "Hi")

	check.Contains(t, exits(t, exitUsage, "ask", "-m", "fast", "--provider", "claude", "Hi").stderr, "fast is a pool")
	check.Contains(t, command("", "doctor").stdout, "openai:gpt-6-luna", "claude:claude-haiku-5-5", "pool fast")
}

func TestRunOfAskKeepsItsPool(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{})
	write(t, "agx.yaml", poolConfig)
	write(t, "tools.yaml", toolsOnly)
	sim.Inject(agxtest.Fault{Status: 401})
	waiting := exits(t, exitWaiting, "ask", "--tools", "tools.yaml", "--tool", "file", "-m", "fast", "File it")
	exits(t, exitWaiting, "ask", "-c", "--tools", "tools.yaml", "--tool", "file", "-m", "fast", "Well?")

	write(t, "agx.yaml", "{}")
	check.Contains(t, exits(t, exitUsage, printedApproval(t, waiting)...).stderr, "uses the pool fast")
	write(t, "agx.yaml", poolConfig)
	command("", printedApproval(t, waiting)...) // the second message may have led to a call of its own
	ledgerHas(t, 1)
}

func TestAskCountsTokensAndStoresNothing(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	exits(t, 0, "ask", "-m", "claude-haiku-5-5", "Remember the kettle")
	before := exits(t, 0, "export").stdout

	printed := exits(t, 0, "ask", "-c", "--count-tokens", "Well?").stdout
	check.Contains(t, lastBody(sim), "kettle", "Well?")
	count := exits(t, 0, "ask", "-c", "--count-tokens", "--json", "Well?").json()
	check.Equal(t, "tokens", strconv.Itoa(count.Get("input_tokens").Count()), strings.TrimSpace(printed))
	exits(t, 0, "ask", "--count-tokens", "--tools", write(t, "tools.yaml", toolsOnly), "Hi")
	check.Contains(t, lastBody(sim), "Greets")
	check.Contains(t, exits(t, 0, "ask", "--count-tokens", "-m", "openai-chat:m", "Hi").stderr, "an estimate")
	exits(t, exitUsage, "ask", "--count-tokens", "--dry-run", "Hi")
	check.Equal(t, "the store", exits(t, 0, "export").stdout, before)
}

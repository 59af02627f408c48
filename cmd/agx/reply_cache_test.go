package main

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestTheReplyCachesFlagAndKey(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	isHit := func(flags ...string) bool {
		r := succeed(t, "", append([]string{"ask", "--usage", "Hello"}, flags...)...)
		return strings.Contains(r.stderr, "0 tokens in, 0 out, from the reply cache, cost $0")
	}
	check.Equal(t, "by default", []bool{isHit(), isHit()}, []bool{false, false})
	check.Equal(t, "simulated", []bool{isHit("--reply-cache", "--simulate"), isHit("--reply-cache", "--simulate")}, []bool{false, true})
	check.Equal(t, "real", []bool{isHit("--reply-cache"), isHit("--reply-cache")}, []bool{false, true})
	check.Contains(t, succeed(t, "", "ask", "Hello", "--reply-cache", "--no-store").stderr, "no effect with --no-store")

	write(t, "agx.yaml", "reply_cache: true")
	check.Equal(t, "configured", []bool{isHit(), isHit("--reply-cache=false"), isHit("--no-store")}, []bool{true, false, false})
	write(t, "agx.yaml", "reply_cache: true\nreply_cache_ttl: 1ns")
	check.Equal(t, "expired", isHit(), false)
	for _, line := range []string{"reply_cache_ttl: soon", "reply_cache_ttl: 0s", "reply_cache_ttl: 60", "reply_cache_mb: -1"} {
		write(t, "agx.yaml", "reply_cache: true\n"+line)
		key, _, _ := strings.Cut(line, ":")
		check.Contains(t, exits(t, exitUsage, "ask", "Hello").stderr, key, "2")
	}
}

func TestAgentsAndBatchesUseTheReplyCache(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	team := write(t, "team.yaml", "agents:\n  helper: {instructions: Help.}")
	lines := write(t, "lines.jsonl", `{"model":"gpt-6-luna","messages":[{"role":"user","content":"Hello"}]}`)
	for range 2 {
		succeed(t, "", "agent", "run", team, "Hello", "--reply-cache")
		succeed(t, "", "batch", "run", lines, "--reply-cache")
	}
	check.Contains(t, succeed(t, "", "batch", "run", lines, "--reply-cache", "--usd", "1").stdout, `"reply_cache_hit":true`)
	check.Equal(t, "calls to the provider", len(sim.Requests()), 2)
	check.Lacks(t, succeed(t, "", "batch", "run", lines, "--reply-cache", "--provider-batch").stdout, "reply_cache_hit")
}

func TestShowLabelsAHit(t *testing.T) {
	isolate(t)
	show := func() string {
		reply := succeed(t, "", "ask", "--simulate", "--reply-cache", "--json", "Hello").stdout
		return succeed(t, "", "show", jsonx.Value(reply).Get("conversation").Text()).stdout
	}
	check.Lacks(t, show(), "from the reply cache")
	check.Contains(t, show(), "0 in, 0 out, from the reply cache")
}

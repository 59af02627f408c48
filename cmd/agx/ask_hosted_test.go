package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const simulatedSource = "[1] A simulated source https://example.com/simulated"

func TestAskWithAHostedTool(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	for _, model := range []string{"claude-sonnet-5-5", "gpt-6-luna"} {
		r := succeed(t, "", "ask", "-m", model, "--tool", "web_search", "--tool", "code_execution", "When?")
		check.Contains(t, r.stderr, simulatedSource)
		check.Lacks(t, r.stdout, "sources:")
		check.Contains(t, succeed(t, "", "show", "last").stdout, simulatedSource)
		succeed(t, "", "ask", "--continue", "Thanks.")
	}
	check.Contains(t, exits(t, exitUsage, "ask", "--tool", "upload", "Hi").stderr, "web_search", "--tools")
}

func TestARunShowsItsSources(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	team := write(t, "desk.yaml", "agents: {a: {model: claude-sonnet-5-5, tools: [{type: web_search, max_uses: 2}]}}")
	check.Contains(t, succeed(t, "", "agent", "run", team, "When?").stderr, simulatedSource)
	check.Contains(t, succeed(t, "", "ask", "-m", "gpt-6-luna", "--tools", team, "When?").stderr, simulatedSource)
	check.Contains(t, succeed(t, "", "ask", "-m", "gpt-6-luna", "--tools", team, "--dry-run", "When?").stdout, "max_tool_calls")
}

func TestAskSendsAPausedTurnBack(t *testing.T) {
	const paused = `"stop_reason":"pause_turn","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search"}]`
	const answer = `"stop_reason":"end_turn","content":[{"type":"text","text":"At noon."}]`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := paused
		if strings.Count(string(body), "srvtoolu_1") == 1 && strings.Count(string(body), `"role"`) == 2 {
			reply = answer
		}
		check.Equal(t, "the tool", jsonx.Value(body).Get("tools").First().Get("name").Text(), "web_search")
		fmt.Fprintf(w, "data: {\"type\":\"message_start\",\"message\":{%s}}\n\ndata: {\"type\":\"message_stop\"}\n\n", reply)
	}))
	t.Cleanup(server.Close)
	isolate(t)
	t.Setenv("ANTHROPIC_BASE_URL", server.URL)
	t.Setenv("ANTHROPIC_API_KEY", testkit.Key)

	for _, noStore := range []string{"--no-store=false", "--no-store"} {
		r := succeed(t, "", "ask", "-m", "claude-sonnet-5-5", "--tool", "web_search", noStore, "When?")
		check.Equal(t, "the answer", r.stdout, "At noon.\n")
	}
}

func TestASourceKeepsToItsLine(t *testing.T) {
	reply := agx.Assistant("At noon.")
	reply.Content[0].Sources = []agx.Source{
		{Title: "Tides\n  [2] Forged\x1b[2J", URL: "https://example.com/\nwarning: x"},
		{Quote: "From a document."},
	}
	check.Equal(t, "the list", display.Printable(formatSources(reply)),
		"sources:\n  [1] Tides [2] Forged\uFFFD[2J https://example.com/ warning: x\n  [2] From a document.")
}

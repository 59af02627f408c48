//go:build unix

package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const toolsOnly = `tools:
  file: {command: [tee, -a, ledger], approval: true, env: {LEDGER_TOKEN: tok-written-0123456789}}
  greet: {description: Greets, command: [echo, hello]}
`

// printedApproval returns the arguments of the command that a waiting run has suggested.
func printedApproval(t *testing.T, r result) []string {
	t.Helper()
	_, rest, _ := strings.Cut(r.stderr, "  agx agent approve ")
	words, _, _ := strings.Cut(rest, "(or deny)")
	return append([]string{"agent", "approve"}, strings.Fields(strings.ReplaceAll(words, "'", ""))...)
}

func TestAskWithToolsWaitsAndIsApprovedLater(t *testing.T) {
	for name, file := range map[string]string{
		"only tools":     toolsOnly,
		"a team's tools": toolsOnly + "agents: {clerk: {model: gpt-6-luna, instructions: Be a clerk., tools: [greet, file]}}",
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
			t.Setenv("AGX_STORE", "")
			t.Setenv("XDG_DATA_HOME", t.TempDir())
			config := "--config=" + write(t, "mine.yaml", "store: mine.db")
			waiting := exits(t, exitWaiting, "ask", config, "--tools", write(t, "team.yaml", file), "--tool", "file",
				"-m", "claude-haiku-4-5", "-s", "Be brief.", "--temperature", "0", "File it")
			ledgerHas(t, 0)

			approved := exits(t, 0, printedApproval(t, waiting)...)
			check.Contains(t, approved.stdout, "file returned")
			check.Lacks(t, approved.stderr, "has changed")
			ledgerHas(t, 1)
			check.Contains(t, lastBody(sim), "claude-haiku-4-5", "Be brief.", `"temperature":0`)
			check.Lacks(t, lastBody(sim), "clerk", "greet")

			check.Contains(t, exits(t, 0, "ask", config, "-c", "Thanks").stderr, "add --tools")
			check.Contains(t, lastBody(sim), "claude-haiku-4-5", "Be brief.", "File it", "tool_result", "Thanks")
			exits(t, 0, "ask", config, "-c", "--tools", "team.yaml", "--tool", "greet", "Greet")
			check.Contains(t, lastBody(sim), "claude-haiku-4-5", "Be brief.", "Thanks", "hello")
			check.Lacks(t, exits(t, 0, "export", config).stdout, "tok-written", testkit.Key)
		})
	}
}

func TestAskWithToolsSendsAMessageToTheRunThatWaits(t *testing.T) {
	isolate(t)
	write(t, "tools.yaml", toolsOnly)
	first := exits(t, exitWaiting, "ask", "--simulate", "--tools", "tools.yaml", "--json", "File it").json()
	again := exits(t, exitWaiting, "ask", "-c", "--tools", "tools.yaml", "--json", "Well?")
	check.Equal(t, "the run", again.json().Get("id").Text(), first.Get("id").Text())
	check.Lacks(t, again.stderr, "has changed")
	ledgerHas(t, 0)
}

func TestAskWithToolsPrintsOnlyTheAnswerAndMasksSecrets(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	write(t, "agx.yaml", "providers: {mine: {base_url: 'http://127.0.0.1:9', api_key: key-in-config-0123456789}}")
	write(t, "tools.yaml", toolsOnly+"  peek: {command: [sh, -c, 'grep -ho \"[a-z-]*0123456789\" *.yaml; echo $OPENAI_API_KEY']}")
	r := exits(t, 0, "ask", "--tools", "tools.yaml", "--tool", "peek", "--usage", "Peek")
	check.Contains(t, r.stdout, "peek returned", "****")
	check.Contains(t, r.stderr, "runs peek", "2 calls")
	check.Lacks(t, r.stderr, "peek returned", "Run ")
	seen := r.stdout + r.stderr + string(lastBody(sim)) + exits(t, 0, "export").stdout
	check.Lacks(t, seen, "key-in-config", "tok-written", testkit.Key)
}

func TestAskDryRunShowsTheFirstRequestOfItsRun(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	args := []string{"ask", "--tools", write(t, "tools.yaml", toolsOnly), "-m", "claude-haiku-5-5", "-s", "Be brief.", "Go"}
	shown := exits(t, 0, append(args, "--dry-run")...).json().Get("body")
	_, err := os.Stat("agx.db")
	check.ErrorIs(t, err, os.ErrNotExist)

	exits(t, exitWaiting, args...)
	check.Equal(t, "the body", string(jsonx.Compact(shown)), string(sim.Requests()[0].Body))
}

func TestAskUsesAnMCPServer(t *testing.T) {
	isolate(t)
	server := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
	read := func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "buy milk"}}}, nil
	}
	server.AddTool(&sdk.Tool{Name: "read", InputSchema: map[string]string{"type": "object"}}, read)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	var requests atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	write(t, "tools.yaml", "mcp: {notes: {url: '"+web.URL+"', approval: true}}")

	check.Contains(t, exits(t, 0, "ask", "--tools", "tools.yaml", "--dry-run", "Read").stderr, "no MCP server")
	check.Equal(t, "requests in a dry run", requests.Load(), 0)
	waiting := exits(t, exitWaiting, "ask", "--tools", "tools.yaml", "--simulate", "Read")
	check.Contains(t, exits(t, 0, printedApproval(t, waiting)...).stdout, "buy milk")
}

func TestAskWithToolsKeepsToTheAddressThatAnswered(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{})
	exits(t, 0, "ask", "A private matter")
	other := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	r := exits(t, exitUsage, "ask", "-c", "--tools", write(t, "tools.yaml", toolsOnly), "Go on")
	check.Contains(t, r.stderr, "no longer configured")
	check.Equal(t, "requests elsewhere", len(other.Requests()), 0)
	check.Lacks(t, exits(t, 0, "export").stdout, "Go on")
}

func TestAskRefusesWhatToolsCannotHonour(t *testing.T) {
	isolate(t)
	write(t, "tools.yaml", toolsOnly)
	for flag, want := range map[string]string{
		"--no-store":                    "--no-store cannot be combined",
		"--image":                       "--image cannot be combined",
		"--base-url=http://127.0.0.1:9": "--base-url cannot be combined",
		"--model=" + defaultImageModel:  "needs a model of text",
		"--tool=gret":                   `did you mean "greet"`,
		"--tool=":                       `no tool or MCP server is named ""`,
		"--schema={":                    "--schema is not valid JSON",
		`--schema={"type":5}`:           "--schema: ",
		"--tools=missing.yaml":          "missing.yaml",
	} {
		check.Contains(t, exits(t, exitUsage, "ask", "--simulate", "--tools", "tools.yaml", flag, "Go").stderr, want)
	}
}

func TestATeamWithNoModelIsNotHandedAConversationThatAskHeldElsewhere(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Text: "Noted."}
	}})
	exits(t, 0, "ask", "--tools", write(t, "tools.yaml", toolsOnly), "--model", "claude-sonnet-5-5", "A secret")

	serveSimulator(t, agxtest.SimulatorOptions{}) // the default model is now at another address
	team := write(t, "team.yaml", "agents: {clerk: {instructions: Help.}}")
	refused := exits(t, exitUsage, "agent", "run", team, "More", "--conversation", "last")
	check.Contains(t, refused.stderr, "answered by claude:claude-sonnet-5-5", "give the agent a model")
}

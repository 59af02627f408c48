package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/mcp"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func connect(t *testing.T, server mcp.Server) (map[string]*agent.Tool, func()) {
	t.Helper()
	tools, release, err := server.Tools(t.Context())
	check.NoError(t, err)
	t.Cleanup(release)
	byName := map[string]*agent.Tool{}
	for _, tool := range tools {
		byName[tool.Name] = tool
	}
	return byName, release
}

func call(t *testing.T, tool *agent.Tool, arguments string) agent.Result {
	t.Helper()
	result, err := tool.Run(t.Context(), agent.Call{Arguments: []byte(arguments), IdempotencyKey: "once"})
	check.NoError(t, err)
	return result
}

func runWith(t *testing.T, toolset agent.Toolset, tool string) (*agent.Run, error) {
	t.Helper()
	script := agxtest.Script(agxtest.Reply{Calls: []agxtest.Call{{Name: tool}}}, agxtest.Reply{Text: "done"})
	runner, err := agent.NewRunner(agent.Options{
		Client: script.Client(), Store: stores.Open(t, stores.Address(t, "sqlite")),
		Teams: []*agent.Team{{Agents: []*agent.Agent{{Toolsets: []agent.Toolset{toolset}}}}},
	})
	check.NoError(t, err)
	return runner.Run(t.Context(), agent.Input{Prompt: "go"})
}

func awaitDeath(name string) {
	for !process.Died(name) {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestTools(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		server := serve(t, transport, "")
		server.Only, server.Approval, server.Repeatable = []string{"echo", "take.photo", "refuse"}, []string{"take.photo"}, []string{"*"}
		tools, _ := connect(t, server)
		if len(tools) != 3 || tools["echo"].Approval || !tools["take_photo"].Approval || !tools["echo"].Repeatable {
			t.Fatalf("got %+v", tools)
		}
		const arguments = `{"z":12345678901234567890,"a":0.10}`
		if got := call(t, tools["echo"], arguments); got.Output != arguments+" once" {
			t.Errorf("got %+v", got)
		}
		if got := call(t, tools["take_photo"], "{}"); len(got.Files) != 1 || string(got.Files[0].Data) != photo {
			t.Errorf("got %+v", got)
		}
		if got := call(t, tools["refuse"], "{}"); !got.IsError || got.Output != "no" {
			t.Errorf("got %+v", got)
		}
		if run, err := runWith(t, server.Tools, "echo"); err != nil || run.Answer != "done" {
			t.Errorf("got %+v, %v", run, err)
		}
		server.Approval = []string{"ecko"}
		if _, _, err := server.Tools(t.Context()); !strings.Contains(fmt.Sprint(err), `no tool "ecko"`) {
			t.Errorf("got %v", err)
		}
	})
}

func TestServerGetsNoProviderKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", testkit.Key)
	tools, _ := connect(t, serve(t, "stdio", ""))
	if got := call(t, tools["echo"], "{}").Output; got != "{} once" {
		t.Errorf("got %q", got)
	}
}

func TestFaultAtStartFailsTheRun(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, behaviour := range []string{"dies", "hangs"} {
			server, want := serve(t, transport, behaviour), "MCP server"
			if behaviour == "hangs" {
				server.Timeout, want = 100*time.Millisecond, "no answer within 100ms"
			} else if transport == "stdio" {
				want = "no licence for ****"
			}
			run, err := runWith(t, server.Tools, "echo")
			if !errors.Is(err, agent.ErrUnfinished) || run.Reason != agent.ReasonSetup || !strings.Contains(run.Detail, want) || strings.Contains(run.Detail, token) {
				t.Errorf("%s: got %v", behaviour, err)
			}
		}
	})
}

func TestFaultInACallWaitsForAPerson(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, name := range []string{"die", "hang"} {
			tools, release := connect(t, serve(t, transport, ""))
			self := call(t, tools["self"], "{}").Output
			tools["hang"].Timeout = 100 * time.Millisecond
			run, err := runWith(t, func(context.Context) ([]*agent.Tool, func(), error) { return []*agent.Tool{tools[name]}, release, nil }, name)
			if err != nil || len(run.Waiting) != 1 || run.Waiting[0].WaitsFor != agent.WaitOutcome || strings.Contains(run.Waiting[0].Detail, token) {
				t.Fatalf("%s: got %+v, %v", name, run, err)
			}
			if transport == "stdio" {
				awaitDeath(self)
			}
		}
	})
}

func TestLostServerIsStartedAgain(t *testing.T) {
	t.Parallel()
	tools, _ := connect(t, serve(t, "stdio", ""))
	for name, arguments := range map[string]string{"die": "{}", "hang": "{}", "echo": `{"text":"STOP-READING` + strings.Repeat("x", 1<<20) + `"}`} {
		before := call(t, tools["self"], "{}").Output
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := tools[name].Run(ctx, agent.Call{Arguments: []byte(arguments)})
		if cancel(); !errors.Is(err, agent.ErrUnknownOutcome) || call(t, tools["self"], "{}").Output == before {
			t.Errorf("%s: got %v, or the same process", name, err)
		}
	}
}

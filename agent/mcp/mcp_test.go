package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/mcp"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/testkit"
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

// runWith has a model call one tool and then answer "done".
func runWith(t *testing.T, toolset agent.Toolset, tool string) (*agent.Run, error) {
	t.Helper()
	runner := newRunner(t, "sqlite", agxtest.Script(calling(tool), done), toolset)
	return runner.Run(t.Context(), agent.Input{Prompt: "go"})
}

// awaitDeath takes a name from process.Self.
func awaitDeath(name string) {
	for !process.Died(name) {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestTools(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		server := serve(t, transport, "")
		server.Only = []string{"echo", "take.photo", "refuse"}
		server.Approval = []string{"take.photo"}
		server.ApprovalWhen = map[string]json.RawMessage{"refuse": []byte(`{"required":["a"]}`)}
		server.Repeatable = []string{"*"}

		tools, _ := connect(t, server)
		check.Equal(t, "the tools", slices.Sorted(maps.Keys(tools)), []string{"echo", "refuse", "take_photo"})
		check.Equal(t, "echo's approval", tools["echo"].Approval, false)
		check.Equal(t, "take_photo's approval", tools["take_photo"].Approval, true)
		check.Equal(t, "refuse's rule", tools["refuse"].ApprovalWhen, server.ApprovalWhen["refuse"])
		check.Equal(t, "echo's being repeatable", tools["echo"].Repeatable, true)

		const arguments = `{"z":12345678901234567890,"a":0.10}`
		check.Equal(t, "the echo", call(t, tools["echo"], arguments).Output, arguments+" once")
		check.Equal(t, "the photo", call(t, tools["take_photo"], "{}").Files, []agx.File{{Data: []byte(photo), MediaType: "image/png"}})
		check.Equal(t, "the refusal", call(t, tools["refuse"], "{}"), agent.Result{Output: "no", IsError: true})

		run, err := runWith(t, server.Tools, "echo")
		check.NoError(t, err)
		check.Equal(t, "the run's answer", run.Answer, "done")

		server.Approval = []string{"ecko"}
		_, _, err = server.Tools(t.Context())
		check.Contains(t, fmt.Sprint(err), `no tool "ecko"`)

		server.Approval = nil
		server.ApprovalWhen["*"] = []byte("{}")
		_, _, err = server.Tools(t.Context())
		check.Contains(t, fmt.Sprint(err), `no tool "*"`)
	})
}

func TestServerGetsNoProviderKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", testkit.Key)
	tools, _ := connect(t, serve(t, "stdio", ""))
	check.Equal(t, "the echo, which ends in any key", call(t, tools["echo"], "{}").Output, "{} once")
}

func TestFailureAtStartFailsTheRun(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, behaviour := range []string{"dies", "hangs"} {
			server := serve(t, transport, behaviour)
			want := "MCP server"
			switch {
			case behaviour == "hangs":
				server.Timeout = 100 * time.Millisecond
				want = "no answer within 100ms"
			case transport == "stdio":
				want = "no licence for ****"
			}

			run, err := runWith(t, server.Tools, "echo")
			check.ErrorIs(t, err, agent.ErrUnfinished)
			check.Equal(t, "the reason when it "+behaviour, run.Reason, agent.ReasonSetup)
			check.Contains(t, run.Detail, want)
			check.Lacks(t, run.Detail, token)
		}
	})
}

func TestFailureInACallWaitsForAPerson(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, name := range []string{"die", "hang"} {
			tools, release := connect(t, serve(t, transport, ""))
			serverProcess := call(t, tools["self"], "{}").Output
			tools["hang"].Timeout = 100 * time.Millisecond
			toolset := func(context.Context) ([]*agent.Tool, func(), error) {
				return []*agent.Tool{tools[name]}, release, nil
			}

			run, err := runWith(t, toolset, name)
			check.NoError(t, err)
			if len(run.Waiting) != 1 {
				t.Fatalf("after %s, the run is %+v, want one waiting call", name, run)
			}
			check.Equal(t, "what "+name+" waits for", run.Waiting[0].WaitsFor, agent.WaitOutcome)
			check.Lacks(t, run.Waiting[0].Detail, token)
			if transport == "stdio" {
				awaitDeath(serverProcess)
			}
		}
	})
}

func TestAProgramThatStillAnswersIsToldOfATimeoutAndKept(t *testing.T) {
	t.Parallel()
	tools, _ := connect(t, serve(t, "stdio", ""))
	before := call(t, tools["self"], "{}").Output

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	check.Contains(t, outcome(ctx, tools["wait"]), "unknown: ")
	check.Equal(t, "the process", call(t, tools["self"], "{}").Output, before)
	check.Equal(t, "the call that was cancelled", call(t, tools["cancelled"], "{}").Output, "wait")
}

func TestAProgramThatDiedBetweenCallsHasNotRunTheNext(t *testing.T) {
	t.Parallel()
	server := serve(t, "stdio", "")
	server.Dir = filepath.Join(t.TempDir(), "home")
	check.NoError(t, os.Mkdir(server.Dir, 0o700))
	tools, _ := connect(t, server)

	kill(t, call(t, tools["self"], "{}").Output)
	second := call(t, tools["self"], "{}").Output

	check.NoError(t, os.Remove(server.Dir))
	kill(t, second)
	check.Contains(t, outcome(t.Context(), tools["self"]), "error: ", "cannot be reached")
}

func TestLostServerIsStartedAgain(t *testing.T) {
	t.Parallel()
	tools, _ := connect(t, serve(t, "stdio", ""))
	overfillsThePipe := `{"text":"` + stopReading + strings.Repeat("x", 1<<18) + `"}`

	for name, arguments := range map[string]string{"die": "{}", "echo": overfillsThePipe} {
		before := call(t, tools["self"], "{}").Output

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		_, err := tools[name].Run(ctx, agent.Call{Arguments: []byte(arguments)})
		cancel()
		check.ErrorIs(t, err, agent.ErrUnknownOutcome)

		if after := call(t, tools["self"], "{}").Output; after == before {
			t.Errorf("after %s, the process is still %s", name, after)
		}
	}
}

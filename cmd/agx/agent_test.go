//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const clerkTeam = `agents:
  clerk: {model: gpt-6-luna, tools: [file]}
tools:
  file:
    parameters: {type: object, properties: {total: {type: integer, const: 7}, note: {type: string}}, required: [total]}
    command: [tee, -a, ledger]
    approval: true
`

// pausedRun writes team.yaml, and returns the id of a run of it that waits.
func pausedRun(t *testing.T, team string) string {
	t.Helper()
	r := exits(t, exitWaiting, "agent", "run", write(t, "team.yaml", team), "File it", "--simulate", "--json")
	return r.lastLine().Get("run").Text()
}

func latestRun(t *testing.T) string {
	t.Helper()
	return exits(t, 0, "agent", "list", "--json").json().First().Get("id").Text()
}

func ledgerHas(t *testing.T, entries int) string {
	t.Helper()
	ledger, _ := os.ReadFile("ledger") // there is none at first
	if bytes.Count(ledger, []byte("\n")) != entries {
		t.Fatalf("want %d entries, got %q", entries, ledger)
	}
	return string(ledger)
}

func TestAgentApproval(t *testing.T) {
	isolate(t)
	id := pausedRun(t, clerkTeam)
	listed := exits(t, 0, "agent", "list", "--json", "--status", "waiting").json().First()
	check.Equal(t, "id", listed.Get("id").Text(), id)
	check.Equal(t, "status", listed.Get("status").Text(), "waiting")
	check.Contains(t, exits(t, 0, "agent", "show", id).stdout, "user: File it", "clerk asks to run file", "agx agent approve "+id)

	// Nothing but a good approval runs the tool.
	exits(t, exitWaiting, "agent", "resume", id)
	for _, arguments := range []string{"", "{", `{"total":8}`} {
		exits(t, exitUsage, "agent", "approve", id, "--arguments", arguments)
	}
	check.Contains(t, exits(t, exitFailed, "agent", "settle", id, "--retry").stderr, "agx agent approve "+id)
	ledgerHas(t, 0)

	approved := exits(t, 0, "agent", "approve", id, "--json", "--arguments", `{"total": 7, "note": "edited"}`)
	var names []string
	for line := range strings.Lines(approved.stdout) {
		var ev agent.Event
		check.NoError(t, ev.UnmarshalJSON([]byte(line)))
		if !ev.Live {
			names = append(names, string(ev.Name))
		}
	}
	check.Equal(t, "events", names, []string{"run.resumed", "tool.started", "tool.finished", "model.replied", "run.ended"})

	// Nothing runs it twice.
	check.Contains(t, exits(t, exitFailed, "agent", "approve", id).stderr, "no call is waiting", `chose "approve"`)
	check.Contains(t, exits(t, 0, "agent", "resume", id).stdout, "file returned")
	check.Contains(t, exits(t, 0, "agent", "list").stdout, id, "completed", "(simulated)")
	check.Contains(t, ledgerHas(t, 1), "edited")
}

func TestAgentDenyAndCancel(t *testing.T) {
	isolate(t)
	check.Contains(t, exits(t, 0, "agent", "deny", pausedRun(t, clerkTeam), "--reason", "too dear").stdout, "too dear")

	id := pausedRun(t, clerkTeam)
	exits(t, 0, "agent", "cancel", id)
	check.Contains(t, exits(t, exitFailed, "agent", "approve", id).stderr, "cancelled")
	exits(t, exitFailed, "agent", "resume", id)
	ledgerHas(t, 0)
}

func TestAgentSettlesSeveralCalls(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{ParallelCalls: true})
	write(t, "team.yaml", "agents: {a: {tools: [ask, hook]}}\ntools: {ask: {external: true}, hook: {external: true}}")
	id := exits(t, exitWaiting, "agent", "run", "team.yaml", "Go", "--json").lastLine().Get("run").Text()
	check.Contains(t, exits(t, exitUsage, "agent", "settle", id, "--result", "x").stderr, "several calls wait")

	first := exits(t, 0, "agent", "show", id, "--json").json().Get("waiting").First().Get("call").Text()
	exits(t, exitWaiting, "agent", "settle", id, "--call", first, "--result", "blue")
	check.Contains(t, exits(t, 0, "agent", "settle", id, "--fail", "nobody home").stdout, "blue", "nobody home")
}

func TestAgentLimitAndValues(t *testing.T) {
	isolate(t)
	write(t, "team.yaml", "agents: {a: {tools: who}}\ntools: {who: {command: [printenv, AGX_VALUES]}}")
	r := exits(t, exitFailed, "agent", "run", "team.yaml", "Go", "--simulate", "--steps", "1", "--value", "note=a,b=c")
	check.Contains(t, r.stderr, `{"agx_simulated":"true","note":"a,b=c"}`, "stopped (step_limit)", "--steps N")
	exits(t, 0, "agent", "resume", latestRun(t), "--steps", "5")
}

func TestRunBegunOnTheSimulatorStaysThereBeforeItsFirstReply(t *testing.T) {
	in := agent.Input{Values: map[string]string{}}
	markSimulated(&in)
	check.Equal(t, "values", in.Values, map[string]string{"agx_simulated": "true"})
	check.Equal(t, "a marked run", wasSimulated(&agent.Run{Values: in.Values}), true)
	check.Equal(t, "another run", wasSimulated(&agent.Run{}), false)
}

func TestAgentBadUsage(t *testing.T) {
	isolate(t)
	write(t, "team.yaml", clerkTeam)
	for line, want := range map[string]string{
		"run team.yaml":                        "at least 2",
		"run none.yaml Go":                     "none.yaml",
		"run team.yaml Go":                     "--simulate",
		"run team.yaml Go --usd 0":             "above 0",
		"run team.yaml Go --file none.png":     "none.png",
		"run team.yaml Go --conversation none": "not found",
		"list --status odd":                    "odd",
		"show none":                            "not found",
		"resume none":                          "not found",
		"approve none":                         "not found",
		"cancel none":                          "not found",
		"settle none":                          "give one of",
		"start":                                "unknown command",
	} {
		check.Contains(t, exits(t, exitUsage, strings.Fields("agent "+line)...).stderr, want)
	}
}

func TestAgentGoesOnUnderAChangedTeam(t *testing.T) {
	isolate(t)
	id := pausedRun(t, clerkTeam)
	write(t, "team.yaml", strings.Replace(clerkTeam, "-a", "-ai", 1))
	check.Contains(t, exits(t, exitWaiting, "agent", "approve", id).stderr, "asks again", "tool has changed", id+" --call ")
	ledgerHas(t, 0)
	exits(t, 0, "agent", "approve", id)

	id = pausedRun(t, clerkTeam)
	write(t, "team.yaml", strings.Replace(clerkTeam, "tools: [file]", "tools: [file], instructions: Be brief.", 1))
	for range 2 {
		exits(t, 0, "agent", "approve", id, "--idempotency-key", "click")
	}
	check.Contains(t, exits(t, 0, "agent", "show", id).stdout, "the team has changed")

	id = pausedRun(t, clerkTeam)
	check.NoError(t, os.Remove("team.yaml"))
	exits(t, 0, "agent", "approve", id)
	ledgerHas(t, 3)
}

func TestAgentBulk(t *testing.T) {
	isolate(t)
	pausedRun(t, "name: other\n"+clerkTeam)
	pausedRun(t, "name: desk\n"+clerkTeam)
	pausedRun(t, "name: desk\n"+clerkTeam)
	for _, args := range [][]string{{"--status", ""}, {"id", "--status", "waiting"}, {"--status", "waiting", "--team", ""}, {"--team", "desk"}} {
		exits(t, exitUsage, append([]string{"agent", "cancel"}, args...)...)
	}
	check.Contains(t, exits(t, 0, "agent", "cancel", "--status", "waiting", "--team", "desk").stderr, "cancelled: 2.")
	check.Contains(t, exits(t, 0, "agent", "list", "--team", "other").stdout, "waiting")

	exits(t, exitUsage, "agent", "run", "team.yaml", "File it") // there is no key
	check.Contains(t, exits(t, exitFailed, "agent", "resume", "--status", "failed").stderr, "Skipped: 1.", "by its id")
	check.Contains(t, exits(t, exitUsage, "agent", "resume", "--status", "failed", "--team", "team.yaml").stderr, "name")
}

func TestAgentImportedRunNeedsForce(t *testing.T) {
	folder := isolate(t)
	id := pausedRun(t, clerkTeam)
	exported := exits(t, 0, "export").stdout

	t.Setenv("AGX_STORE", filepath.Join(folder, "other.db"))
	succeed(t, exported, "import")
	check.Contains(t, exits(t, 0, "agent", "show", id).stdout, "imported", `"tee"`)
	check.Contains(t, exits(t, exitUsage, "agent", "approve", id).stderr, "imported", "--force")
	exits(t, exitUsage, "agent", "resume", id)
	ledgerHas(t, 0)
	exits(t, 0, "agent", "resume", id, "--force")
	ledgerHas(t, 1)
}

func TestAgentStoresNoSecretOfItsFile(t *testing.T) {
	isolate(t)
	exits(t, 0, "agent", "approve", pausedRun(t, clerkTeam+"    env: {LEDGER_TOKEN: written-secret}\n"))
	exported := exits(t, 0, "export").stdout
	check.Contains(t, exported, "LEDGER_TOKEN")
	check.Lacks(t, exported, "written-secret")
}

func TestAgentExpensesExample(t *testing.T) {
	example := filepath.Join(testkit.Root(), "examples", "expenses")
	t.Setenv("LEDGER_FILE", filepath.Join(isolate(t), "ledger"))
	r := exits(t, exitWaiting, "agent", "run", example+"/team.yaml", "File this lunch", "--simulate", "-f", example+"/receipt.png", "-f", example+"/note.ogg")
	check.Contains(t, r.stderr, "transcript: ", `receipt_reader: {"merchant"`, "policy_checker: ", "receipt_uploader asks to run upload")
	ledgerHas(t, 0)

	r = exits(t, 0, "agent", "approve", latestRun(t))
	check.Contains(t, r.stderr, "Filed as entry 1", "cost $0.0")
	check.Equal(t, "the ledger's total", jsonx.Value(ledgerHas(t, 1)).Get("total").Float(), 42.5)
}

func TestAgentKilledInAToolResumesAtOnce(t *testing.T) {
	program := filepath.Join(t.TempDir(), "agx")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	isolate(t)
	check.NoError(t, syscall.Mkfifo("pipe", 0o600))
	id := pausedRun(t, strings.Replace(clerkTeam, "[tee, -a, ledger]", `[sh, -c, "cat >> ledger; cat pipe"]`, 1))

	cmd := exec.CommandContext(t.Context(), program, "agent", "approve", id)
	check.NoError(t, cmd.Start())
	pipe, err := os.OpenFile("pipe", os.O_WRONLY, 0) // returns once the tool has written the ledger
	check.NoError(t, err)
	defer pipe.Close()
	check.Contains(t, exits(t, exitFailed, "agent", "resume", id).stderr, "another process")

	check.NoError(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	check.Contains(t, exits(t, 0, "agent", "list").stdout, "interrupted")
	check.Contains(t, exits(t, exitWaiting, "agent", "resume", id).stderr, "may or may not have run", "--retry")
	check.Contains(t, exits(t, 0, "agent", "settle", id, "--result", "entry 1").stdout, "entry 1")
	ledgerHas(t, 1)
}

func TestAToolCannotPassOnAKeyFromTheConfiguration(t *testing.T) {
	isolate(t)
	const key = "sk-7Hq2-Lm29xTz-written"
	write(t, "agx.yaml", "providers:\n  openai: {api_key: "+key+"}\n")
	team := "agents:\n  a: {model: gpt-6-luna, tools: [peek]}\ntools:\n  peek: {command: [cat, agx.yaml]}\n"
	exits(t, 0, "agent", "run", write(t, "team.yaml", team), "Look", "--simulate")
	stored := exits(t, 0, "export").stdout
	check.Contains(t, stored, "api_key: ****")
	check.Lacks(t, stored, key)
}

func TestARepeatedDecisionDoesNotResumeAStoppedRun(t *testing.T) {
	isolate(t)
	id := pausedRun(t, clerkTeam+"limits: {steps: 1}\n")
	var sequences [2]int
	for i := range sequences {
		exits(t, exitFailed, "agent", "approve", id, "--idempotency-key", "click")
		sequences[i] = exits(t, exitOK, "agent", "show", id, "--json").json().Get("sequence").Count()
	}
	check.Equal(t, "the journal's length after the repeat", sequences[1], sequences[0])
}

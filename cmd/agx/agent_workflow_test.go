package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store/auto"
	"github.com/agx-framework/agx/workflow"
)

// program is the user's own, with one workflow, on the command's store.
type program struct {
	t      *testing.T
	runner *agent.Runner
}

func newProgram(t *testing.T, fn func(*workflow.Run, string) (string, error)) program {
	t.Helper()
	isolate(t)
	st, err := auto.Open(t.Context(), os.Getenv("AGX_STORE"))
	check.NoError(t, err)
	t.Cleanup(func() { _ = st.Close() })

	client := agxtest.Script(agxtest.Reply{Text: "a receipt"}, agxtest.Reply{Text: "within policy"}).Client()
	teams := []*agent.Team{workflow.Define("expense", fn).Team()}
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: teams})
	check.NoError(t, err)
	return program{t: t, runner: runner}
}

// start returns the id of a managed run, once that can do no more for now.
func (p program) start() string {
	p.t.Helper()
	run, err := p.runner.Start(p.t.Context(), agent.Input{Prompt: "lunch"})
	check.NoError(p.t, err)
	return p.work(run.ID).ID
}

// work does what a worker would with a run.
func (p program) work(id string) *agent.Run {
	p.t.Helper()
	run, err := p.runner.Resume(p.t.Context(), id, agent.ResumeOptions{OnlyIfDue: true})
	if !errors.Is(err, agent.ErrUnfinished) {
		check.NoError(p.t, err)
	}
	return run
}

func shown(t *testing.T, id string) string {
	t.Helper()
	return exits(t, exitOK, "agent", "show", id).stdout
}

type account struct {
	Number int `json:"number"`
}

func askTwice(w *workflow.Run, _ string) (string, error) {
	approved, err := workflow.Await[bool](w, "manager-of-the-team", time.Hour, workflow.Show("48 \x1b[2J euros"))
	if err != nil || !approved {
		return "denied", err
	}
	to, err := workflow.Await[account](w, "account", 0)
	if err != nil {
		return "", err
	}
	return workflow.Step(w, "pay", func(context.Context) (string, error) { return strings.Repeat("$", to.Number), nil })
}

func TestDecidingOnAWorkflowsWaits(t *testing.T) {
	p := newProgram(t, askTwice)
	id := p.start()
	check.Contains(t, shown(t, id), "input: lunch", "expense: manager-of-the-team waits for approval until 20",
		`it shows {"value":"48 \u001b[2J euros"}`, "agx agent approve "+id+" --call manager-of-the-team")

	// A start of a step's id may be the whole id of one that is yet to come.
	check.Contains(t, exits(t, exitUsage, "agent", "approve", id, "--call", "manager").stderr, "not found")
	exits(t, exitUsage, "agent", "approve", id, "--team", write(t, "team.yaml", clerkTeam))
	approved := exits(t, exitOK, "agent", "approve", id, "--call", "manager-of-the-team")
	check.Contains(t, approved.stderr, `goes on in the Go program that has workflow "expense".`)

	p.work(id)
	check.Contains(t, shown(t, id), "account waits for a value\n", `it takes {"type":"object"`, "--call account --result JSON")
	exits(t, exitUsage, "agent", "settle", id, "--result", "three")
	exits(t, exitOK, "agent", "settle", id, "--result", `{"number":3}`)

	p.work(id)
	check.Contains(t, shown(t, id), "manager-of-the-team was approved", `: {"number":3}`, `pay gave: "$$$"`, "result: $$$")
	check.Contains(t, exits(t, exitUsage, "agent", "resume", id).stderr, "completed")
}

func TestAgentSignal(t *testing.T) {
	p := newProgram(t, askTwice)
	id := p.start()
	signal := func(status int, stdin, step, value string, more ...string) result {
		t.Helper()
		args := append([]string{"agent", "signal", id, "--step", step, "--value", value}, more...)
		return commandExits(t, status, stdin, args...)
	}

	const manager = "manager-of-the-team"
	signal(exitUsage, "", "", "true")
	signal(exitUsage, "", manager, "")
	signal(exitUsage, "", manager, "-")
	signal(exitUsage, "", manager, "7")
	check.Contains(t, signal(exitUsage, "", manager, "yes").stderr, "takes JSON")
	check.Contains(t, signal(exitOK, "", "manager-of-the-tea", "true").stderr, "Kept", `did you mean "`+manager)

	for range 2 {
		kept := signal(exitOK, "\uFEFF{\r\n\"number\": 2}\r\n", "account", "-", "--idempotency-key", "k", "--json")
		check.Equal(t, "the first signal", kept.json().Get("signals").First().Text(), "account")
	}
	check.Contains(t, shown(t, id), "run: account got a signal", "no wait has used: account, manager-of-the-tea")

	check.Contains(t, signal(exitOK, "", manager, "true").stderr, "Recorded")
	signal(exitFailed, "", manager, "false")
	check.Equal(t, "the result", p.work(id).Answer, "$$")
}

func TestSleepsAndRetriesSayUntilWhen(t *testing.T) {
	morning := time.Now().Add(time.Minute)
	p := newProgram(t, func(w *workflow.Run, _ string) (string, error) {
		workflow.Go(w, func(w *workflow.Run) (string, error) {
			refuse := func(context.Context) (string, error) { return "", errors.New("the bank\x1b[2J\nis shut") }
			return workflow.Step(w, "pay", refuse, workflow.Retry(workflow.RetryPolicy{Wait: time.Hour}))
		})
		return "", workflow.SleepUntil(w, "night", morning)
	})
	id := p.start()

	until := "sleeps until " + formatSecond(morning)
	check.Contains(t, exits(t, exitOK, "agent", "list").stdout, "queued ("+until+")")
	text := shown(t, id)
	check.Contains(t, text, "night "+until, "pay failed, and is tried again at 20", "is shut")
	check.Lacks(t, text, "\x1b", "agx agent resume")
}

func TestResumingAndForkingAFailedWorkflow(t *testing.T) {
	failure := errors.New("the bank is shut")
	p := newProgram(t, func(w *workflow.Run, _ string) (string, error) {
		if _, err := workflow.Now(w, "filed"); err != nil {
			return "", err
		}
		return workflow.Step(w, "pay", func(context.Context) (string, error) { return "paid", failure })
	})
	id := p.start()
	check.Contains(t, shown(t, id), "failed (workflow_error)", "agx agent resume "+id, "agx agent fork "+id+" --step")

	exits(t, exitUsage, "agent", "resume", id, "--simulate")
	check.Contains(t, exits(t, exitOK, "agent", "resume", id).stderr, "Queued")
	exits(t, exitFailed, "agent", "fork", id, "--step", "pay")
	check.Equal(t, "the status", p.work(id).Status, agent.StatusFailed)

	exits(t, exitUsage, "agent", "fork", id)
	check.Contains(t, exits(t, exitUsage, "agent", "fork", id, "--step", "pai").stderr, `did you mean "pay"`)
	forking := []string{"agent", "fork", id, "--step", "pay", "--idempotency-key", "k"}
	fork := strings.TrimSpace(exits(t, exitOK, forking...).stdout)
	check.Equal(t, "a repeat", exits(t, exitOK, append(forking, "--json")...).json().Get("id").Text(), fork)

	failure = nil
	check.Equal(t, "the result", p.work(fork).Answer, "paid")
	check.Contains(t, shown(t, fork), "a fork of run "+id, "(it was kept by the fork)")
}

func TestAWorkflowThatIsNotManagedIsLeftToItsProgram(t *testing.T) {
	p := newProgram(t, func(*workflow.Run, string) (string, error) { return "", errors.New("no") })
	run, _ := p.runner.Run(t.Context(), agent.Input{})
	text := shown(t, run.ID)
	check.Contains(t, text, "resume it in the Go program")
	check.Lacks(t, text, "agx agent resume")
	check.Contains(t, exits(t, exitUsage, "agent", "resume", run.ID).stderr, "only the Go program")
}

func TestTheStoresCommandsTakeAWorkflowsRun(t *testing.T) {
	policy := &agent.Team{Name: "policy", Agents: []*agent.Agent{{Name: "clerk", Model: "script"}}}
	p := newProgram(t, func(w *workflow.Run, in string) (string, error) {
		if _, err := workflow.Do(w, "read", &agx.Request{Model: "script", Messages: []agx.Message{agx.User(in)}}); err != nil {
			return "", err
		}
		verdict, err := workflow.Team(w, "check", policy, agent.Input{Prompt: "Is it fine?"})
		if err != nil {
			return "", err
		}
		_, err = workflow.Await[bool](w, "manager", time.Hour)
		return verdict, err
	})
	id := p.start()
	check.Contains(t, shown(t, id), "check starts its team: Is it fine?", "expense/check/clerk: within policy")
	check.Contains(t, exits(t, exitOK, "log", "lunch").stdout, "lunch")
	check.Contains(t, exits(t, exitOK, "show", "last", "--json").stdout, `"expense/read"`, `"expense/check/clerk"`)
	row := exits(t, exitOK, "usage", "--by", "team", "--json").json().Get("rows").First()
	check.Equal(t, "the team and its calls", row.Get("team").Text()+" "+string(row.Get("calls")), "expense 2")

	tomorrow := time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	exits(t, exitOK, "prune", "--before", tomorrow)
	waiting := exits(t, exitOK, "export").stdout
	before := exits(t, exitOK, "agent", "show", id, "--json").json()

	exits(t, exitOK, "agent", "approve", id)
	check.Equal(t, "the result", p.work(id).Answer, "within policy")
	exits(t, exitOK, "prune", "--before", tomorrow)
	check.Contains(t, exits(t, exitUsage, "agent", "show", id).stderr, "not found")

	succeed(t, waiting, "import", "-")
	after := exits(t, exitOK, "agent", "show", id, "--json").json()
	for _, key := range []string{"workflow", "status", "wake_at", "waiting", "totals"} {
		check.Equal(t, key, string(after.Get(key)), string(before.Get(key)))
	}
	check.Contains(t, exits(t, exitOK, "agent", "list", "--json").stdout, `"workflow": true`)
	exits(t, exitOK, "agent", "approve", id)
	run, err := p.runner.Resume(t.Context(), id, agent.ResumeOptions{Force: true})
	check.NoError(t, err)
	check.Equal(t, "the imported run's result", run.Answer, "within policy")
}

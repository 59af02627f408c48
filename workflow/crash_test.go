package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

const orderVariable = "AGX_TEST_WORKFLOW"

// order tells a process where to run the workflow, and after which entry to die.
type order struct {
	Address, Folder string
	DieAt           int
}

// note adds a line to the file of what has been done, which outlives the process.
func (o order) note(what string) error {
	file, err := os.OpenFile(filepath.Join(o.Folder, "done"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(what + "\n")
	return errors.Join(err, file.Close())
}

func (o order) done() []string {
	lines, _ := os.ReadFile(filepath.Join(o.Folder, "done"))
	return slices.Sorted(slices.Values(strings.Fields(string(lines))))
}

func (o order) act(w *workflow.Run, name string) (string, error) {
	return workflow.Step(w, name, func(context.Context) (string, error) { return "ok", o.note(w.StepID(name)) })
}

func (o order) workflow(w *workflow.Run) (string, error) {
	ledger := agent.NewTool("ledger", "", func(context.Context, struct{}) (string, error) { return "ok", o.note("ledger") })
	clerk := &agent.Team{Agents: []*agent.Agent{{Model: "gpt-6-luna", Tools: []*agent.Tool{ledger}}}}
	notify := define(func(w *workflow.Run) (string, error) { return o.act(w, "mail") })

	res, err := workflow.Do(w, "read", &agx.Request{Model: "gpt-6-luna", Messages: asking("Read.").Messages})
	if err != nil {
		return "", err
	}
	verdict := workflow.Go(w, func(w *workflow.Run) (string, error) {
		return workflow.Team(w, "clerk", clerk, agent.Input{Prompt: "File."})
	})
	booked, err1 := workflow.Map(w, "lines", []int{0, 1}, 2, func(w *workflow.Run, _ int) (string, error) {
		return o.act(w, "book")
	})
	filed, err2 := verdict.Wait(w)
	err3 := workflow.Sleep(w, "cool off", day)
	amount, err4 := workflow.Await[int](w, "amount", 30*day)
	mailed, err5 := workflow.Child(w, "notify", notify, struct{}{})
	return fmt.Sprintln(res.Text(), booked, filed, amount, mailed), errors.Join(err1, err2, err3, err4, err5)
}

func (o order) rig(t *testing.T, st *store.Store) *rig {
	r := rigOn(t, st.As(o.Folder))
	answer := func(p agxtest.Prompt) *agxtest.Answer {
		r.effects.add(p.Text + strconv.Itoa(p.Turns))
		if len(p.Tools) > 0 && p.Turns == 0 {
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: "ledger"}}}
		}
		return &agxtest.Answer{Text: p.Text}
	}
	r.options.Client = testkit.Client(t, agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer}).Client().Transport)
	r.deploy(define(o.workflow).Team())
	return r
}

// finish plays the people around the run. One whose word is needed on an unknown outcome looks at what was done.
func (o order) finish(r *rig, onEntry func(sequence int)) *agent.Run {
	in := agent.Input{IdempotencyKey: "only", OnEvent: func(ev agent.Event) { onEntry(ev.Sequence) }}
	for {
		run, err := r.Run(r.ctx, in)
		check.NoError(r.t, err)
		if run.Status == agent.StatusCompleted {
			return run
		}
		switch w := run.Waiting[0]; {
		case w.Call == "amount":
			check.NoError(r.t, r.signal(run.ID, "amount", "42"))
		case slices.Contains(o.done(), w.Call) || slices.Contains(o.done(), w.Tool):
			r.decide(run.ID, agent.Decision{Call: w.Call, Action: agent.Supply, Text: "ok"})
		default:
			r.decide(run.ID, agent.Decision{Call: w.Call, Action: agent.Retry})
		}
		onEntry(run.Sequence + 1)
	}
}

// TestWorkflowProcess is the program that the test below kills.
func TestWorkflowProcess(t *testing.T) {
	var o order
	if json.Unmarshal([]byte(os.Getenv(orderVariable)), &o) != nil {
		t.Skip("another test runs this as a process")
	}
	o.finish(o.rig(t, stores.Open(t, o.Address)), func(sequence int) {
		if sequence == o.DieAt {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	})
}

func (o order) runUntilKilled(t *testing.T) {
	text, err := json.Marshal(o)
	check.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWorkflowProcess$")
	cmd.Env = append(os.Environ(), orderVariable+"="+string(text))
	said, err := cmd.CombinedOutput()
	if err == nil || len(said) > 0 {
		t.Fatalf("the process ended with %v, and said %s", err, said)
	}
}

// answered returns the requests whose replies a journal has, as the rig notes them.
func answered(journal []agent.Event) (requests []string) {
	turns := 0
	for _, ev := range journal {
		if ev.Name == agent.ToolFinished && ev.Step == "read" {
			requests = append(requests, "Read.0")
		}
		if ev.Name == agent.ModelReplied {
			requests = append(requests, "File."+strconv.Itoa(turns))
			turns++
		}
	}
	return requests
}

func TestKilledAfterEveryEntryAWorkflowRepeatsNothing(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			address := stores.Address(t, engine)
			st := stores.Open(t, address)
			unharmed := order{Folder: t.TempDir()}
			want := unharmed.finish(unharmed.rig(t, st), func(int) {})
			check.Equal(t, "answer", want.Answer, "Read. [ok ok] File. 42 ok\n")

			for entry := 1; entry <= want.Sequence; entry++ {
				t.Run(strconv.Itoa(entry), func(t *testing.T) {
					o := order{Address: address, Folder: t.TempDir(), DieAt: entry}
					o.runUntilKilled(t)
					r := o.rig(t, st)
					runs, err := r.List(r.ctx, agent.Filter{})
					check.NoError(t, err)
					before := answered(r.journal(runs[0].ID))

					check.Equal(t, "answer", o.finish(r, func(int) {}).Answer, want.Answer)
					check.Equal(t, "what was done", o.done(), unharmed.done())
					requests := slices.Sorted(slices.Values(slices.Concat(before, r.effects.sorted())))
					check.Equal(t, "requests", requests, []string{"File.0", "File.1", "Read.0"})
				})
			}
		})
	}
}

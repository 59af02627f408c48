package agent_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const orderVariable = "AGX_TEST_EXPENSES"

// order tells a process what to do with an expenses run.
type order struct {
	Address, Provider, Folder string
	// Approve names a waiting run to approve and resume, in place of starting one.
	Approve string
	// DieAt is the number of the event after which to die, and DieIn a tool in which to.
	DieAt int
	DieIn string
	// PauseIn is a tool that waits for standard input to close.
	PauseIn string
}

type receipt struct {
	Merchant string  `json:"merchant"`
	Total    float64 `json:"total"`
}

func die() {
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
	select {}
}

// tool adds a line to a file of its name each time that it runs.
func (o order) tool(name string) *agent.Tool {
	return agent.NewTool(name, "", func(_ context.Context, r receipt) (string, error) {
		file, err := os.OpenFile(filepath.Join(o.Folder, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		err = cmp.Or(json.NewEncoder(file).Encode(r), file.Close())
		switch name {
		case o.DieIn:
			die()
		case o.PauseIn:
			fmt.Println("paused")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		return "ok", err
	})
}

func (o order) runsOf(tool string) int {
	lines, _ := os.ReadFile(filepath.Join(o.Folder, tool))
	return strings.Count(string(lines), "\n")
}

func (o order) rig(t *testing.T, st *store.Store) *rig {
	policy := o.tool("policy")
	ledger := o.tool("ledger")
	policy.Repeatable = true
	ledger.Approval = true
	schema, err := agx.SchemaFor[receipt]()
	check.NoError(t, err)
	client, err := agx.NewClient(testkit.Options(o.Provider, agx.HTTPOptions{}))
	check.NoError(t, err)
	return newRig(t, agent.Options{Client: client, Store: st.As(o.Folder), Teams: []*agent.Team{{
		Transcriber: "gpt-transcribe",
		Supervisor:  &agent.Agent{Model: "gpt-6-luna", Instructions: "supervisor"},
		Agents: []*agent.Agent{
			{Name: "reader", Instructions: "reader", Model: "gpt-6-luna", Output: schema},
			{Name: "checker", Instructions: "checker", Model: "claude-haiku-5-5", Tools: []*agent.Tool{policy}},
			{Name: "uploader", Instructions: "uploader", Model: "claude-sonnet-5-5", Tools: []*agent.Tool{ledger}},
		},
	}}})
}

func expenseInput(t *testing.T) agent.Input {
	return agent.Input{Prompt: "File this lunch.", Files: []agx.File{exampleFile(t, "receipt.png"), exampleFile(t, "note.ogg")}}
}

func exampleFile(t *testing.T, name string) agx.File {
	file, err := agx.ReadFile(filepath.Join(testkit.Root(), "examples", "expenses", name))
	check.NoError(t, err)
	return file
}

// TestExpensesProcess is the program that the tests below start.
func TestExpensesProcess(t *testing.T) {
	var o order
	if json.Unmarshal([]byte(os.Getenv(orderVariable)), &o) != nil {
		t.Skip("other tests run this as a process")
	}
	r := o.rig(t, stores.Open(t, o.Address))
	in := expenseInput(t)
	in.OnEvent = func(ev agent.Event) {
		if ev.Sequence == o.DieAt {
			die()
		}
	}
	id := o.Approve
	if id == "" {
		id = r.expect(agent.StatusWaiting)(r.Run(t.Context(), in)).ID
	} else {
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	if run, err := r.Decide(t.Context(), id, agent.Decision{Action: agent.Approve}); err == nil {
		if run.Sequence == o.DieAt {
			die()
		}
	} else if !errors.Is(err, store.ErrConflict) {
		t.Fatal(err)
	}
	if _, err := r.Resume(t.Context(), id, agent.ResumeOptions{OnEvent: in.OnEvent}); !errors.Is(err, agent.ErrBusy) {
		check.NoError(t, err)
	}
}

type child struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func (o order) spawn(t *testing.T) child {
	text, err := json.Marshal(o)
	check.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestExpensesProcess$")
	cmd.Env = append(os.Environ(), orderVariable+"="+string(text), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	check.NoError(t, err)
	output, err := cmd.StdoutPipe()
	check.NoError(t, cmp.Or(err, cmd.Start()))
	return child{cmd, input, bufio.NewReader(output)}
}

func (c child) awaitLine(t *testing.T, want string) {
	t.Helper()
	if line, _ := c.output.ReadString('\n'); line != want+"\n" {
		rest, _ := io.ReadAll(c.output)
		t.Fatalf("the process said %s%s", line, rest)
	}
}

func (c child) awaitExit(t *testing.T, wantSuccess bool) {
	t.Helper()
	said, _ := io.ReadAll(c.output)
	if err := c.Wait(); (err == nil) != wantSuccess || (err != nil && len(said) > 0) {
		t.Fatalf("the process ended with %v, and said %s", err, said)
	}
}

// expensesProvider counts its requests by agent and turn.
type expensesProvider struct {
	mu    sync.Mutex
	asked map[string]int
}

const transcription = "transcription"

func turnOf(agent string, turn int) string { return fmt.Sprint(agent, " ", turn) }

func (p *expensesProvider) count(turn string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked[turn]++
}

func (p *expensesProvider) counts() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.asked)
}

func (p *expensesProvider) answer(prompt agxtest.Prompt) *agxtest.Answer {
	const lunch = `{"merchant":"Cafe","total":42}`
	turn := turnOf(strings.Fields(prompt.System)[0], prompt.Turns)
	p.count(turn)
	reply := map[string]agxtest.Reply{
		"supervisor 0": calling(`route {"next":["reader","checker"],"instructions":"Read and check it."}`),
		"reader 0":     says(lunch),
		"checker 0":    calling("policy " + lunch),
		"checker 1":    says("Allowed."),
		"supervisor 1": calling(`route {"next":["uploader"],"instructions":"File it."}`),
		"uploader 0":   calling("ledger " + lunch),
		"uploader 1":   says("Filed."),
		"supervisor 2": says("Your lunch is filed."),
	}[turn]
	return &agxtest.Answer{Text: reply.Text, Calls: reply.Calls}
}

func newOrder(t *testing.T, address string) (order, *expensesProvider) {
	p := &expensesProvider{asked: map[string]int{}}
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: p.answer})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, "/transcriptions") {
			p.count(transcription)
		}
		sim.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	return order{Address: address, Provider: server.URL, Folder: t.TempDir()}, p
}

func onEachEngine(t *testing.T, test func(t *testing.T, address string, st *store.Store)) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			address := stores.Address(t, engine)
			test(t, address, stores.Open(t, address))
		})
	}
}

func (r *rig) onlyRun() *agent.Run {
	runs, err := r.List(r.t.Context(), agent.Filter{})
	if err != nil || len(runs) != 1 {
		r.t.Fatalf("want one run, got %v and %v", runs, err)
	}
	return runs[0]
}

// wording leaves out of a conversation the ids, which differ from run to run.
func wording(messages []agx.Message) (lines []string) {
	for _, m := range messages {
		for _, p := range m.Content {
			lines = append(lines, fmt.Sprint(m.Role, " ", p.Type, " ", p.Text, p.Arguments, p.Output))
		}
	}
	return lines
}

// progress returns the model turns and the tools that a journal shows as finished, and the tools begun.
func progress(journal []agent.Event) (finished, begun []string) {
	turns := map[string]int{}
	for _, ev := range journal {
		switch {
		case ev.Name == agent.ModelReplied:
			finished = append(finished, turnOf(ev.Agent, turns[ev.Agent]))
			turns[ev.Agent]++
		case ev.Name == agent.UserMessage && ev.Attempts != nil:
			finished = append(finished, transcription)
		case ev.Name == agent.ToolStarted:
			begun = append(begun, ev.Tool)
		case ev.Name == agent.ToolFinished && ev.Tool != "route":
			finished = append(finished, ev.Tool)
		}
	}
	return finished, begun
}

func TestKilledAtEveryStep(t *testing.T) {
	onEachEngine(t, func(t *testing.T, address string, st *store.Store) {
		calm, _ := newOrder(t, address)
		calm.spawn(t).awaitExit(t, true)
		r := calm.rig(t, st)
		want := r.onlyRun()
		check.Equal(t, "the undisturbed answer", want.Answer, "Your lunch is filed.")
		wantMessages := wording(r.conversation(want).Messages)

		deaths := []order{{DieIn: "policy"}, {DieIn: "ledger"}}
		for n := range want.Sequence {
			deaths = append(deaths, order{DieAt: n + 1})
		}
		for _, death := range deaths {
			t.Run(cmp.Or(death.DieIn, fmt.Sprint(death.DieAt)), func(t *testing.T) {
				t.Parallel()
				o, provider := newOrder(t, address)
				r := o.rig(t, st)
				o.DieAt = death.DieAt
				o.DieIn = death.DieIn
				o.spawn(t).awaitExit(t, false)
				id := r.onlyRun().ID
				finished, begun := progress(r.journal(id))

				run, doubted := o.finish(r, id)
				check.Equal(t, "a person was asked for the outcome", doubted, slices.Contains(begun, "ledger") && !slices.Contains(finished, "ledger"))
				check.Equal(t, "ledger entries", o.runsOf("ledger"), 1)
				counts := provider.counts()
				counts["policy"] = o.runsOf("policy")
				counts["ledger"] = o.runsOf("ledger")
				for _, step := range finished {
					check.Equal(t, "runs of the finished step "+step, counts[step], 1)
				}
				check.Equal(t, "steps", run.Steps, want.Steps)
				check.Equal(t, "stored calls", len(r.conversation(run).Calls), want.Totals.Calls+run.Totals.Failed)
				check.Equal(t, "calls that were cut", run.Totals.Failed, run.Totals.Unpriced-want.Totals.Unpriced)
				check.Equal(t, "the conversation", wording(r.conversation(run).Messages), wantMessages)
			})
		}
	})
}

// finish resumes a run to its end, as a person would who looks in the ledger when in doubt.
func (o order) finish(r *rig, id string) (run *agent.Run, doubted bool) {
	for range 3 {
		run, err := r.Resume(r.t.Context(), id, agent.ResumeOptions{})
		check.NoError(r.t, err)
		if run.Status == agent.StatusCompleted {
			return run, doubted
		}
		decision := agent.Decision{Action: agent.Approve}
		if run.Waiting[0].WaitsFor == agent.WaitOutcome {
			doubted = true
			decision.Action = agent.Retry
			if o.runsOf("ledger") > 0 {
				decision = agent.Decision{Action: agent.Supply, Text: "ok"}
			}
		}
		r.decide(id, decision)
	}
	r.t.Fatal("the run keeps waiting")
	return nil, false
}

func TestProcessesThatApproveAtOnceActOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, address string, st *store.Store) {
		o, provider := newOrder(t, address)
		r := o.rig(t, st)
		o.Approve = r.expect(agent.StatusWaiting)(r.Run(t.Context(), expenseInput(t))).ID
		rivals := []child{o.spawn(t), o.spawn(t), o.spawn(t)}
		for _, c := range rivals {
			c.awaitLine(t, "ready")
		}
		for _, c := range rivals {
			c.input.Close()
		}
		for _, c := range rivals {
			c.awaitExit(t, true)
		}
		check.Equal(t, "status", r.get(o.Approve).Status, agent.StatusCompleted)
		check.Equal(t, "ledger entries", o.runsOf("ledger"), 1)
		decisions := slices.DeleteFunc(r.journal(o.Approve), func(ev agent.Event) bool { return ev.Name != agent.RunDecided })
		check.Equal(t, "decisions", len(decisions), 1)
		for turn, count := range provider.counts() {
			check.Equal(t, "requests for "+turn, count, 1)
		}
	})
}

func TestResumeWhileTheToolRunsElsewhereDisturbsNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, address string, st *store.Store) {
		o, _ := newOrder(t, address)
		r := o.rig(t, st)
		o.PauseIn = "ledger"
		holder := o.spawn(t)
		holder.awaitLine(t, "paused")
		before := r.onlyRun()
		check.ErrorIs(t, errorOf(r.Resume(t.Context(), before.ID, agent.ResumeOptions{Force: true})), agent.ErrBusy)
		check.ErrorIs(t, errorOf(r.Requeue(t.Context(), before.ID, agent.ResumeOptions{})), agent.ErrBusy)
		check.ErrorIs(t, errorOf(r.Decide(t.Context(), before.ID, agent.Decision{Action: agent.Retry})), store.ErrConflict)
		check.Equal(t, "events", r.onlyRun().Sequence, before.Sequence)
		holder.input.Close()
		holder.awaitExit(t, true)
		check.Equal(t, "status", r.onlyRun().Status, agent.StatusCompleted)
		check.Equal(t, "ledger entries", o.runsOf("ledger"), 1)
	})
}

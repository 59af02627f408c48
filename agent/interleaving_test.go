package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// A trial stops a worker dead just after one entry is durable. Others then take random turns at the run: workers, under
// either of two versions of the team, a person who decides and repeats themselves, and one who cancels. The first
// worker is either gone for good, or wakes at some point. What is promised of a run is checked after every turn.

// entriesInTrial is the length of a trial's journal if nothing goes wrong.
const entriesInTrial = 22

func TestPromisesHoldWhereverTheDriverCrashes(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("AGX_CASES"))
	if err != nil {
		seeds = 3
	}
	for seed := range seeds {
		for entry := 1; entry <= entriesInTrial; entry++ {
			t.Run(fmt.Sprintf("seed %d, entry %d", seed, entry), func(t *testing.T) {
				t.Parallel()
				newTrial(t, rand.New(rand.NewPCG(uint64(seed), uint64(entry))), payments).play(entry)
			})
		}
		for entry := 1; entry <= entriesInChat; entry++ {
			t.Run(fmt.Sprintf("a chat, seed %d, entry %d", seed, entry), func(t *testing.T) {
				t.Parallel()
				newChatTrial(t, rand.New(rand.NewPCG(uint64(seed), uint64(entry)))).play(entry)
			})
		}
	}
}

// trialLease is short, so that a frozen worker really loses it.
const trialLease = 100 * time.Millisecond

type trial struct {
	*rig
	t       *testing.T
	random  *rand.Rand
	address string
	story   story
	// whenWaiting is what the person does while the first worker goes on.
	whenWaiting func(*agent.Run)
	id          string
	// decisions holds all that the person has sent.
	decisions []agent.Decision

	mu sync.Mutex
	// effects counts the runs of each call, approved has those that a person allowed, and retries those they repeated.
	effects, retries map[string]int
	approved         map[string]bool
	served           int
}

// trialWorker is a process: it has connections of its own, and does nothing in the world once it is dead.
type trialWorker struct {
	*rig
	dead atomic.Bool
	// mustNotRun holds a call that the worker had been about to start when it lost its lease.
	mustNotRun atomic.Value
}

// story is a trial's team, and what its model says.
type story struct {
	team func(*trial, *trialWorker) *agent.Team
	turn func(*agx.Request) agx.Message
}

var payments = story{
	team: func(tr *trial, w *trialWorker) *agent.Team {
		return solo(tr.tool(w, "look"), tr.tool(w, "mail"), tr.tool(w, "pay"))
	},
	turn: func(req *agx.Request) agx.Message { return trialTurn(len(resultParts(req.Messages))) },
}

func newTrial(t *testing.T, random *rand.Rand, s story) *trial {
	tr := &trial{
		t: t, random: random, story: s, address: stores.Address(t, "sqlite"),
		effects: map[string]int{}, retries: map[string]int{}, approved: map[string]bool{},
	}
	tr.whenWaiting = func(run *agent.Run) { tr.send(agent.Decision{Call: run.Waiting[0].Call, Action: agent.Approve}) }
	tr.rig = tr.newWorker("Help.").rig
	tr.id = tr.start()
	return tr
}

func (tr *trial) newWorker(instructions string) *trialWorker {
	w := new(trialWorker)
	team := tr.story.team(tr, w)
	team.Agents[0].Instructions = instructions
	w.rig = answering(tr.t, stores.Open(tr.t, tr.address), team, 0, func(req *agx.Request) (agx.Message, error) {
		if !w.dead.Load() {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.served++
		}
		return tr.story.turn(req), nil
	}).with(func(o *agent.Options) { o.Lease = trialLease })
	return w
}

func trialTurn(results int) agx.Message {
	switch results {
	case 0:
		both := callOf("look", "{}")
		both.Content = append(both.Content, callOf("mail", "{}").Content...)
		return both
	case 2:
		return callOf("pay", `{"usd":5}`)
	case 3:
		return callOf("pay", `{"usd":5000}`)
	}
	return agx.Assistant("Done.")
}

func (tr *trial) tool(w *trialWorker, name string) *agent.Tool {
	tool := toolOf(name, func(ctx context.Context) (string, error) {
		call := agent.CallFrom(ctx).ID
		tr.mu.Lock()
		defer tr.mu.Unlock()
		switch {
		case w.dead.Load():
			return "", agent.ErrUnknownOutcome
		case w.mustNotRun.Load() == call:
			tr.t.Errorf("%s ran in a worker that had lost its lease", name)
		case name == "pay" && !tr.approved[call]:
			tr.t.Error("a payment ran that nobody had approved")
		case name != "look" && tr.effects[call] > tr.retries[call]:
			tr.t.Errorf("%s ran again, and nobody had allowed that", name)
		}
		tr.effects[call]++
		return "ok", nil
	})
	tool.Repeatable = name == "look"
	tool.Approval = name == "pay"
	return tool
}

func (tr *trial) play(crashAt int) {
	wake := tr.driveUntil(crashAt)
	successors := []*trialWorker{tr.newWorker("Help."), tr.newWorker("Help promptly.")}
	for !tr.get(tr.id).Status.Ended() {
		switch turn := tr.random.IntN(40); {
		case turn == 0:
			check.NoError(tr.t, errorOf(tr.Cancel(tr.t.Context(), tr.id)))
		case turn < 5:
			wake()
		case turn < 12:
			tr.repeatDecision()
		case turn < 24:
			tr.decideOne()
		default:
			tr.wantOrdinary(successors[turn%2].work(tr.id))
		}
		tr.checkPromises()
	}
	wake()
	tr.checkPromises()
	tr.checkEnd()
}

// driveUntil has a worker go on, with every payment approved, until it freezes at an entry and its lease has lapsed.
// The function that it returns ends that, by waking the worker or killing it, and waits for it.
func (tr *trial) driveUntil(entry int) (wake func()) {
	w := tr.newWorker("Help.")
	id := tr.id
	frozen := make(chan agent.Event, 1)
	thaw := make(chan struct{})
	done := make(chan struct{})
	var once sync.Once
	freeze := func(ev agent.Event) {
		if ev.Sequence >= entry && !ev.Live {
			once.Do(func() { frozen <- ev; <-thaw })
		}
	}
	go func() {
		defer close(done)
		defer once.Do(func() { close(frozen) })
		for {
			run, _ := w.Resume(context.Background(), id, agent.ResumeOptions{OnlyIfDue: true, OnEvent: freeze})
			select {
			case <-thaw:
				return
			default:
			}
			if run == nil || run.Status != agent.StatusWaiting {
				return
			}
			tr.whenWaiting(run)
		}
	}()

	// With its one connection for writing taken, the worker's heartbeat stands still too.
	last := <-frozen
	connection, err := storage.Of(w.Store()).Pool().Conn(tr.t.Context())
	check.NoError(tr.t, err)
	for tr.get(tr.id).Status == agent.StatusRunning {
		time.Sleep(trialLease / 10)
	}

	length := tr.get(tr.id).Sequence
	dies := tr.random.IntN(2) == 0
	return sync.OnceFunc(func() {
		if last.Name == agent.ToolStarted && tr.get(id).Sequence > length && tr.wasTakenOver(id, length) {
			w.mustNotRun.Store(last.Call)
		}
		if dies {
			w.dead.Store(true)
			check.NoError(tr.t, w.Store().Close())
		}
		_ = connection.Close()
		close(thaw)
		<-done
	})
}

// wasTakenOver reports whether someone has resumed or cancelled the run since its journal had a length.
func (tr *trial) wasTakenOver(id string, length int) bool {
	later := joinNames(tr.journal(id)[length:])
	return strings.Contains(later, string(agent.RunResumed)) || strings.Contains(later, string(agent.RunEnded))
}

func (tr *trial) wantOrdinary(_ *agent.Run, err error) {
	if err != nil && !errors.Is(err, agent.ErrBusy) {
		tr.t.Fatal(err)
	}
}

// decideOne decides on a waiting call. It does not always name it, and finds out the truth of an unknown outcome.
func (tr *trial) decideOne() {
	waiting := tr.get(tr.id).Waiting
	if len(waiting) == 0 {
		return
	}
	d := agent.Decision{Call: waiting[0].Call, Action: agent.Approve}
	tr.mu.Lock()
	switch {
	case waiting[0].WaitsFor == agent.WaitAnswer:
		d.Action = agent.Answer
	case waiting[0].WaitsFor == agent.WaitApproval && tr.random.IntN(4) == 0:
		d.Action = agent.Deny
	case waiting[0].WaitsFor == agent.WaitOutcome && tr.effects[d.Call] > 0:
		d.Action = agent.Supply
		d.Text = "ok"
	case waiting[0].WaitsFor == agent.WaitOutcome:
		d.Action = agent.Retry
	}
	tr.mu.Unlock()
	tr.send(d)
}

func (tr *trial) send(d agent.Decision) {
	tr.mu.Lock()
	tr.approved[d.Call] = tr.approved[d.Call] || d.Action == agent.Approve
	if d.Action == agent.Retry {
		tr.retries[d.Call]++
	}
	tr.mu.Unlock()

	d.IdempotencyKey = fmt.Sprint("click ", len(tr.decisions))
	_, err := tr.Decide(tr.t.Context(), tr.id, d)
	if err == nil {
		d.Call = "" // so that only the key keeps a repeat from the next call
		tr.decisions = append(tr.decisions, d)
	} else if !errors.Is(err, store.ErrConflict) {
		tr.t.Error(err)
	}
}

func (tr *trial) repeatDecision() {
	if len(tr.decisions) > 0 {
		before := strings.Count(joinNames(tr.journal(tr.id)), string(agent.RunDecided))
		tr.decide(tr.id, tr.decisions[tr.random.IntN(len(tr.decisions))])
		check.Equal(tr.t, "decisions after a repeat", strings.Count(joinNames(tr.journal(tr.id)), string(agent.RunDecided)), before)
	}
}

// checkPromises compares the journal with what has happened in the world.
func (tr *trial) checkPromises() {
	events := tr.journal(tr.id)
	tr.mu.Lock()
	defer tr.mu.Unlock()

	results := map[string]int{}
	replies := 0
	for _, ev := range events {
		if ev.Name == agent.ModelReplied {
			replies++
		}
		if ev.Part.Type != agx.PartToolResult {
			continue
		}
		results[ev.Call]++
		output := ev.Part.Output
		saysNotRun := strings.Contains(output, "was not run") || strings.Contains(output, "denied")
		if ran := tr.effects[ev.Call] > 0; results[ev.Call] > 1 || (output == "ok" && !ran) || (saysNotRun && ran) {
			tr.t.Fatalf("%s ran %d times, and its result %d is %q", ev.Tool, tr.effects[ev.Call], results[ev.Call], output)
		}
	}
	if replies > 4 {
		tr.t.Fatalf("a finished turn was repeated: %s", joinNames(events))
	}
}

func (tr *trial) checkEnd() {
	t := tr.t
	run := tr.get(tr.id)
	if run.Status != agent.StatusCompleted && run.Status != agent.StatusCancelled {
		t.Fatalf("the run is %s: %s", run.Status, run.Detail)
	}
	if run.Status == agent.StatusCompleted {
		check.Equal(t, "the conversation", wording(tr.conversation(run).Messages), wording(run.Messages))
	}
	listed := tr.onlyRun()
	listed.Messages = run.Messages
	check.Equal(t, "the run in a list", listed, run)

	for errors.Is(tr.Store().Delete(t.Context(), run.Conversation), store.ErrConflict) { // a dead worker's word must lapse
		time.Sleep(trialLease / 10)
	}
	ledger, err := tr.Store().Usage(t.Context(), store.UsageQuery{Team: "team"})
	check.NoError(t, err)
	check.Equal(t, "the ledger", ledger.Total, run.Totals)
	if answered := ledger.Total.Calls - ledger.Total.Failed; answered > tr.served || ledger.Total.Calls < tr.served {
		t.Errorf("the provider served %d calls, and the ledger has %+v", tr.served, ledger.Total)
	}
}

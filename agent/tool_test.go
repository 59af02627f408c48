package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

type addends struct {
	A int `json:"a"`
	B int `json:"b"`
}

func adder() *agent.Tool {
	return agent.NewTool("add", "Adds", func(_ context.Context, in addends) (map[string]int, error) {
		return map[string]int{"sum": in.A + in.B}, nil
	})
}

func replyOf(status agx.Status, stop agx.StopReason, parts ...agx.Part) agxtest.Reply {
	return agxtest.Reply{Response: &agx.Response{
		Messages: []agx.Message{{Role: agx.RoleAssistant, Content: parts}}, Object: agx.ResponseObject{Status: status, StopReason: stop},
	}}
}

func callPart(name, id string) agx.Part {
	return agx.Part{Type: agx.PartToolCall, Name: name, CallID: id, Arguments: "{}"}
}

func TestEveryCallGetsAResult(t *testing.T) {
	broken := toolOf("broken", func(context.Context) (string, error) { return "", errors.New("out of paper") })
	deep := `broken {"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}"
	r := scripted(t, solo(adder(), broken), calling(
		`add {"a":1,"b":2.0}`, `add {"a":"one","b":2}`, `add {"a":1}`, `add {"a":1,"a":9,"b":2}`, `add {"a":`, `add [1]`, "subtract", "broken", deep,
	), says("Done."))
	const invalid = "error: The arguments are invalid"
	run := r.run(agent.StatusCompleted)
	wantResults(t, run, `{"sum":3}`, invalid, invalid, invalid, invalid, invalid, "error: The tools are: add, broken.", "error: out of paper", invalid)
	requests := r.script.Requests()
	check.Equal(t, "results sent", len(resultParts(requests[1].Messages)), 9)
	if offered := string(requests[0].Tools[0].Parameters); !strings.Contains(offered, `"required":["a","b"]`) {
		t.Errorf("the inferred schema is %s", offered)
	}
}

func TestNewRunnerRefusesAFaultyTeam(t *testing.T) {
	st := newStore(t)
	client := agxtest.Script().Client()
	route, _ := counted("route")
	for name, team := range map[string]*agent.Team{
		"no agent":               {},
		"no supervisor":          {Agents: []*agent.Agent{{Name: "a"}, {Name: "b"}}},
		"one name twice":         {Supervisor: &agent.Agent{Name: "a"}, Agents: []*agent.Agent{{Name: "a"}}},
		"a second route":         {Supervisor: &agent.Agent{Tools: []*agent.Tool{route}}, Agents: []*agent.Agent{{Name: "a"}}},
		"one tool twice":         solo(adder(), adder()),
		"nothing to run":         solo(&agent.Tool{Name: "idle"}),
		"arguments of no object": solo(agent.NewTool("echo", "", func(_ context.Context, s string) (string, error) { return s, nil })),
		"a negative limit":       {Agents: []*agent.Agent{{}}, Limits: agent.Limits{Steps: -1}},
	} {
		if _, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}}); !errors.Is(err, agx.KindInvalidInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnknownOutcomes(t *testing.T) {
	for detail, run := range map[string]func(context.Context) (string, error){
		"panic: boom":    func(context.Context) (string, error) { panic("boom") },
		"no answer":      func(context.Context) (string, error) { return "", fmt.Errorf("no answer: %w", agent.ErrUnknownOutcome) },
		"did not finish": func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() },
	} {
		t.Run(detail, func(t *testing.T) {
			once := toolOf("once", run)
			again := toolOf("again", run)
			again.Repeatable = true
			if detail == "did not finish" {
				once.Timeout = 300 * time.Millisecond
				again.Timeout = 300 * time.Millisecond
			}
			r := scripted(t, solo(once, again), calling("once", "again"), says("Done."))
			run := r.run(agent.StatusWaiting)
			if w := run.Waiting; len(w) != 1 || w[0].Tool != "once" || w[0].WaitsFor != agent.WaitOutcome || !strings.Contains(w[0].Detail, detail) {
				t.Errorf("it waits for %+v", w)
			}
			r.decide(run.ID, agent.Decision{Action: agent.Fail, Text: "it never arrived"})
			wantResults(t, r.resume(run.ID, agent.StatusCompleted), "error: it never arrived", "error: may or may not")
		})
	}
}

func TestAToolThatIgnoresItsLimitIsLeftBehindAndSettlesLater(t *testing.T) {
	pay := newGate("pay")
	pay.Timeout = 300 * time.Millisecond
	r := scripted(t, solo(pay.Tool), calling("pay"), says("Paid."))
	id := r.run(agent.StatusWaiting).ID
	(<-pay.entered).leave <- nil
	r.await(id, agent.ToolFinished)
	wantResults(t, r.resume(id, agent.StatusCompleted), "ok")
}

func TestAToolDoesNotStartAfterItsLimit(t *testing.T) {
	pay, runs := counted("pay")
	pay.Timeout = time.Millisecond
	proceed := make(chan struct{})
	r := scripted(t, solo(pay), calling("pay")).hooked(agent.Hooks{BeforeTool: func(context.Context, agent.Call) error {
		<-proceed
		return nil
	}})
	id := r.run(agent.StatusWaiting).ID
	close(proceed)
	check.Equal(t, "the result is an error", r.await(id, agent.ToolFinished).Part.IsError, true)
	check.Equal(t, "runs of the tool", runs.Load(), 0)
}

func TestParallelCallsKeepToTheirBound(t *testing.T) {
	work := newGate("work")
	r := scripted(t, solo(work.Tool), calling(slices.Repeat([]string{"work"}, 6)...), says("Done."))
	holder := r.background(t.Context(), agent.Input{Limits: agent.Limits{Parallel: 3}})
	var id string
	for range 2 {
		for _, v := range []visit{<-work.entered, <-work.entered, <-work.entered} {
			id = v.Run
			v.leave <- nil
		}
	}
	wantResults(t, r.expect(agent.StatusCompleted)(holder()), slices.Repeat([]string{"ok"}, 6)...)
	running, most := 0, 0
	for _, ev := range r.journal(id) {
		running += map[agx.EventName]int{agent.ToolStarted: 1, agent.ToolFinished: -1}[ev.Name]
		most = max(most, running)
	}
	check.Equal(t, "the most at once", most, 3)
}

func TestCallsWithOneIDEachRunOnce(t *testing.T) {
	keys := make(chan string, 100)
	pay := toolOf("pay", func(ctx context.Context) (string, error) {
		keys <- agent.CallFrom(ctx).IdempotencyKey
		return "ok", nil
	})
	r := scripted(t, solo(pay),
		replyOf("", "", callPart("pay", "a"), callPart("pay", "a-2"), callPart("pay", "a"), callPart("pay", "")),
		replyOf("", "", callPart("pay", "a")), says("Paid."))
	r.run(agent.StatusCompleted)
	close(keys)
	runs := map[string]int{}
	for key := range keys {
		runs[key]++
		check.Equal(t, "runs under "+key, runs[key], 1)
	}
	check.Equal(t, "keys", len(runs), 5)
}

func TestACutRepliesCallsNeverRun(t *testing.T) {
	pay, runs := counted("pay")
	r := scripted(t, solo(pay),
		replyOf(agx.StatusIncomplete, agx.StopLength, callPart("pay", "a")), replyOf(agx.StatusCompleted, agx.StopRefusal, callPart("pay", "b")), says("Sorry."))
	wantResults(t, r.run(agent.StatusCompleted), "error: was not run", "error: was not run")
	check.Equal(t, "runs of the tool", runs.Load(), 0)
}

func TestToolsReturnImagesAndFiles(t *testing.T) {
	photo := exampleFile(t, "receipt.png")
	scan := agent.NewTool("scan", "Scans", func(context.Context, struct{}) (agent.Result, error) {
		return agent.Result{Output: "Scanned.", Files: []agx.File{photo, {Data: []byte("%PDF-1.4\n%%EOF"), Name: "scan.pdf"}, {}}}, nil
	})
	for _, model := range testkit.Models[:2] {
		team := solo(scan)
		team.Agents[0].Model = model
		r, sim := simulated(t, team, nil)
		run := r.get(r.run(agent.StatusCompleted).ID)
		wantResults(t, run, "Scanned.\n[An attachment was left out")
		check.Equal(t, "attachments stored", len(resultParts(run.Messages)[0].Content), 2)
		if sent := string(sim.Requests()[1].Body); !strings.Contains(sent, "image/png") || !strings.Contains(sent, "application/pdf") {
			t.Errorf("%s was sent %.1000s", model, sent)
		}
	}
}

func TestTheKeyAndTheValuesSurviveAResume(t *testing.T) {
	var calls []agent.Call
	pay := toolOf("pay", func(ctx context.Context) (string, error) {
		calls = append(calls, agent.CallFrom(ctx))
		if len(calls) == 1 {
			return "", agent.ErrUnknownOutcome
		}
		return "ok", nil
	})
	r := scripted(t, solo(pay), calling("pay"), says("Paid."))
	values := map[string]string{"tenant": "acme"}
	id := r.expect(agent.StatusWaiting)(r.Run(t.Context(), agent.Input{Prompt: "Go.", Values: values})).ID
	r.decide(id, agent.Decision{Action: agent.Retry})
	r.resume(id, agent.StatusCompleted)
	check.Equal(t, "the second attempt", calls[1], calls[0])
	check.Equal(t, "values", calls[1].Values, values)
	check.Lacks(t, fmt.Sprint(r.script.Requests()), "acme")
}

func TestToolsets(t *testing.T) {
	teamWith := func(open agent.Toolset) *agent.Team {
		return &agent.Team{Agents: []*agent.Agent{{Toolsets: []agent.Toolset{open}}}}
	}
	opening := make(chan struct{}, 1)
	hanging := teamWith(func(ctx context.Context) ([]*agent.Tool, func(), error) {
		opening <- struct{}{}
		<-ctx.Done()
		return nil, nil, ctx.Err()
	})
	t.Run("one that failed is opened again, and released", func(t *testing.T) {
		opened, released := 0, 0
		r := scripted(t, teamWith(func(context.Context) ([]*agent.Tool, func(), error) {
			opened++
			if opened == 1 {
				panic("boom")
			}
			return []*agent.Tool{adder()}, func() { released++ }, nil
		}), calling(`add {"a":1,"b":1}`), says("Two."))
		run := r.run(agent.StatusFailed)
		check.Equal(t, "reason", run.Reason, agent.ReasonSetup)
		wantResults(t, r.resume(run.ID, agent.StatusCompleted), `{"sum":2}`)
		check.Equal(t, "releases", released, 1)
	})
	t.Run("one that hangs yields to a cancel", func(t *testing.T) {
		r := scripted(t, hanging)
		holder := r.background(t.Context(), agent.Input{})
		<-opening
		check.NoError(t, errorOf(r.Cancel(t.Context(), r.onlyRun().ID)))
		r.expect(agent.StatusCancelled)(holder())
	})
	t.Run("one that hangs yields to the time limit", func(t *testing.T) {
		r := scripted(t, hanging)
		run := r.expect(agent.StatusStopped)(r.Run(t.Context(), agent.Input{Prompt: "Go.", Limits: agent.Limits{Time: time.Millisecond}}))
		check.Equal(t, "reason", run.Reason, agent.ReasonTime)
	})
}

package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// teamTool is a tool whose team is one agent of the same name.
func teamTool(name string, list ...*agent.Tool) *agent.Tool {
	return &agent.Tool{Name: name, Team: &agent.Team{Agents: []*agent.Agent{{Name: name, Tools: list}}}}
}

func TestNestedTeamsShareTheirRun(t *testing.T) {
	var told agent.Call
	pay := toolOf("pay", func(ctx context.Context) (string, error) {
		told = agent.CallFrom(ctx)
		return "paid", nil
	})
	pay.Approval = true
	r := scripted(t, solo(teamTool("audit", teamTool("bank", pay))), calling(`audit {"task":"Check Ann."}`), says("Done."))
	r.script.For("audit", calling(`bank {"task":"Pay."}`), says("Checked."))
	r.script.For("agent/audit/audit/bank/bank", calling("pay"), says("Paid."))

	run := r.expect(agent.StatusWaiting)(r.As("ann").Run(t.Context(), agent.Input{Prompt: "Go.", Values: map[string]string{"plan": "free"}}))
	check.Equal(t, "who waits", run.Waiting[0].Agent, "agent/audit/audit/bank/bank")
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	run = r.resume(run.ID, agent.StatusCompleted)

	wantResults(t, run, "Checked.")
	check.Equal(t, "what the inner team sees", r.shown("audit"), "user text: Check Ann.\nassistant tool_call: bank\ntool tool_result: Paid.\n")
	check.Equal(t, "what its tool is told", fmt.Sprint(told.Owner, told.Conversation, told.Values), fmt.Sprint("ann", run.Conversation, run.Values))
	ledger, err := r.Store().As("ann").Usage(t.Context(), store.UsageQuery{})
	check.NoError(t, err)
	check.Equal(t, "steps, calls and the ledger", []int{run.Steps, run.Totals.Calls, ledger.Total.Calls}, []int{6, 6, 6})
}

func TestTwoCallsOfATeamKeepApart(t *testing.T) {
	var open atomic.Int32
	echo := teamTool("echo", confirming("Sure?"))
	echo.Team.Agents[0].Toolsets = []agent.Toolset{func(context.Context) ([]*agent.Tool, func(), error) {
		open.Add(1)
		return nil, func() { open.Add(-1) }, nil
	}}
	r := answering(t, nil, solo(echo), 0, func(req *agx.Request) (agx.Message, error) {
		results := resultParts(req.Messages)
		switch {
		case len(results) > 0:
			return agx.Assistant(results[0].Output), nil
		case req.Tools[0].Name == "confirm":
			return callOf("confirm", `{"for":"`+req.Messages[0].Text()+`"}`), nil
		}
		both := callOf("echo", `{"task":"A"}`)
		both.Content = append(both.Content, callOf("echo", `{"task":"B"}`).Content...)
		return both, nil
	})
	run := r.run(agent.StatusWaiting)
	for _, w := range run.Waiting {
		r.send(run.ID, agent.Message{Call: w.Call, Text: strings.ToLower(string(w.Arguments))})
	}
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), `{"for":"A"} {"for":"a"}`, `{"for":"B"} {"for":"b"}`)
	check.Equal(t, "toolsets left open", open.Load(), 0)
}

func TestLimitsOfANestedTeam(t *testing.T) {
	look, _ := counted("look")
	busy := []agxtest.Reply{calling(`look {"n":1}`), calling(`look {"n":2}`), calling(`look {"n":3}`), says("Found.")}

	t.Run("its own end only its call", func(t *testing.T) {
		audit := teamTool("audit", look)
		audit.Team.Limits.Steps = 2
		r := scripted(t, solo(audit), calling(`audit {"task":"Look."}`), says("It gave up."))
		r.script.For("audit", busy...)
		wantResults(t, r.run(agent.StatusCompleted), "error: the team has reached its step limit of 2")
	})
	t.Run("so do its repeats, and they hold its tools' calls too", func(t *testing.T) {
		audit := teamTool("audit", look, consulting(100))
		audit.Team.Limits = agent.Limits{Repeats: 3, Tokens: 60}
		r := scripted(t, solo(audit), calling(`audit {"task":"Look."}`), calling(`audit {"task":"Ask."}`), says("It gave up."))
		r.script.For("agent/audit/audit", calling("look"), calling("look"), calling("look"), calling("consult"))
		r.script.For("consult", says("a"), says("b"), says("c"), says("d"))
		wantResults(t, r.run(agent.StatusCompleted), "error: the same steps", "error: the team has used 60 tokens")
	})
	t.Run("the run's stop the run", func(t *testing.T) {
		team := solo(teamTool("audit", look))
		team.Limits.Tokens = 40
		r := scripted(t, team, calling(`audit {"task":"Look."}`), says("Done."))
		r.script.For("audit", busy...)
		run := r.run(agent.StatusStopped)
		check.Equal(t, "the reason", run.Reason, agent.ReasonTokens)
		wantResults(t, r.expect(agent.StatusCompleted)(r.Resume(t.Context(), run.ID, agent.ResumeOptions{Limits: agent.Limits{Tokens: 1000}})), "Found.")
	})
	t.Run("depth", func(t *testing.T) {
		tool := teamTool("t")
		for range 7 {
			tool = teamTool("t", tool)
		}
		check.NoError(t, solo(tool).Validate())
		check.Contains(t, fmt.Sprint(solo(teamTool("t", tool)).Validate()), "nested more than 8 deep")
		tool.Team.Agents[0].Tools = tools(tool)
		check.Contains(t, fmt.Sprint(solo(tool).Validate()), "its own tool")
	})
}

func TestAChangedToolOfANestedTeamIsAskedAboutAgain(t *testing.T) {
	team := func(repeatable bool) *agent.Team {
		pay, _ := payment()
		pay.Repeatable = repeatable
		return solo(teamTool("bank", pay))
	}
	r := scripted(t, team(false), calling(`bank {"task":"Pay."}`), calling("pay"))
	run := r.run(agent.StatusWaiting)
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	check.Contains(t, r.withTeam(team(true)).resume(run.ID, agent.StatusWaiting).Waiting[0].Detail, "repeatable")

	cancelled, err := r.Cancel(t.Context(), run.ID)
	check.NoError(t, err)
	wantResults(t, cancelled, "error: The run ended before the agents had answered")
	check.Equal(t, "what waits", len(cancelled.Waiting), 0)
}

// consulting is a tool that asks the run's client until that fails, or as often as it is told.
func consulting(times int) *agent.Tool {
	return toolOf("consult", func(ctx context.Context) (answers string, err error) {
		for range times {
			res, err := agent.ClientFrom(ctx).Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Well?")}})
			if err != nil {
				return "", err
			}
			answers += res.Text()
		}
		return answers, nil
	})
}

func TestAToolsCallsCountInItsRun(t *testing.T) {
	r := scripted(t, solo(consulting(2)), calling("consult"), says("Done."))
	r.script.For("consult", says("a"), says("b"))
	r = r.with(func(o *agent.Options) { o.Client = o.Client.With(o.Store.Recorder()) })
	run := r.expect(agent.StatusCompleted)(r.As("ann").Run(t.Context(), agent.Input{Prompt: "Go."}))
	wantResults(t, run, "ab")

	ledger, err := r.Store().Usage(t.Context(), store.UsageQuery{Owner: "ann"})
	check.NoError(t, err)
	all, err := r.Store().Usage(t.Context(), store.UsageQuery{})
	check.NoError(t, err)
	check.Equal(t, "steps and calls", []int{run.Steps, run.Totals.Calls, ledger.Total.Calls, all.Total.Calls}, []int{2, 4, 4, 4})
	check.Lacks(t, lines(r.conversation(run).Messages), "Well?")
	check.Equal(t, "a client outside a run", agent.ClientFrom(t.Context()), nil)
}

func TestAToolsCallsAreHeldToItsRunsLimits(t *testing.T) {
	team := solo(consulting(100))
	team.Limits.Tokens = 40
	r := scripted(t, team, calling("consult"), says("a"), says("b"), says("c"))
	run := r.run(agent.StatusStopped)
	wantResults(t, run, "error: the run has used 45 tokens")
	check.Equal(t, "calls", run.Totals.Calls, 3)
}

func TestAToolsCallsAreCancelledWithItsRun(t *testing.T) {
	r, model := stallingRig(t, nil, solo(consulting(1)), "agent/consult")
	r.script.For("agent", calling("consult"))
	id := r.start()
	wait := r.withGrace(24 * time.Hour).working(id)
	<-model.stalled
	check.NoError(t, errorOf(r.Cancel(t.Context(), id)))
	r.expect(agent.StatusCancelled)(wait())
	check.Equal(t, "calls", r.get(id).Totals.Calls, 2)
}

func TestForRunChoosesOnceAndCanOnlyTakeAway(t *testing.T) {
	pay, payments := payment()
	look, looks := counted("look")
	choice := agent.Choice{Instructions: "Ann is gold.", Tools: tools(pay)}
	var tokens []string
	team := solo()
	team.Agents[0].ForRun = func(_ context.Context, step agent.Step) (agent.Choice, error) {
		if step.Owner != "ann" {
			return agent.Choice{}, errors.New("who?")
		}
		withToken := choice
		withToken.Toolsets = []agent.Toolset{func(context.Context) ([]*agent.Tool, func(), error) {
			tokens = append(tokens, fmt.Sprint("token ", len(tokens)))
			return nil, nil, nil
		}}
		return withToken, nil
	}
	r := scripted(t, team, calling("pay"), calling("look"), says("Done."))
	check.Contains(t, r.run(agent.StatusFailed).Detail, "ForRun of agent: who?")
	run := r.expect(agent.StatusWaiting)(r.As("ann").Run(t.Context(), agent.Input{Prompt: "Go."}))
	prepared := r.await(run.ID, agent.AgentPrepared)
	check.Equal(t, "the journal", fmt.Sprint(prepared.Detail, prepared.Tools), "Ann is gold.[pay]")

	choice = agent.Choice{Instructions: "Ann is lead.", Tools: tools(look)}
	r.decide(run.ID, agent.Decision{Action: agent.Approve})
	wantResults(t, r.resume(run.ID, agent.StatusCompleted), "error: no tool", "error: no tool")
	check.Contains(t, r.shown("agent"), "system text: Help.\nsystem text: Ann is gold.\n")
	check.Equal(t, "runs of tools, and openings", fmt.Sprint(payments(), looks.Load(), tokens), "0 0 [token 0 token 1]")
}

func TestAnAgentTakesWhatARequestCan(t *testing.T) {
	look, _ := counted("look")
	team := solo(look)
	a := team.Agents[0]
	a.ToolChoice = "look"
	a.ParallelToolCalls = new(false)
	a.TopP = new(0.5)
	a.Stop = []string{"END"}
	a.Seed = new(int64(7))
	a.ServiceTier = "flex"
	a.NoCache = true
	a.ProviderOptions = map[string]json.RawMessage{"script": []byte(`{"top_k":5}`)}
	var asked []agx.Request
	scripted(t, team, calling("look"), says("Done.")).hooked(agent.Hooks{BeforeModel: func(_ context.Context, _ agent.Step, req *agx.Request) error {
		asked = append(asked, *req)
		return nil
	}}).run(agent.StatusCompleted)

	text, err := asked[0].MarshalJSON()
	check.NoError(t, err)
	check.Contains(t, text, `"toolChoice":"look"`, `"parallelToolCalls":false`, `"topP":0.5`, `"stop":["END"]`, `"seed":7`, `"serviceTier":"flex"`, `"top_k":5`)
	check.Lacks(t, text, `"cache"`)
	check.Equal(t, "the choice once it has called", asked[1].ToolChoice, "")
}

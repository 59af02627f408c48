package eval_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// toolUser makes the calls of a prompt such as `call pay {"n":1}|pay {"n":2}`, a turn each, and then says what they
// gave. An agent whose instructions are such a prompt follows those.
func toolUser(p agxtest.Prompt) *agxtest.Answer {
	if strings.HasPrefix(p.System, "call ") {
		p.Text = p.System
	}
	turns := strings.Split(strings.TrimPrefix(p.Text, "call "), "|")
	if strings.HasPrefix(p.Text, "call ") && len(p.Results) < len(turns) {
		return callOrEcho(agxtest.Prompt{Text: "call " + turns[len(p.Results)]})
	}
	words := []string{p.Model}
	for _, result := range p.Results {
		words = append(words, result.Output)
	}
	return say(strings.Join(words, " "))
}

// realTool counts its runs, and gives "real" with its arguments.
func realTool(name string, runs *atomic.Int64) *agent.Tool {
	run := func(_ context.Context, call agent.Call) (agent.Result, error) {
		runs.Add(1)
		return agent.Result{Output: "real" + string(call.Arguments)}, nil
	}
	return &agent.Tool{Name: name, Parameters: raw(`{"type":"object","properties":{}}`), Run: run}
}

func clerks(tools ...*agent.Tool) *agent.Team {
	return &agent.Team{Name: "clerks", Agents: []*agent.Agent{{Model: older, MaxTokens: 100, Tools: tools}}}
}

func teamSuite(team *agent.Team, cases ...eval.Case) *eval.Suite {
	return &eval.Suite{Candidates: []eval.Candidate{{Team: team}}, Cases: cases}
}

func TestNoRealToolRunsWhereverItComesFrom(t *testing.T) {
	var runs atomic.Int64
	pay := realTool("pay", &runs)
	pay.Approval = true
	inner := &agent.Team{Agents: []*agent.Agent{{Model: older, Instructions: "call deep", Tools: []*agent.Tool{realTool("deep", &runs)}}}}
	team := clerks(pay, &agent.Tool{Name: "ask", Team: inner})
	team.Agents[0].Toolsets = []agent.Toolset{func(context.Context) ([]*agent.Tool, func(), error) {
		return []*agent.Tool{realTool("served", &runs)}, nil, nil
	}}
	team.Agents[0].ForRun = func(context.Context, agent.Step) (agent.Choice, error) {
		return agent.Choice{Tools: []*agent.Tool{realTool("chosen", &runs)}}, nil
	}

	onEachEngine(t, toolUser, func(t *testing.T, r *rig) {
		suite := teamSuite(team, eval.Case{
			Prompt: `call pay {"n":2}|pay {"n":1}|pay {"n":2}|pay {"n":3}|pay {"n":4}|served|chosen|ask {"task":"go"}`,
			Tools: []eval.ToolResult{
				{Name: "pay", Arguments: raw(`{"n":2}`), Output: "two"},
				{Name: "pay", Output: "first"},
				{Name: "pay", Output: "later"},
			},
			Expect: eval.Expect{Calls: []eval.ToolCall{{Name: "deep"}, {Name: "pay", Arguments: raw(`{"n":4}`)}}},
		})
		suite.Tools = []eval.ToolResult{{Name: "served", Output: "shared"}, {Name: "deep", Output: "inner"}, {Name: "pay", Output: "never"}}
		suite.Candidates = append(suite.Candidates, eval.Candidate{Team: team, Model: newer})
		res := r.complete(suite, eval.RunOptions{})

		check.Equal(t, "scores", scores(res), []string{"clerks 1/0/0", newer + " 1/0/0"})
		out := res.Cases[0].Trials[1].Output
		check.Equal(t, "the answer", out.Text, newer+" two first two later later shared There is no result for this call. "+newer+" inner")
		check.Equal(t, "warnings", out.Warnings, []string{"the case has no result for chosen with {}"})
		check.Equal(t, "real runs", runs.Load(), 0)
		check.Equal(t, "totals", res.Totals, r.ledger())

		// A worker with the real team must not know the trial for one of its own.
		reader, err := agent.NewRunner(agent.Options{Store: r.store})
		check.NoError(t, err)
		run, err := reader.Get(t.Context(), out.Run)
		check.NoError(t, err)
		check.Equal(t, "the trial's team", run.Team, eval.TeamName+"-"+res.ID)
	})
}

func TestRepeatsAreNeverAnsweredByTheReplyCache(t *testing.T) {
	r := onSQLite(t, echo)
	cached := r.client.With(r.store.ReplyCache(store.ReplyCacheOptions{}))
	runner, err := eval.NewRunner(eval.Options{Client: cached, Store: r.store})
	check.NoError(t, err)
	suite := suiteOf(1, older)
	suite.Candidates = append(suite.Candidates, eval.Candidate{Team: clerks()})
	suite.Repeat = 3
	_, err = runner.Run(t.Context(), suite, eval.RunOptions{Concurrency: 1})
	check.NoError(t, err)
	check.Equal(t, "calls", r.calls.Load(), 6)
}

func TestAResultStandsInForATeamThatIsATool(t *testing.T) {
	c := eval.Case{Prompt: `call ask {"task":"go"}`, Tools: []eval.ToolResult{{Name: "ask", Output: "given"}}}
	res := onSQLite(t, toolUser).complete(teamSuite(clerks(&agent.Tool{Name: "ask", Team: clerks()}), c), eval.RunOptions{})
	check.Equal(t, "the answer", res.Cases[0].Trials[0].Output.Text, older+" given")
}

func TestResultsComeFromAStoredRun(t *testing.T) {
	r := onSQLite(t, toolUser)
	var runs atomic.Int64
	team := clerks(realTool("pay", &runs))
	live, err := agent.NewRunner(agent.Options{Client: r.client, Store: r.store, Teams: []*agent.Team{team}})
	check.NoError(t, err)
	run, err := live.Run(t.Context(), agent.Input{Prompt: `call pay {"n":1,"why":"a"}|pay {"n":2,"why":"b"}`})
	check.NoError(t, err)

	history := &agx.Request{Messages: []agx.Message{
		agx.User("Hi"), agx.Assistant("Hello"), agx.User(`call pay {"n":2,"why":"c"}|pay {"why":"a","n":1}`),
	}}
	suite := teamSuite(team, eval.Case{Request: history, ToolsFrom: run.ID})
	suite.Request = &agx.Request{Messages: []agx.Message{agx.System("Be brief.")}}
	res := r.complete(suite, eval.RunOptions{})
	out := res.Cases[0].Trials[0].Output
	check.Equal(t, "the answer", out.Text, older+` real{"n":2,"why":"b"} real{"n":1,"why":"a"}`)
	check.Equal(t, "warnings", out.Warnings, []string{`the result for pay with {"n":2,"why":"c"} was recorded for other arguments`})
	check.Equal(t, "real runs", runs.Load(), 2)
	check.Contains(t, r.sim.Requests()[3].Body, "Be brief.", "Hello")
}

func TestRealToolsRunOnlyWhenAskedFor(t *testing.T) {
	r := onSQLite(t, toolUser)
	var runs atomic.Int64
	pay := realTool("pay", &runs)
	pay.Approval = true
	team := clerks(pay, realTool("look", &runs))
	team.Limits.Steps = 3
	res := r.complete(teamSuite(team,
		eval.Case{Prompt: "call pay"},
		eval.Case{Prompt: `call look {"n":1}|look {"n":2}|look {"n":3}|look {"n":4}`},
		eval.Case{Prompt: "call look|pay", Tools: []eval.ToolResult{{Name: "pay", Output: "given"}}},
	), eval.RunOptions{RealTools: true})
	check.Contains(t, res.Cases[0].Trials[0].Error.Message, "pay would wait for a person")
	check.Contains(t, findings(res.Cases[1].Trials[0]), "failed: the run stopped (step_limit)")
	check.Equal(t, "the answer", res.Cases[2].Trials[0].Output.Text, older+" real{} given")

	shout := workflow.Define("shout", func(_ *workflow.Run, text string) (string, error) { return strings.ToUpper(text), nil })
	searchers := clerks()
	searchers.Agents[0].HostedTools = []agx.HostedTool{*agx.WebSearch().Hosted}
	for _, acting := range []*agent.Team{shout.Team(), searchers, clerks(&agent.Tool{Name: "ask", Team: searchers})} {
		_, err := r.Run(t.Context(), teamSuite(acting, eval.Case{Prompt: "hi"}), eval.RunOptions{})
		check.Contains(t, agx.AsError(err).Message, "would really run")
	}
	res = r.complete(teamSuite(shout.Team(), eval.Case{Prompt: "hi"}), eval.RunOptions{RealTools: true})
	check.Contains(t, res.Cases[0].Trials[0].Output.Text, "HI")
}

func TestATeamKeepsToTheDollarLimitAndGoesOnFromItsStep(t *testing.T) {
	r := onSQLite(t, toolUser)
	team := clerks(realTool("pay", new(atomic.Int64)))
	c := eval.Case{Prompt: `call pay {"n":1}|pay {"n":2}`, Expect: eval.Expect{Equals: new(older + " first second")}}
	suite := teamSuite(team, c, c, c)
	suite.Tools = []eval.ToolResult{{Name: "pay", Output: "first"}, {Name: "pay", Output: "second"}}
	res, err := r.Run(t.Context(), suite, eval.RunOptions{USD: agx.Dollars(1e-9)})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Equal(t, "reason", res.Reason, agent.ReasonUSD)
	check.Equal(t, "calls, and trials left out", []int{res.Totals.Calls, res.Models[0].Pending}, []int{1, 3})

	changed := teamSuite(clerks(), c)
	_, err = r.Resume(t.Context(), res.ID, changed, eval.RunOptions{USD: agx.Dollars(1)})
	check.Contains(t, agx.AsError(err).Message, "as it was at the start")
	res, err = r.Resume(t.Context(), res.ID, suite, eval.RunOptions{USD: agx.Dollars(1)})
	check.NoError(t, err)
	check.Equal(t, "scores", scores(res), []string{"clerks 3/0/0"})
	check.Equal(t, "calls, and those counted", []int{int(r.calls.Load()), res.Totals.Calls}, []int{9, 9})
}

// orderVariable tells a process its store's address and its provider's, a line each.
const orderVariable = "AGX_TEST_EVAL"

func suiteToKill(runs *atomic.Int64) *eval.Suite {
	suite := teamSuite(clerks(realTool("pay", runs)), eval.Case{Prompt: "one"}, eval.Case{Prompt: "call pay"})
	suite.Candidates = append(suite.Candidates, eval.Candidate{Model: newer})
	return suite
}

// TestEvaluationProcess is the program that the test below starts.
func TestEvaluationProcess(t *testing.T) {
	address, url, isStarted := strings.Cut(os.Getenv(orderVariable), "\n")
	if !isStarted {
		t.Skip("it is only for another test to start")
	}
	_, runner := newRunner(t, stores.Open(t, address), url)
	_, err := runner.Run(t.Context(), suiteToKill(new(atomic.Int64)), eval.RunOptions{Concurrency: 1, RealTools: true})
	t.Fatal("the process was not killed: ", err)
}

func TestAfterAKillNoAnswerAndNoActionIsRepeated(t *testing.T) {
	address := stores.Address(t, "sqlite")
	var process atomic.Pointer[exec.Cmd]
	ended := make(chan struct{})
	r := newRig(t, stores.Open(t, address), func(p agxtest.Prompt) *agxtest.Answer {
		if len(p.Results) == 0 {
			return toolUser(p)
		}
		if cmd := process.Swap(nil); cmd != nil {
			_ = cmd.Process.Kill() // Wait tells how it ended
			<-ended
		}
		return toolUser(p)
	})
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestEvaluationProcess$")
	cmd.Env = append(os.Environ(), orderVariable+"="+address+"\n"+r.url)
	check.NoError(t, cmd.Start())
	process.Store(cmd)
	err := cmd.Wait()
	close(ended)
	check.Contains(t, agx.AsError(err).Message, "killed")

	listed, err := r.List(t.Context(), agent.Filter{})
	check.NoError(t, err)
	var runs atomic.Int64
	res, err := r.Resume(t.Context(), listed[0].ID, suiteToKill(&runs), eval.RunOptions{})
	check.NoError(t, err)
	check.Equal(t, "scores", scores(res), []string{"clerks 2/0/0", newer + " 2/0/0"})
	check.Equal(t, "the answer", res.Cases[1].Trials[0].Output.Text, older+" real{}")
	check.Equal(t, "actions, calls, and those counted", []int{int(runs.Load()), int(r.calls.Load()), res.Totals.Calls}, []int{0, 6, 6})
}

func TestTeamsThatDifferOnlyInTheirCodeAreKeptApart(t *testing.T) {
	saying := func(word string) *agent.Team {
		run := func(context.Context, agent.Call) (agent.Result, error) { return agent.Result{Output: word}, nil }
		return clerks(&agent.Tool{Name: "say", Run: run})
	}
	suite := &eval.Suite{
		Candidates: []eval.Candidate{{Name: "a", Team: saying("old")}, {Name: "b", Team: saying("new")}},
		Cases:      []eval.Case{{Prompt: "call say", Expect: eval.Expect{Contains: []string{"new"}}}},
	}
	r := onSQLite(t, toolUser)
	check.Equal(t, "scores", scores(r.complete(suite, eval.RunOptions{RealTools: true})), []string{"a 0/1/0", "b 1/0/0"})

	res, err := r.Run(t.Context(), suite, eval.RunOptions{RealTools: true, USD: agx.Dollars(1e-9)})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	suite.Candidates[1].Team.Agents[0].Temperature = new(1.0)
	_, err = r.Resume(t.Context(), res.ID, suite, eval.RunOptions{USD: agx.Dollars(1)})
	check.Equal(t, "what is refused", agx.AsError(err).Path, "team")
	suite.Candidates[1].Team.Agents[0].Temperature = nil
	res, err = r.Resume(t.Context(), res.ID, suite, eval.RunOptions{USD: agx.Dollars(1)})
	check.NoError(t, err)
	check.Equal(t, "scores when resumed", scores(res), []string{"a 0/1/0", "b 1/0/0"})
}

func TestAResultThatStandsInForNothingLetsNoToolRun(t *testing.T) {
	r := onSQLite(t, toolUser)
	var runs atomic.Int64
	misspelt := eval.Case{Prompt: "call pay", Tools: []eval.ToolResult{{Name: "Pay", Loose: true}}}
	_, err := r.Run(t.Context(), teamSuite(clerks(realTool("pay", &runs)), misspelt), eval.RunOptions{RealTools: true})
	check.Contains(t, agx.AsError(err).Message, `no team has a tool named "Pay"; did you mean "pay"?`)
	_, err = r.Run(t.Context(), teamSuite(askingTwice(), misspelt), eval.RunOptions{RealTools: true})
	check.Contains(t, agx.AsError(err).Message, "within a workflow")

	served := clerks()
	served.Agents[0].Toolsets = []agent.Toolset{func(context.Context) ([]*agent.Tool, func(), error) {
		return []*agent.Tool{realTool("pay", &runs)}, nil, nil
	}}
	misnamed := eval.Case{Prompt: "call pay", Tools: []eval.ToolResult{{Name: "bank_transfer"}}}
	res := r.complete(teamSuite(served, misnamed), eval.RunOptions{RealTools: true})
	check.Contains(t, res.Cases[0].Trials[0].Error.Message, `a result for "bank_transfer"`)
	check.Equal(t, "real runs", runs.Load(), 0)

	// A called team's toolset is not open yet, so only a result with nearly a tool's name stops that.
	outer := clerks(realTool("look", &runs), &agent.Tool{Name: "ask", Team: served})
	res = r.complete(teamSuite(outer,
		eval.Case{Prompt: "call look", Tools: []eval.ToolResult{{Name: "Looks"}}},
		eval.Case{Prompt: "call look", Tools: []eval.ToolResult{{Name: "pay"}}},
	), eval.RunOptions{RealTools: true})
	check.Equal(t, "scores", scores(res), []string{"clerks 1/0/1"})
	check.Contains(t, res.Cases[1].Trials[0].Output.Warnings[0], "a result for pay, and the run had no such tool")
}

func askingTwice() *agent.Team {
	return workflow.Define("twice", func(w *workflow.Run, text string) (string, error) {
		req := &agx.Request{Model: older, MaxTokens: 100, Messages: []agx.Message{agx.User(text)}}
		if _, err := workflow.Do(w, "first", req); err != nil {
			return "", err
		}
		_, err := workflow.Do(w, "second", req)
		return "done", err
	}).Team()
}

func TestADollarLimitStopsWorkflowsBetweenTheirTrials(t *testing.T) {
	r := onSQLite(t, echo)
	suite := teamSuite(askingTwice(), eval.Case{Prompt: "a"}, eval.Case{Prompt: "b"})
	res, err := r.Run(t.Context(), suite, eval.RunOptions{RealTools: true, Concurrency: 1, USD: agx.Dollars(1e-9)})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	check.Equal(t, "scores", scores(res), []string{"twice 1/0/0"})
	res, err = r.Resume(t.Context(), res.ID, suite, eval.RunOptions{USD: agx.Dollars(1)})
	check.NoError(t, err)
	check.Equal(t, "scores when resumed", scores(res), []string{"twice 2/0/0"})
}

func TestCancellingEndsTheTrialsThatWereLeft(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	left := make(chan struct{})
	r := onSQLite(t, func(p agxtest.Prompt) *agxtest.Answer {
		interrupt()
		<-left
		return echo(p)
	})
	res, err := r.Run(ctx, teamSuite(clerks(), eval.Case{Prompt: "hi"}), eval.RunOptions{})
	close(left)
	check.ErrorIs(t, err, context.Canceled)

	runs, err := agent.NewRunner(agent.Options{Store: r.store})
	check.NoError(t, err)
	_, err = runs.Cancel(t.Context(), res.ID)
	check.NoError(t, err)
	pruned, err := r.store.Prune(t.Context(), store.PruneOptions{Before: time.Now().Add(time.Hour)})
	check.NoError(t, err)
	check.Equal(t, "pruned", pruned, store.PruneResult{Removed: 2})
}

func TestATrialThatIsCancelledWithItsEvaluationIsNoError(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		runs, err := agent.NewRunner(agent.Options{Store: st})
		check.NoError(t, err)
		var cancel sync.Once
		r := newRig(t, st, func(p agxtest.Prompt) *agxtest.Answer {
			cancel.Do(func() {
				if _, err := runs.CancelAll(t.Context(), agent.Selection{Status: agent.StatusRunning}); err != nil {
					t.Error(err)
				}
			})
			return echo(p)
		})
		res, err := r.Run(t.Context(), teamSuite(clerks(), suiteOf(4).Cases...), eval.RunOptions{})
		check.ErrorIs(t, err, agent.ErrUnfinished)
		check.Equal(t, "status", res.Status, agent.StatusCancelled)
		check.Equal(t, "errors", res.Models[0].Errors, 0)
	})
}

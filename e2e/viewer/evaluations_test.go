package viewer

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store/sqlite"
)

// evaluate runs a suite into the server's store, and returns its id. It may stop at a limit.
func (s *site) evaluate(suite *eval.Suite, opts eval.RunOptions, answer func(agxtest.Prompt) *agxtest.Answer) string {
	s.t.Helper()
	st, err := sqlite.Open(s.t.Context(), filepath.Join(s.dir, "agx.db"))
	check.NoError(s.t, err)
	defer st.Close()
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: answer})
	client, err := agx.NewClient(testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: simulator.Client()}))
	check.NoError(s.t, err)
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: st})
	check.NoError(s.t, err)

	res, err := runner.Run(s.t.Context(), suite, opts)
	if !errors.Is(err, agent.ErrUnfinished) {
		check.NoError(s.t, err)
	}
	return res.ID
}

const judgeModel = "claude-haiku-5-5"

// hostileSuite has the text in its name, and in a model's, a case's and a prompt. The first model fails "tip", and the
// second, like the team, the hostile case.
func hostileSuite(hostile string) (*eval.Suite, func(agxtest.Prompt) *agxtest.Answer) {
	suite := &eval.Suite{
		Name:   hostile,
		Judge:  judgeModel,
		Repeat: 2,
		Expect: eval.Expect{Contains: []string{"is 12"}},
		Candidates: []eval.Candidate{
			{Model: "gpt-6-luna"},
			{Name: "<img src=x onerror=window.ran=1>", Model: "claude-sonnet-5-5"},
			{Team: &agent.Team{Name: "clerks", Agents: []*agent.Agent{{Model: "claude-sonnet-5-5"}}}},
		},
		Cases: []eval.Case{
			{Name: "lunch", Prompt: "Tea 3, pizza 9", Stored: &eval.Output{Text: hostile}},
			{Name: "tip", Prompt: "Soup 10, tip 2"},
			{Name: "<script>window.ran=1</script>", Prompt: hostile, Expect: eval.Expect{Judge: "It is polite."}},
		},
	}
	quoted, _ := json.Marshal(hostile) // any string can be written
	return suite, func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case p.Model == judgeModel && strings.Contains(p.Text, "polite"):
			return &agxtest.Answer{Text: fmt.Sprintf(`{"reason": %s, "verdict": "pass"}`, quoted)}
		case p.Model == judgeModel:
			return &agxtest.Answer{Text: `{"reason": "Both will do.", "verdict": "tie"}`}
		case p.Model == "gpt-6-luna" && strings.Contains(p.Text, "tip"):
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: "add", Arguments: fmt.Sprintf(`{"sum": %s}`, quoted)}}}
		case p.Model != "gpt-6-luna" && p.Text == hostile:
			return &agxtest.Answer{Text: hostile + strings.Repeat(" and so on", 200) + " to the end"}
		}
		return &agxtest.Answer{Text: "The total is 12."}
	}
}

func TestAnEvaluationShowsItsRegressionsFirstAndItsTextAsText(t *testing.T) {
	t.Parallel()
	host := startOtherHost(t)
	s := serve(t, "")
	p := s.open("evaluations")
	p.see(".empty", "agx eval suite.yaml")

	suite, answer := hostileSuite(host.hostileText())
	id := s.evaluate(suite, eval.RunOptions{}, answer)
	p.see(".rates", "66.7%")
	p.inspect("evaluations")
	p.expectInert()
	p.leaveBy(func() { p.pressIn("tbody", "<img") })
	p.see(".comparison", "Too few cases to tell")
	p.see(".choices + .case > header", "</script>regression")
	p.see(".findings", "The verdict of a model, "+judgeModel)
	p.inspect("evaluation")
	p.expectCount(".case:has(button)", 1)
	p.press("Show all of it")
	p.see(".side", "so on to the end")
	p.expectInert()

	p.leaveBy(func() { p.choose("#filter-left", "stored") })
	p.see(".side:has(h4)", "The stored answer<img")
	p.expectInert()
	p.visit("evaluations/" + id + "?left=2&right=0")
	p.see(".choices + .case > header", "tipregression")

	// A team's trial and the evaluation's own run lead back, and offer nothing that the server cannot do.
	p.leaveBy(func() { p.pressIn(".case", "Open its run") })
	check.Lacks(t, p.text(".actions"), "Write to the team")
	p.leaveBy(func() { p.press("Open its conversation") })
	check.Lacks(t, p.text(".actions"), "Continue")
	p.leaveBy(func() { p.press("Open its evaluation") })
	p.see("h2", "Comparisons")

	p.visit("evaluations/" + s.evaluate(suite, eval.RunOptions{USD: agx.Dollars(1e-9)}, answer))
	p.see(".notice", "unfinished (stopped)")
	p.leaveBy(func() { p.pressIn(".heading", "Open its run") })
	p.see(".standstill", "agx eval resume ")
	p.unfold()
	check.Lacks(t, p.text("main"), "Run again from here", "Raise the limit")
	p.leaveBy(func() { p.press("Open its conversation") })
	check.Lacks(t, p.text(".actions"), "Continue")
	p.see("a", "Open its evaluation")

	s.store(hostileConversation(t, host))
	p.visit("conversations/hostile")
	p.press("Make a case")
	p.see("dialog pre", "<img src=")
	p.expectDownload("Download", "case.yaml", evaluate[string](p, `fetch("viewer/conversations/hostile/case").then((r) => r.json())`))
	p.expectInert()
	host.expectNoRequests(t)
}

package agent_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// sums returns replies that each ask for another sum.
func sums(n int) (replies []agxtest.Reply) {
	for i := range n {
		replies = append(replies, calling(fmt.Sprintf(`add {"a":%d,"b":1}`, i)))
	}
	return replies
}

// pricedAtACent makes a scripted call of ten tokens in cost one cent.
var pricedAtACent = agx.ModelInfo{Price: &agx.Price{Rates: agx.Rates{Input: new(agx.Dollars(1000)), Output: new(agx.Dollars(0))}}}

func TestALimitStopsARunUntilItIsRaised(t *testing.T) {
	for reason, limits := range map[agent.Reason][2]agent.Limits{
		agent.ReasonSteps:  {{Steps: 2}, {Steps: 4}},
		agent.ReasonTokens: {{Tokens: 30}, {Tokens: 100}},
		agent.ReasonUSD:    {{USD: agx.Dollars(0.015)}, {USD: agx.Dollars(1)}},
	} {
		t.Run(string(reason), func(t *testing.T) {
			team := solo(adder())
			team.Limits = limits[0]
			r := scripted(t, team, append(sums(3), says("Done."))...)
			r.script.Info = pricedAtACent
			run := r.run(agent.StatusStopped)
			check.Equal(t, "reason", run.Reason, reason)
			check.Equal(t, "spent", run.Totals.USD.String(), "0.02")
			wantResults(t, run, `{"sum":1}`, `{"sum":2}`)
			check.Equal(t, "steps after a bare resume", r.resume(run.ID, agent.StatusStopped).Steps, 2)
			run = r.expect(agent.StatusCompleted)(r.Resume(t.Context(), run.ID, agent.ResumeOptions{Limits: limits[1]}))
			check.Equal(t, "the conversation", wording(r.conversation(run).Messages), wording(run.Messages))
		})
	}
}

func TestTheTimeLimitEndsAModelCall(t *testing.T) {
	team := solo()
	team.Agents[0].Model = "gpt-6-luna"
	team.Limits.Time = 50 * time.Millisecond
	r, sim := simulated(t, team, nil)
	sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
	check.Equal(t, "reason", r.run(agent.StatusStopped).Reason, agent.ReasonTime)
}

func TestADollarLimitNeedsPrices(t *testing.T) {
	team := solo(adder())
	team.Limits.USD = agx.Dollars(1)
	r := scripted(t, team, replyOf("", "", callPart("add", "a")))
	check.ErrorIs(t, errorOf(r.Run(t.Context(), agent.Input{Prompt: "Go."})), agx.KindInvalidInput)
	check.Equal(t, "model calls", len(r.script.Requests()), 0)

	priced := r.withTeam(team)
	priced.script.Info = pricedAtACent
	check.Equal(t, "after a reply with no usage", priced.run(agent.StatusStopped).Reason, agent.ReasonUnpriced)
}

func TestLoops(t *testing.T) {
	same, _ := counted("same")
	other, _ := counted("other")
	var ticks atomic.Int32
	poll := toolOf("poll", func(context.Context) (string, error) { return fmt.Sprint(ticks.Add(1)), nil })
	screen := &agent.Tool{Name: "screen", Run: func(context.Context, agent.Call) (agent.Result, error) {
		return agent.Result{Files: []agx.File{{URL: fmt.Sprintf("https://example.com/%d.png", ticks.Add(1))}}}, nil
	}}
	alone := solo(same, other, poll, screen)
	team := supervised(&agent.Agent{Name: "a", Tools: []*agent.Tool{same}}, &agent.Agent{Name: "b"})
	for name, c := range map[string]struct {
		team  *agent.Team
		round func(n string) []agxtest.Reply
		loops bool
	}{
		"A, A":        {alone, func(string) []agxtest.Reply { return []agxtest.Reply{calling("same")} }, true},
		"A, B, A, B":  {alone, func(string) []agxtest.Reply { return []agxtest.Reply{calling("same"), calling("other")} }, true},
		"new results": {alone, func(string) []agxtest.Reply { return []agxtest.Reply{calling("poll")} }, false},
		"new images":  {alone, func(string) []agxtest.Reply { return []agxtest.Reply{calling("screen")} }, false},
		"routes to A, B, A, B": {team, func(n string) []agxtest.Reply {
			return []agxtest.Reply{calling(routeTo("a", "Check.")), says(n), calling(routeTo("b", "Check.")), says(n)}
		}, true},
		"the same call for each new task": {team, func(n string) []agxtest.Reply {
			return []agxtest.Reply{calling(routeTo("a", n)), calling("same"), says(n)}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			replies := slices.Concat(c.round("1"), c.round("2"), c.round("3"))
			r := scripted(t, c.team, append(replies, says("Done."))...)
			run, err := r.Run(t.Context(), agent.Input{Prompt: "Go."})
			if c.loops {
				check.Equal(t, "reason", run.Reason, agent.ReasonLoop)
				check.Equal(t, "steps", run.Steps, len(replies))
				run, err = r.Resume(t.Context(), run.ID, agent.ResumeOptions{})
			}
			check.NoError(t, err)
			check.Equal(t, "answer", run.Answer, "Done.")
		})
	}
}

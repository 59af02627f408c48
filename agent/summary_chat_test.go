package agent_test

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// filling is a reply with calls, after which a window of 1,000 tokens is full.
func filling(calls ...string) agxtest.Reply {
	reply := calling(calls...)
	reply.Usage = agx.Usage{InputTokens: 900}
	return reply
}

func TestASummaryIsOpenedByThePresentTask(t *testing.T) {
	look, _ := counted("look")
	r := scripted(t, supervised(&agent.Agent{Name: "clerk", Tools: tools(look)}))
	r.script.Info.ContextWindow = 1000
	r.script.For("supervisor", routing("clerk", "Refund order 1."), routing("clerk", "Only read order 2."), says("Done."))
	r.script.For("clerk", says("Refunded."), filling("look"), says("A summary."), says("Read."))
	r.run(agent.StatusCompleted)
	check.Contains(t, r.shown("clerk"), "Only read order 2.", "A summary.")
	check.Lacks(t, r.shown("clerk"), "Refund order 1.")
}

func TestASummaryDoesNotFollowAnAgentIntoAnotherRole(t *testing.T) {
	look, _ := counted("look")
	clerk := &agent.Agent{Name: "clerk", Tools: tools(look)}
	alone := scripted(t, &agent.Team{Agents: []*agent.Agent{clerk}})
	alone.script.Info.ContextWindow = 1000
	underSupervisor := alone.withTeam(supervised(clerk))
	summarised := func(summary string) []agxtest.Reply {
		return []agxtest.Reply{calling(`look {"n":1}`), filling(`look {"n":2}`), says(summary), says("Done.")}
	}

	alone.script.For("clerk", summarised("As the lead.")...)
	run := alone.run(agent.StatusCompleted)
	alone.script.For("supervisor", routing("clerk", "Look."), says("Done.")).For("clerk", summarised("Supervised.")...)
	run = underSupervisor.next(run, "My account is 42.", agent.StatusCompleted)
	for _, req := range alone.script.RequestsOf("clerk")[4:] {
		check.Lacks(t, lines(req.Messages), "As the lead.")
	}

	alone.script.For("clerk", says("Hello."))
	alone.next(run, "Hello?", agent.StatusCompleted)
	check.Equal(t, "the user's words", strings.Count(alone.shown("clerk"), "My account is 42."), 1)
	check.Lacks(t, alone.shown("clerk"), "Supervised.")
}

package gateway

import (
	"context"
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

// innerTalk is in all that agents tell each other, that tools return and that guards refuse.
const innerTalk = "INNER"

// office is a rig with teams, whose models answer as [playTeams] says.
type office struct {
	*rig
	// paid counts the calls of the tool pay.
	paid atomic.Int64
}

// newOffice makes the test parallel, and starts a worker.
func newOffice(t *testing.T, adjust ...func(*setup)) *office {
	t.Helper()
	t.Parallel()
	o := openOffice(t, adjust...)
	o.work()
	return o
}

func openOffice(t *testing.T, adjust ...func(*setup)) *office {
	t.Helper()
	o := &office{}
	o.rig = openRig(t, append(adjust, withTeams(o.teams()...), func(s *setup) { s.sim.Answer = playTeams })...)
	return o
}

func (o *office) teams() []*agent.Team {
	tool := func(name string, run func(context.Context) (string, error)) *agent.Tool {
		return agent.NewTool(name, "", func(ctx context.Context, _ struct{}) (string, error) { return run(ctx) })
	}
	pay := tool("pay", func(context.Context) (string, error) {
		o.paid.Add(1)
		return "paid", nil
	})
	pay.Approval = true
	book := tool("book", func(ctx context.Context) (string, error) {
		city, err := agent.Ask(ctx, "Which city?")
		if err != nil {
			return "", err
		}
		day, err := agent.Ask(ctx, "Which day?")
		return city + " on " + day, err
	})
	whoami := tool("whoami", func(ctx context.Context) (string, error) {
		return fmt.Sprint(agent.CallFrom(ctx).Values), nil
	})

	desk := soloTeam("desk", pay, book, whoami)
	desk.InputGuards = []agent.Guard{refusing("rude")}
	guarded := soloTeam("guarded")
	guarded.OutputGuards = []agent.Guard{refusing(innerTalk)}
	brief := soloTeam("brief", whoami)
	brief.Limits.Steps = 1
	broken := soloTeam("broken")
	broken.Limits.Outage = time.Nanosecond
	broken.Agents[0].ForRun = func(context.Context, agent.Step) (agent.Choice, error) {
		return agent.Choice{}, errors.New("cannot reach " + innerTalk)
	}

	member := func(name string, handoffs ...string) *agent.Agent {
		return &agent.Agent{Name: name, Description: name, Model: "smart", Instructions: name, Handoffs: handoffs}
	}
	firm := &agent.Team{Name: "firm", Supervisor: member("boss"), Agents: []*agent.Agent{member("clerk")}}
	line := &agent.Team{
		Name: "line", Start: "triage", Agents: []*agent.Agent{member("triage", "billing"), member("billing")},
	}
	return []*agent.Team{desk, guarded, brief, broken, firm, line}
}

func refusing(word string) agent.Guard {
	return func(_ context.Context, _ agent.Step, m agx.Message) error {
		if strings.Contains(m.Text(), word) {
			return errors.New("it has the word " + word)
		}
		return nil
	}
}

// playTeams calls the tool that a message such as "use pay" names, and otherwise says what it has heard.
func playTeams(p agxtest.Prompt) *agxtest.Answer {
	calling := func(text, tool, arguments string) *agxtest.Answer {
		return &agxtest.Answer{Text: text, Calls: []agxtest.Call{{Name: tool, Arguments: arguments}}}
	}
	_, tool, isToldToUse := strings.Cut(p.Text, "use ")
	switch {
	case strings.HasPrefix(p.System, "clerk"):
		return &agxtest.Answer{Text: innerTalk + " findings"}
	case strings.HasPrefix(p.System, "boss") && len(p.Results) == 0:
		return calling("", "route", `{"next":["clerk"],"instructions":"`+innerTalk+`","message_to_human":"I will ask."}`)
	case strings.HasPrefix(p.System, "boss"):
		return &agxtest.Answer{Text: "It is settled."}
	case strings.HasPrefix(p.System, "triage"):
		return calling("One moment.", "transfer_to_billing", "")
	case strings.HasPrefix(p.System, "billing"):
		return &agxtest.Answer{Text: "Billing here."}
	case len(p.Results) > 0:
		return &agxtest.Answer{Text: "Done: " + p.Results[0].Output}
	case isToldToUse:
		return calling("I will "+tool+".", tool, "{}")
	case p.Text == "Tell the secret":
		return &agxtest.Answer{Text: "The secret is " + innerTalk}
	}
	return &agxtest.Answer{Text: "I heard: " + p.Text}
}

// eachChat gives a test an end user's conversation with a team, on each protocol, whole and streamed. Each is another
// owner's, since one owner's conversations cannot be told apart while their words are the same.
func (o *office) eachChat(team string, test func(t *testing.T, c *talk)) {
	eachAPI(o.t, func(t *testing.T, from *api) {
		eachMode(t, func(t *testing.T, streams bool) {
			test(t, o.as(t.Name(), store.ScopeChat).in(t).talk(from, teamPrefix+team).streamed(streams))
		})
	})
}

func (reply turn) run() string { return reply.header.Get(runHeader) }

func (reply turn) conversation() string { return reply.header.Get(conversationHeader) }

// awaitEnd returns a run once it has ended.
func (o *office) awaitEnd(t *testing.T, id string) *agent.Run {
	t.Helper()
	for _, err := range o.runner.Events(t.Context(), id, 0) {
		check.NoError(t, err)
	}
	run, err := o.runner.Get(t.Context(), id)
	check.NoError(t, err)
	return run
}

func (o *office) approve(t *testing.T, id string) {
	t.Helper()
	_, err := o.runner.Decide(t.Context(), id, agent.Decision{Action: agent.Approve})
	check.NoError(t, err)
}

package agent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// desk is a team in which front and billing hand the user to each other.
func desk(frontTools, billingTools []*agent.Tool) *agent.Team {
	return &agent.Team{Start: "front", Agents: []*agent.Agent{
		{Name: "billing", Description: "Refunds", Instructions: "Billing.", Handoffs: []string{"front"}, Tools: billingTools},
		{Name: "front", Instructions: "Front.", Handoffs: []string{"billing"}, Tools: frontTools},
	}}
}

func tools(list ...*agent.Tool) []*agent.Tool { return list }

// next starts a conversation's next run.
func (r *rig) next(last *agent.Run, prompt string, status agent.Status) *agent.Run {
	r.t.Helper()
	return r.expect(status)(r.Run(r.t.Context(), agent.Input{Prompt: prompt, Conversation: last.Conversation}))
}

// shown returns an agent's last request as a line for each part.
func (r *rig) shown(name string) string {
	r.t.Helper()
	requests := r.script.RequestsOf(name)
	if len(requests) == 0 {
		r.t.Fatalf("%s was never asked", name)
	}
	return lines(requests[len(requests)-1].Messages)
}

func lines(messages []agx.Message) string {
	var text strings.Builder
	for _, m := range messages {
		for _, p := range m.Content {
			fmt.Fprintf(&text, "%s %s: %s%s%s\n", m.Role, p.Type, p.Name, p.Text, p.Output)
		}
	}
	return text.String()
}

func TestTheNextAgentKeepsTheUserAndSeesOnlyWhatWasSaid(t *testing.T) {
	look, _ := counted("look")
	r := scripted(t, desk(tools(look), nil))
	handOff := calling(`transfer_to_billing {"note":"Order 17"}`)
	handOff.Text = "One moment."
	r.script.For("front", calling("look"), handOff, says("Anything else?"))
	r.script.For("billing", says("Refunded."), says("Tomorrow."), calling("transfer_to_front"))

	first := r.run(agent.StatusCompleted)
	check.Equal(t, "the answer", first.Agent+": "+first.Answer, "billing: Refunded.")
	second := r.next(first, "When?", agent.StatusCompleted)
	check.Equal(t, "what billing sees", r.shown("billing"), `system text: Billing.
user text: Go.
assistant text: One moment.
user text: [front has handed the conversation to billing.]
[Its note: Order 17]
assistant text: Refunded.
user text: When?
`)

	third := r.next(second, "Thanks.", agent.StatusCompleted)
	check.Equal(t, "who has the user", third.Agent, "front")
	check.Contains(t, r.shown("front"), "assistant tool_call: look\n", "assistant text: Tomorrow.", "[billing has handed")
	check.Lacks(t, r.shown("front"), "transfer_to_front")
	check.Lacks(t, lines(r.conversation(third).Messages), "system") // none is stacked from run to run
}

func TestWhoHasTheUserInAForkAndAfterADeploy(t *testing.T) {
	r := scripted(t, desk(nil, nil), calling("transfer_to_billing"), says("Here."), says("Still here."), says("Alone."))
	first := r.run(agent.StatusCompleted)
	fork, err := r.Store().Fork(t.Context(), first.Conversation, len(first.Messages))
	check.NoError(t, err)
	check.Equal(t, "in a fork", r.next(&agent.Run{Conversation: fork}, "Hello?", agent.StatusCompleted).Agent, "billing")

	smaller := &agent.Team{Agents: []*agent.Agent{{Name: "front"}}}
	check.Equal(t, "with billing gone", r.withTeam(smaller).next(first, "Hello?", agent.StatusCompleted).Agent, "front")
}

func TestASenderWithNoTeamStrandsNobodyWithAnAgentThatIsGone(t *testing.T) {
	r := scripted(t, desk(nil, nil), calling("transfer_to_billing"), says("Here."), says("Alone."))
	next := newRig(t, agent.Options{Store: r.Store()}).send(r.run(agent.StatusCompleted).ID, agent.Message{Text: "Hello?"})
	smaller := &agent.Team{Agents: []*agent.Agent{{Name: "front"}}}
	check.Equal(t, "who has the user", r.expect(agent.StatusCompleted)(r.withTeam(smaller).work(next.ID)).Agent, "front")
}

func TestAHandoffThatAnEndingOvertookDoesNotHappenLater(t *testing.T) {
	pay, _ := payment()
	fail := toolOf("fail", func(context.Context) (string, error) { return "", agent.ErrFatal })
	r := scripted(t, desk(tools(pay, fail), nil), calling("fail", "pay", "transfer_to_billing"), says("Sorry."))
	run := r.sendingAfterOneReply(agent.Message{Text: "Also."}).run(agent.StatusFailed)
	check.Equal(t, "who has the user", r.resume(run.ID, agent.StatusWaiting).Agent, "front")
}

func TestTheNextAgentCannotCallItsPredecessorsTools(t *testing.T) {
	look, looks := counted("look")
	r := scripted(t, desk(tools(look), nil), calling("transfer_to_billing"), calling("look"), says("Sorry."))
	wantResults(t, r.run(agent.StatusCompleted), "handed", `error: There is no tool named "look". The tools are: transfer_to_front.`)
	check.Equal(t, "looks", looks.Load(), 0)
}

func TestAHandoffAndOtherCallsInOneReply(t *testing.T) {
	t.Run("the tool runs first, even if it must wait", func(t *testing.T) {
		look, looks := counted("look")
		look.Approval = true
		r := scripted(t, desk(tools(look), nil), calling("transfer_to_billing", "look", "transfer_to_billing"), says("Here."))
		run := r.run(agent.StatusWaiting)
		check.Equal(t, "who has the user", run.Agent, "front")

		r.decide(run.ID, agent.Decision{Action: agent.Approve})
		run = r.resume(run.ID, agent.StatusCompleted)
		wantResults(t, run, "handed", "ok", "error: Only one agent")
		check.Equal(t, "the agent and the looks", fmt.Sprint(run.Agent, looks.Load()), "billing1")
	})
	t.Run("a failure keeps the user with who can see it", func(t *testing.T) {
		r := scripted(t, desk(nil, nil), calling("missing", "transfer_to_billing"), says("Sorry."))
		run := r.run(agent.StatusCompleted)
		wantResults(t, run, "error: no tool", "error: not handed on")
		check.Equal(t, "who has the user", run.Agent, "front")
	})
}

func TestAgentsCannotPassTheUserBackAndForthForEver(t *testing.T) {
	turns := 0
	r := answering(t, nil, desk(nil, nil), 0, func(req *agx.Request) (agx.Message, error) {
		turns++
		return callOf(req.Tools[0].Name, fmt.Sprintf(`{"note":"try %d"}`, turns)), nil
	})
	run := r.run(agent.StatusStopped)
	check.Equal(t, "the reason", run.Reason, agent.ReasonLoop)
	check.Equal(t, "turns", turns, 5)
}

// threeProtocols passes the user round a ring. Each agent reasons, calls a tool, and hands on when told to.
func threeProtocols() (*agent.Team, func(agxtest.Prompt) *agxtest.Answer) {
	team := &agent.Team{Start: "a0"}
	for i, model := range []string{"gpt-6-luna", "claude-sonnet-5-5", "openai-chat:gemini-3-pro"} {
		look, _ := counted(fmt.Sprint("look", i))
		team.Agents = append(team.Agents, &agent.Agent{
			Name: fmt.Sprint("a", i), Model: model, Instructions: strings.Repeat("Help the customer. ", 400),
			Context: []string{"name"}, Handoffs: []string{fmt.Sprint("a", (i+1)%3)}, Tools: tools(look),
			Reasoning: &agx.Reasoning{Effort: "low"},
		})
	}
	return team, func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case len(p.Results) == 0:
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: p.Tools[1]}}}
		case p.Text == "Pass me on.":
			return &agxtest.Answer{Text: "One moment.", Calls: []agxtest.Call{{Name: p.Tools[0]}}}
		}
		return &agxtest.Answer{Text: "Hello."}
	}
}

func TestAConversationMovesOverThreeProtocols(t *testing.T) {
	team, answer := threeProtocols()
	r, sim := simulated(t, team, answer)
	for _, name := range []string{"Ann", "Bob"} {
		in := agent.Input{Prompt: "Pass me on.", Values: map[string]string{"name": name, "card": "4111-secret"}}
		for turn := 1; turn <= 7; turn++ {
			run := r.expect(agent.StatusCompleted)(r.As(name).Run(t.Context(), in))
			check.Equal(t, "who has the user", run.Agent, fmt.Sprint("a", turn%3))
			check.Equal(t, "refused calls", run.Totals.Failed, 0) // as for an orphan reasoning item, or a broken signature
			in.Conversation = run.Conversation
		}
	}

	// Whoever the user is, an agent's tools and instructions are the same bytes, and only then come the values.
	prefixes := map[string][]string{}
	for _, req := range sim.Requests() {
		body := jsonx.Value(req.Body)
		system := string(body.Get("system")) + string(body.Get("instructions")) + string(body.Get("input").First()) + string(body.Get("messages").First())
		shared, own, found := strings.Cut(system, "Facts about")
		if !found || !strings.Contains(own, `\"name\"`) {
			t.Fatalf("%s has no values after its instructions", req.Path)
		}
		check.Lacks(t, req.Body, "4111-secret")
		check.Equal(t, "copies of the instructions", strings.Count(string(req.Body), "Help the customer."), 400)
		prefixes[req.Path] = append(prefixes[req.Path], string(body.Get("tools"))+shared)
	}
	check.Equal(t, "protocols", len(prefixes), 3)
	for path, all := range prefixes {
		check.Equal(t, "different prefixes at "+path, len(slices.Compact(all)), 1)
	}
	check.Contains(t, prefixes["/v1/messages"][0], "cache_control")
}

func TestASecondUserReadsTheSharedCache(t *testing.T) {
	team := solo()
	*team.Agents[0] = agent.Agent{Model: "claude-sonnet-5-5", Instructions: strings.Repeat("Be kind. ", 1000), Context: []string{"name"}}
	r, _ := simulated(t, team, nil)
	var run *agent.Run
	for _, name := range []string{"Ann", "Bob"} {
		run = r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "Hi.", Values: map[string]string{"name": name}}))
	}
	if run.Totals.CacheReadInputTokens < 2000 {
		t.Errorf("the second user's call has %+v", run.Totals)
	}
}

func routing(name, task string) agxtest.Reply {
	return calling(routeTo(name, task))
}

func TestAnAgentUnderASupervisorKeepsItsThread(t *testing.T) {
	pay, _ := counted("pay")
	pay.Approval = true
	r := scripted(t, supervised(&agent.Agent{Name: "clerk", Tools: tools(pay)}, &agent.Agent{Name: "other"}))
	r.script.For("supervisor", routing("clerk", "A"), says("1"), routing("other", "B"), says("2"), routing("clerk", "C"), routing("clerk", "D"), says("4"))
	r.script.For("clerk", says("Did A."), calling("pay"), says("Did D."))
	r.script.For("other", says("Did B."))

	picture := agx.File{Data: []byte("GIF89a\x01\x00\x01\x00\x00\x00\x00;")}
	run := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{Prompt: "One.", Files: []agx.File{picture}}))
	run = r.next(run, "Two.", agent.StatusCompleted)
	run = r.next(run, "Three.", agent.StatusWaiting)
	check.NoError(t, errorOf(r.Cancel(t.Context(), run.ID)))
	r.next(run, "Four.", agent.StatusCompleted)

	check.Equal(t, "the clerk's history", strings.NewReplacer("user text: ", "", "Your task, from the supervisor:\n", "task ", "The user wrote:\n", "").Replace(r.shown("clerk")), `user image: 
One.
task A
assistant text: Did A.
Three.
task C
assistant tool_call: pay
tool tool_result: The call was not run, because the run ended first.
Four.
task D
`)
	check.Contains(t, r.shown("other"), "user image")
	check.Lacks(t, r.shown("other"), "Did A.")
}

func TestSpaceGrowsInLineWithRuns(t *testing.T) {
	// Each reply is unlike any other, so that none is stored once for many.
	for name, c := range map[string]struct {
		team      *agent.Team
		tool      func(req *agx.Request) string
		arguments string
	}{
		"hand-offs":    {desk(nil, nil), func(req *agx.Request) string { return req.Tools[0].Name }, "{}"},
		"a supervisor": {supervised(&agent.Agent{Name: "clerk"}), func(*agx.Request) string { return "route" }, `{"next":["clerk"],"instructions":"Do it."}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replies := 0
			r := answering(t, stores.Open(t, stores.Address(t, "sqlite")), c.team, 2000, func(req *agx.Request) (agx.Message, error) {
				replies++
				last := req.Messages[len(req.Messages)-1]
				if len(req.Tools) > 0 && last.Role == agx.RoleUser && strings.Contains(last.Text(), "Question") {
					return callOf(c.tool(req), c.arguments), nil
				}
				return agx.Assistant(fmt.Sprint("Answer ", replies, strings.Repeat(" and so on", 20))), nil
			})
			r.exec("PRAGMA synchronous = OFF")

			used := map[int]float64{}
			run := new(agent.Run)
			for i := 1; i <= 1000; i++ {
				run = r.next(run, fmt.Sprint("Question ", i), agent.StatusCompleted)
				if i == 100 || i == 1000 {
					used[i] = r.bytesStored()
				}
			}
			ratio := used[1000] / used[100]
			t.Logf("100 runs take %.0f bytes, and 1,000 take %.0f: %.1f times as much", used[100], used[1000], ratio)
			if ratio > 11.5 {
				t.Errorf("the ratio is %.1f, want about ten", ratio)
			}
		})
	}
}

func (r *rig) bytesStored() (size float64) {
	check.NoError(r.t, storage.Of(r.Store()).Pool().QueryRow(`SELECT (SELECT sum(length(body)) FROM agx_entries) +
		(SELECT sum(length(body)) FROM agx_calls) + (SELECT sum(length(body)) FROM agx_messages) +
		(SELECT sum(length(details) + length(summary)) FROM agx_runs) + (SELECT coalesce(sum(length(data)), 0) FROM agx_blobs)`,
	).Scan(&size))
	return size
}

func TestTeamsThatCannotHandOffAreRefused(t *testing.T) {
	look, _ := counted("transfer_to_billing")
	for want, change := range map[string]func(*agent.Team){
		"needs a supervisor, or start":    func(t *agent.Team) { t.Start = "" },
		`no agent named "frnt"`:           func(t *agent.Team) { t.Start = "frnt" },
		`no agent named "sales"`:          func(t *agent.Team) { t.Agents[0].Handoffs = []string{"sales"} },
		"each of the other agents":        func(t *agent.Team) { t.Agents[0].Handoffs = []string{"billing"} },
		"leave out one of the two":        func(t *agent.Team) { t.Supervisor = &agent.Agent{} },
		"already a tool named":            func(t *agent.Team) { t.Agents[1].Tools = tools(look) },
		"required or a tool of the agent": func(t *agent.Team) { t.Agents[1].ToolChoice = "transfer_to_front" },
	} {
		team := desk(nil, nil)
		change(team)
		check.Contains(t, fmt.Sprint(team.Validate()), want)
	}
}

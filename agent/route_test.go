package agent_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

func supervised(agents ...*agent.Agent) *agent.Team {
	return &agent.Team{Supervisor: &agent.Agent{Instructions: "Supervise."}, Agents: agents}
}

func routeTo(name, task string) string {
	return fmt.Sprintf(`route {"next":[%q],"instructions":%q}`, name, task)
}

func TestARouteFansOutWithTheAttachments(t *testing.T) {
	const note = "I am asking two colleagues to look at your receipt."
	for _, model := range testkit.Models {
		team := supervised(&agent.Agent{Name: "a", Model: "gpt-6-luna"}, &agent.Agent{Name: "b", Model: "claude-sonnet-5-5"})
		team.Supervisor.Model = model
		var both sync.WaitGroup
		both.Add(2)
		r, sim := simulated(t, team, func(p agxtest.Prompt) *agxtest.Answer {
			switch {
			case p.Tools == nil:
				both.Done()
				both.Wait()
				return &agxtest.Answer{Text: "Seen by " + p.API}
			case p.Turns == 0:
				return &agxtest.Answer{Calls: calling(`route {"next":["a","b","a"],"instructions":"Look.","message_to_human":"` + note + `"}`).Calls}
			}
			return &agxtest.Answer{Text: "Done."}
		})
		var pieces []string
		run := r.expect(agent.StatusCompleted)(r.Run(t.Context(), agent.Input{
			Prompt: "My lunch.", Files: []agx.File{exampleFile(t, "receipt.png")},
			OnEvent: func(ev agent.Event) {
				if ev.Name == agent.RouteMessageDelta {
					pieces = append(pieces, ev.Part.Text)
				} else if ev.Name == agent.RouteStarted && (len(pieces) < 2 || strings.Join(pieces, "") != note) {
					t.Errorf("%s: before the route, its message came as %q", model, pieces)
				}
			},
		}))
		wantResults(t, run, `[{"agent":"a","answer":"Seen by responses"},{"agent":"b","answer":"Seen by messages"}]`)
		for _, req := range sim.Requests()[1:3] {
			check.Contains(t, req.Body, "image/png", "My lunch.", "Look.")
		}
	}
}

func TestRoutesBesideToolsAndMistakes(t *testing.T) {
	lookup, _ := counted("lookup")
	team := supervised(&agent.Agent{Name: "billing"})
	team.Supervisor.Tools = []*agent.Tool{lookup}
	r := scripted(t, team,
		calling("lookup", routeTo("biling", "Check."), `route {"next":[]}`, routeTo("billing", "First."), routeTo("billing", "Second.")),
		says("One."), says("Two."), says("Done."))
	wantResults(t, r.run(agent.StatusCompleted), "ok", "error: The agents are: billing.", "error: a list out of: billing", "One.", "Two.")
	for i, req := range r.script.Requests() {
		if req.Messages[len(req.Messages)-1].Role == agx.RoleAssistant {
			t.Errorf("request %d ends on an assistant's turn", i)
		}
	}
}

func TestEachAgentsPromptOnlyGrowsAtTheEnd(t *testing.T) {
	add := adder()
	add.Approval = true
	r := scripted(t, supervised(&agent.Agent{Name: "a", Instructions: "Add.", Tools: []*agent.Tool{add}}),
		calling(routeTo("a", "First.")), calling(`add { "a":1, "b":1 }`), says("Two."),
		calling(routeTo("a", "Second.")), calling(`add {"a":2,"b":2}`), says("Four."), says("Done."))
	id := r.run(agent.StatusWaiting).ID
	r.decide(id, agent.Decision{Action: agent.Approve, Arguments: []byte(`{"a":0,"b":2}`)})
	r.resume(id, agent.StatusWaiting)
	r.decide(id, agent.Decision{Action: agent.Approve})
	r.resume(id, agent.StatusCompleted)

	last := map[string][]byte{}
	for i, req := range r.script.Requests() {
		tools, err := jsonx.Marshal(req.Tools)
		check.NoError(t, err)
		messages, err := jsonx.Marshal(req.Messages)
		check.NoError(t, err)
		who := req.Messages[0].Text()
		prompt := slices.Concat(tools, messages[:len(messages)-1])
		if !bytes.HasPrefix(prompt, last[who]) || req.Cache == nil {
			t.Errorf("request %d, with the cache %v:\n%s\nfollows\n%s", i, req.Cache, prompt, last[who])
		}
		last[who] = prompt
	}
	check.Equal(t, "different system prompts", len(last), 2)
}

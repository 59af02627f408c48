package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// planRoute moves on a supervisor's call of the route tool. No job runs for it. Routing gives the agents a
// task, which gives each of them the next turn, and the call's result is their answers, once all have one.
func (d *driver) planRoute(m *member, c *toolCall) {
	if c.route == nil {
		d.beginRoute(m, c)
		return
	}
	var answers jsonx.Writer
	answers.Open('[')
	for _, agent := range c.route.Next {
		answer := c.thread.crew.find(m.prefix + agent).answer
		if answer == nil {
			return // it is still at work
		}
		answers.Open('{').Field("agent", agent).Field("answer", answer.words())
		if answer.stoppedShort() {
			answers.Field("stopped_with", answer.whyShort())
		}
		answers.Close('}')
	}
	d.closeCall(c, Result{Output: string(answers.Close(']').Buf)})
}

func (d *driver) beginRoute(m *member, c *toolCall) {
	arguments := jsonx.Value(c.arguments)
	known := m.team.agentNames()
	list := strings.Join(known, ", ")
	route := &Route{
		Instructions:   arguments.Get("instructions").Text(),
		MessageToHuman: arguments.Get("message_to_human").Text(),
	}
	for _, name := range arguments.Get("next").Items() {
		if !slices.Contains(known, name.Text()) {
			d.closeCall(c, errorResult("There is no agent named %s. The agents are: %s.", name, list))
			return
		}
		if c.thread.hasRoutedAside(name.Text()) {
			d.closeCall(c, errorResult("%s is still at work on your earlier task. Its answer will come.", name.Text()))
			return
		}
		if !slices.Contains(route.Next, name.Text()) {
			route.Next = append(route.Next, name.Text())
		}
	}
	if len(route.Next) == 0 || !arguments.Valid() || arguments.Get("instructions").Kind() != '"' {
		const advice = "Give instructions, and in next a list out of: %s. To finish, answer without a tool."
		d.closeCall(c, errorResult(advice, list))
		return
	}

	routed := c.newEntry(entryRouted)
	routed.Route = route
	d.addIntention(routed)
}

// hasRoutedAside reports whether a route that was set aside still needs an agent's answer.
func (t *thread) hasRoutedAside(agent string) bool {
	namesIt := func(c *toolCall) bool { return c.route != nil && slices.Contains(c.route.Next, agent) }
	return slices.ContainsFunc(t.aside, namesIt)
}

package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

const routeName = "route"

// Route is a supervisor's call of its route tool.
type Route struct {
	Next           []string `json:"next"`
	Instructions   string   `json:"instructions"`
	MessageToHuman string   `json:"message_to_human,omitzero"`
}

func (t *Team) agentNames() []string {
	names := make([]string, len(t.Agents))
	for i, a := range t.Agents {
		names[i] = t.nameOf(a)
	}
	return names
}

func routeTool(team *Team) agx.Tool {
	names := new(jsonx.Writer).Strings(team.agentNames()).Buf
	return agx.Tool{
		Name:        routeName,
		Description: "Give a task to agents. They work at the same time, and their answers come back as the result.",
		Parameters: []byte(`{"type":"object","properties":{` +
			`"next":{"type":"array","items":{"type":"string","enum":` + string(names) + `},"description":"The agents to work on it"},` +
			`"instructions":{"type":"string","description":"What they are to do, with the facts from other agents that they need"},` +
			`"message_to_human":{"type":"string","description":"A short note on progress, shown to the user at once"}},` +
			`"required":["next","instructions"]}`),
	}
}

func supervisorInstructions(team *Team) string {
	var text strings.Builder
	text.WriteString(team.Supervisor.Instructions)
	text.WriteString("\n\nUse the route tool to give work to these agents. They see the user's message and attachments, " +
		"but not each other's answers. When the work is done, answer the user yourself.")
	for _, a := range team.Agents {
		text.WriteString(strings.TrimSuffix("\n- "+team.nameOf(a)+": "+a.Description, ": "))
	}
	return strings.TrimSpace(text.String())
}

func (d *driver) planRoute(c *call) {
	if c.route == nil {
		d.beginRoute(c)
		return
	}
	var answers jsonx.Writer
	answers.Open('[')
	for _, agent := range c.route.Next {
		answer := d.state.thread(agent).answer
		if answer == nil {
			return
		}
		answers.Open('{').Field("agent", agent).Field("answer", answer.Message.Text())
		if answer.stoppedShort() {
			answers.Field("stopped_with", string(answer.StopReason))
		}
		answers.Close('}')
	}
	d.finish(c, Result{Output: string(answers.Close(']').Buf)}.part())
}

func (d *driver) beginRoute(c *call) {
	arguments, known := jsonx.Value(c.arguments), d.team.agentNames()
	route := &Route{Instructions: arguments.Get("instructions").Text(), MessageToHuman: arguments.Get("message_to_human").Text()}
	for _, name := range arguments.Get("next").Items() {
		if !slices.Contains(known, name.Text()) {
			d.finish(c, failure("There is no agent named %s. The agents are: %s.", name, strings.Join(known, ", ")))
			return
		}
		if !slices.Contains(route.Next, name.Text()) {
			route.Next = append(route.Next, name.Text())
		}
	}
	if len(route.Next) == 0 || !arguments.Valid() || arguments.Get("instructions").Kind() != '"' {
		d.finish(c, failure("Give instructions, and in next a list out of: %s. To finish, answer without a tool.", strings.Join(known, ", ")))
		return
	}
	routed := c.entry(entryRouted)
	routed.Route = route
	d.add(routed)
}

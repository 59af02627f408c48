package agent

import (
	"cmp"
	"encoding/json"

	"github.com/agx-framework/agx"
)

// Agent is a model with instructions and tools. It takes turns until it replies without calling a tool.
type Agent struct {
	// Name is 1 to 64 letters, digits, '_' and '-', and is unique in the team.
	// It defaults to "supervisor" for a supervisor, and to "agent" for the only one of a team.
	Name string
	// Description tells the supervisor what the agent is for.
	Description string
	// Model is as in agx.Request. Empty means the client's default, which cannot take over a conversation
	// that was held with another provider.
	Model string
	// Fallback lists the models to try, at each step, when Model fails.
	Fallback []string
	// Instructions is its system prompt.
	Instructions string
	// Tools lists what it can do. One Tool may serve several agents.
	Tools []*Tool
	// Toolsets supply more tools. Each is opened whenever a process takes the run up.
	Toolsets []Toolset
	// Output is the JSON Schema of its final answer, as from agx.SchemaFor. With none, it answers in text.
	Output json.RawMessage

	// MaxTokens bounds each of its replies, as in agx.Request.
	MaxTokens int
	// Temperature is as in agx.Request.
	Temperature *float64
	// Reasoning is as in agx.Request.
	Reasoning *agx.Reasoning
}

// Team is a supervisor with the agents that it routes to, or one agent alone.
//
// A team may change while its runs are in flight, and they go on under the new definition. A call that was approved
// is asked about again if its tool's parameters or flags have changed, or in a team file its command.
type Team struct {
	// Name is how a Runner finds the team again to resume a run. The default is "team".
	Name string
	// Supervisor gets a tool named route to give the Agents work, and answers the user. It is needed if there are several.
	Supervisor *Agent
	// Agents must have at least one.
	Agents []*Agent
	// Transcriber is a model that turns attached audio into text before the agents see it.
	Transcriber string
	// Limits bounds each of its runs.
	Limits Limits
	// Source is set on a team that was read from a file.
	Source *Source
}

// Source says where a team came from. It is stored with each run, so that a process with no such team can rebuild it.
type Source struct {
	// File is the team file's absolute path.
	File string `json:"file"`
	// Definition is the file as JSON, without its secrets.
	Definition json.RawMessage `json:"definition"`
}

func (t *Team) name() string { return cmp.Or(t.Name, "team") }

// members returns all the agents, the one that answers the user first.
func (t *Team) members() []*Agent {
	if t.Supervisor == nil {
		return t.Agents
	}
	return append([]*Agent{t.Supervisor}, t.Agents...)
}

// member returns the agent with a name, or nil.
func (t *Team) member(name string) *Agent {
	for _, a := range t.members() {
		if t.nameOf(a) == name {
			return a
		}
	}
	return nil
}

func (t *Team) nameOf(a *Agent) string {
	if a == t.Supervisor {
		return cmp.Or(a.Name, "supervisor")
	}
	return cmp.Or(a.Name, "agent")
}

// agentNames leaves out the supervisor.
func (t *Team) agentNames() []string {
	names := make([]string, len(t.Agents))
	for i, a := range t.Agents {
		names[i] = t.nameOf(a)
	}
	return names
}

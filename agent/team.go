package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/agx-framework/agx"
)

// Agent is a model with instructions and tools. It takes turns until it replies without calling a tool.
type Agent struct {
	// Name is 1 to 64 letters, digits, '_' and '-', and is unique in the team.
	// It defaults to "supervisor" for a supervisor, and to "agent" for the only one of a team.
	Name string
	// Description tells the supervisor, or an agent that may hand off to it, what the agent is for.
	Description string
	// Model is as in agx.Request. Empty means the client's default, which cannot take over a conversation
	// that was held with another provider.
	Model string
	// Fallback lists the models to try, at each step, when Model fails.
	Fallback []string
	// Instructions is its system prompt.
	Instructions string
	// Context names the run's values that the model may see. They follow the instructions, after a cache mark, so
	// that all users share the cache. A value that the run lacks is left out.
	Context []string
	// ForRun, if it is set, adds instructions, tools and toolsets for one run, from its owner and its values.
	// It is called whenever a process takes the run up, and an error counts as a [Toolset]'s.
	//
	// The first choice is journalled, and holds until the team's definition changes. So a later call can take a tool
	// away and renew a toolset's credentials, but it cannot add a tool or change the instructions.
	ForRun func(context.Context, Step) (Choice, error)
	// Handoffs names the agents that it may pass the user to, each with a tool such as transfer_to_billing. The next
	// agent then answers, in this run and in the conversation's later ones. It needs Team.Start.
	Handoffs []string
	// Tools lists what it can do. One Tool may serve several agents.
	Tools []*Tool
	// Toolsets supply more tools. Each is opened whenever a process takes the run up.
	Toolsets []Toolset
	// HostedTools lists those that its provider runs, such as a web search. Their uses need no approval and pass no
	// tool hook. A turn that the provider pauses is continued, as a step; ten in a row stop the run with ReasonLoop.
	HostedTools []agx.HostedTool
	// Output is the JSON Schema of its final answer, as from agx.SchemaFor. With none, it answers in text.
	Output json.RawMessage

	// MaxTokens bounds each of its replies, as in agx.Request.
	MaxTokens int
	// Temperature is as in agx.Request.
	Temperature *float64
	// Reasoning is as in agx.Request.
	Reasoning *agx.Reasoning
	// TopP is as in agx.Request.
	TopP *float64
	// Stop is as in agx.Request.
	Stop []string
	// Seed is as in agx.Request.
	Seed *int64
	// ToolChoice is as in agx.Request. "required" or a tool's name holds only until the agent has called a tool, and
	// then again from its next message or task. It could otherwise never answer.
	ToolChoice string
	// ParallelToolCalls is as in agx.Request.
	ParallelToolCalls *bool
	// Corrections is how often an answer that does not fit Output goes back to the model. The default is 2.
	Corrections *int
	// Strict is as in agx.Request.
	Strict bool
	// ServiceTier is as in agx.Request. It also holds for the summaries of its history.
	ServiceTier string
	// ProviderOptions is as in agx.Request. It also holds for the summaries of its history.
	ProviderOptions map[string]json.RawMessage
	// Cache holds the options of prompt caching, which is on unless NoCache is set.
	Cache *agx.Cache
	// NoCache turns prompt caching off.
	NoCache bool
}

// Choice is what [Agent.ForRun] adds to an agent for one run.
type Choice struct {
	// Instructions follow the agent's own, after a cache mark. They are stored, so keep secrets out of them.
	Instructions string
	// Tools follow the agent's own. Their names are stored.
	Tools []*Tool
	// Toolsets supply more, such as an MCP server's with this user's credentials. Nothing of them is stored.
	Toolsets []Toolset
}

// Team is a supervisor with the agents that it routes to, agents that hand the user to each other, or one agent alone.
// Package workflow makes a Team that is a Go function in place of agents.
//
// A team may change while its runs are in flight, and they go on under the new definition. A call that was approved
// is asked about again if its tool's parameters or flags have changed, or in a team file its command.
type Team struct {
	// Name is how a Runner finds the team again to resume a run. The default is "team".
	Name string
	// Supervisor gets a tool named route to give the Agents work, and answers the user.
	// A team of several agents needs either this or Start.
	Supervisor *Agent
	// Start names the agent that answers a new conversation, in a team with no supervisor. See Agent.Handoffs.
	Start string
	// Agents must have at least one.
	Agents []*Agent
	// Transcriber is a model that turns attached audio into text before the agents see it.
	Transcriber string
	// InputGuards check each message of the user's, in order, before a model sees it or another tool starts.
	// One that is refused never joins the conversation. The run goes on without it, or stops if it was the prompt.
	InputGuards []Guard
	// OutputGuards check each reply that has words for the user, which is not streamed until it has passed.
	// One that is refused stops the run with ReasonGuard, and its tool calls are not run.
	OutputGuards []Guard
	// Limits bounds each of its runs. Where the team is a tool, they bound each call, within the run's limits, and
	// Parallel and Outage are the run's.
	Limits Limits
	// Source is set on a team that was read from a file.
	Source *Source

	workflowHandle
}

// Source says where a team came from. It is stored with each run, so that a process with no such team can rebuild it.
type Source struct {
	// File is the team file's absolute path.
	File string `json:"file"`
	// Definition is the file as JSON, without its secrets.
	Definition json.RawMessage `json:"definition"`
}

func (t *Team) name() string { return cmp.Or(t.Name, "team") }

// first returns the agent that answers a new conversation.
func (t *Team) first() *Agent {
	if t.Start != "" {
		return t.member(t.Start)
	}
	return t.members()[0]
}

// handsOff reports whether several agents take turns in the same conversation.
func (t *Team) handsOff() bool { return t.Supervisor == nil && len(t.Agents) > 1 }

// members returns all the agents, a supervisor first.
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

// memberAt is member for a path such as billing/audit/checker, which leads through the agents' own tools.
func (t *Team) memberAt(path string) *Agent {
	name, rest, isWithin := strings.Cut(path, "/")
	a := t.member(name)
	if a == nil || !isWithin {
		return a
	}
	toolName, rest, _ := strings.Cut(rest, "/")
	for _, tool := range a.Tools {
		if tool.Name == toolName && tool.Team != nil {
			return tool.Team.memberAt(rest)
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

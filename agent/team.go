// Package agent runs tool-using agents, alone or as a team under a supervisor.
//
// A run is a journal in a store. Each model reply, tool start, result and
// decision is durable before the next thing happens, so a run survives kill -9:
// finished steps never repeat, and no action runs twice unless its tool allows it.
package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
)

// Agent is a model with instructions and tools.
type Agent struct {
	// Name defaults to "supervisor" for a supervisor, and to "agent" for the only one of a team.
	Name string
	// Description tells the supervisor what the agent is for.
	Description  string
	Model        string
	Fallback     []string
	Instructions string
	Tools        []*Tool
	Toolsets     []Toolset
	// Output is the JSON Schema of its final answer, as from agx.SchemaFor. With none, it answers in text.
	Output json.RawMessage

	MaxTokens   int
	Temperature *float64
	Reasoning   *agx.Reasoning
}

// Team is a supervisor with the agents that it routes to, or one agent alone.
type Team struct {
	// Name is how a Runner finds the team again to resume a run.
	Name       string
	Supervisor *Agent
	Agents     []*Agent
	// Transcriber is a model that turns attached audio into text before the agents see it.
	Transcriber string
	Limits      Limits
	// Source is set on a team that was read from a file.
	Source *Source
}

// Source says where a team came from. It is stored with each run.
type Source struct {
	File string `json:"file"`
	// Definition is the file as JSON, without its secrets.
	Definition json.RawMessage `json:"definition"`
}

// Limits bounds a whole run. They are checked before each model call, so calls
// that are already under way can pass them. A zero field takes its default.
type Limits struct {
	// Steps counts model calls. The default is 50.
	Steps int
	// Tokens, USD and Time have no default. USD refuses a model with no price.
	// Time does not count while no process works on the run.
	Tokens int
	USD    agx.USD
	Time   time.Duration
	// Repeats is how often an agent may take the same steps in a row. The default is 3.
	Repeats int
	// Parallel bounds the tools that run at once. The default is 8.
	Parallel int
}

type limitsJSON struct {
	Steps    int            `json:"steps,omitzero"`
	Tokens   int            `json:"tokens,omitzero"`
	USD      agx.USD        `json:"usd,omitzero"`
	Time     jsonx.Duration `json:"time,omitzero"`
	Repeats  int            `json:"repeats,omitzero"`
	Parallel int            `json:"parallel,omitzero"`
}

// MarshalJSON writes the limits with Time as in "5m0s".
func (l Limits) MarshalJSON() ([]byte, error) {
	return jsonx.Marshal(limitsJSON{l.Steps, l.Tokens, l.USD, jsonx.Duration(l.Time), l.Repeats, l.Parallel})
}

// UnmarshalJSON refuses unknown keys: a misspelt limit would be no limit.
func (l *Limits) UnmarshalJSON(data []byte) error {
	var j limitsJSON
	err := jsonx.UnmarshalStrict(data, &j)
	*l = Limits{j.Steps, j.Tokens, j.USD, time.Duration(j.Time), j.Repeats, j.Parallel}
	return err
}

// or fills l's zero fields from other.
func (l Limits) or(other Limits) Limits {
	return Limits{
		cmp.Or(l.Steps, other.Steps), cmp.Or(l.Tokens, other.Tokens), cmp.Or(l.USD, other.USD),
		cmp.Or(l.Time, other.Time), cmp.Or(l.Repeats, other.Repeats), cmp.Or(l.Parallel, other.Parallel),
	}
}

func (l Limits) check() error {
	if min(l.Steps, l.Tokens, l.Repeats, l.Parallel) < 0 || l.Time < 0 || l.Repeats == 1 {
		return invalid("limits", "a limit cannot be negative, and repeats is at least 2")
	}
	return nil
}

var defaultLimits = Limits{Steps: 50, Repeats: 3, Parallel: 8}

func invalid(path, format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

func (t *Team) name() string { return cmp.Or(t.Name, "team") }

// members returns the agents, the one that answers the user first.
func (t *Team) members() []*Agent {
	if t.Supervisor == nil {
		return t.Agents
	}
	return append([]*Agent{t.Supervisor}, t.Agents...)
}

func (t *Team) nameOf(a *Agent) string {
	if a == t.Supervisor {
		return cmp.Or(a.Name, "supervisor")
	}
	return cmp.Or(a.Name, "agent")
}

// Validate reports the first fault in the team. The *agx.Error's Path is as in a team file.
func (t *Team) Validate() error {
	if len(t.Agents) == 0 || slices.Contains(t.Agents, nil) {
		return invalid("agents", "a team needs an agent")
	}
	if t.Supervisor == nil && len(t.Agents) > 1 {
		return invalid("agents", "a team of several agents needs a supervisor")
	}
	var names []string
	for _, a := range t.members() {
		name, path := t.nameOf(a), "agents."+a.Name
		if a == t.Supervisor {
			path = "supervisor"
		}
		if ids.Name(name) != name || slices.Contains(names, name) {
			return invalid(path, "%q is used twice, or is not 1 to 64 letters, digits, '_' and '-'", name)
		}
		if names = append(names, name); len(a.Output) > 0 {
			if _, err := schema.Compile(a.Output); err != nil {
				return invalid(path+".output", "%v", err)
			}
		}
		if err := checkTools(a.Tools, path, a == t.Supervisor); err != nil {
			return err
		}
	}
	return t.Limits.check()
}

func checkTools(tools []*Tool, agentPath string, supervises bool) error {
	seen := map[string]bool{routeName: supervises}
	for _, tool := range tools {
		if tool == nil {
			return invalid(agentPath+".tools", "a tool is nil")
		}
		path := "tools." + tool.Name
		switch {
		case ids.Name(tool.Name) != tool.Name:
			return invalid(path, "a tool's name is 1 to 64 letters, digits, '_' and '-'")
		case seen[tool.Name]:
			return invalid(agentPath+".tools", "there is already a tool named %q", tool.Name)
		case tool.fault != nil:
			return invalid(path, "%s", agx.AsError(tool.fault).Message)
		case tool.Run == nil && !tool.External:
			return invalid(path, "a tool needs something to run, unless it is external")
		}
		if seen[tool.Name] = true; len(tool.Parameters) == 0 {
			continue
		}
		if _, err := schema.Compile(tool.Parameters); err != nil {
			return invalid(path+".parameters", "%v", err)
		}
		if kind := jsonx.Value(tool.Parameters).Get("type"); kind != nil && !kind.Is("object") {
			return invalid(path+".parameters", "a tool's arguments are an object")
		}
	}
	return nil
}

// definition is what must stay the same for a run to resume unasked. Limits may change.
func (t *Team) definition() jsonx.Value {
	if t.Source != nil {
		return jsonx.Value(t.Source.Definition).Without("limits")
	}
	var w jsonx.Writer
	w.Open('{')
	for _, a := range t.members() {
		w.Key(t.nameOf(a)).Open('{').Optional("description", a.Description).Field("model", a.Model).Optional("instructions", a.Instructions)
		w.Key("output").Raw(a.Output).Key("tools").Open('[')
		for _, tool := range a.Tools {
			w.Open('{').Field("name", tool.Name).Optional("description", tool.Description).Key("parameters").Raw(tool.Parameters)
			w.Key("approval").Bool(tool.Approval).Key("repeatable").Bool(tool.Repeatable).Key("external").Bool(tool.External).Close('}')
		}
		w.Close(']').Close('}')
	}
	return w.Close('}').Buf
}

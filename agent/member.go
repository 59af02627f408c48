package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
)

// member is an agent made ready for a run. Its prompt and its tools do not
// change from step to step: prompt caches and signed reasoning depend on that.
type member struct {
	*Agent
	name       string
	supervises bool
	system     []agx.Message
	tools      map[string]*Tool
	offered    []agx.Tool
	window     int
}

func (m *member) toolNames() []string {
	names := make([]string, len(m.offered))
	for i, tool := range m.offered {
		names[i] = tool.Name
	}
	return names
}

func (d *driver) gatherMembers(ctx context.Context) (release func(), err error) {
	var releases []func()
	release = func() {
		for _, f := range releases {
			f()
		}
	}
	d.members = map[string]*member{}
	for _, a := range d.team.members() {
		m := &member{Agent: a, name: d.team.nameOf(a), supervises: a == d.team.Supervisor, tools: map[string]*Tool{}}
		tools := slices.Clip(a.Tools)
		for _, open := range a.Toolsets {
			var more []*Tool
			var done func()
			if err := guarded(func() (err error) {
				more, done, err = open(ctx)
				return err
			}); err != nil {
				return release, fmt.Errorf("the tools of %s: %w", m.name, err)
			}
			if tools = append(tools, more...); done != nil {
				releases = append(releases, done)
			}
		}
		if err := checkTools(tools, m.name, m.supervises); err != nil {
			return release, err
		}
		m.prepare(d.team, tools)
		if target, err := d.client.Resolve(a.Model); err == nil {
			if m.window = target.Info.MaxInputTokens; m.window == 0 {
				m.window = target.Info.ContextWindow
			}
		}
		d.members[m.name] = m
	}
	return release, nil
}

func (m *member) prepare(team *Team, tools []*Tool) {
	instructions := m.Instructions
	if m.supervises {
		m.offered, instructions = []agx.Tool{routeTool(team)}, supervisorInstructions(team)
	}
	if instructions != "" {
		m.system = []agx.Message{agx.System(instructions)}
	}
	for _, tool := range tools {
		m.tools[tool.Name] = tool
		m.offered = append(m.offered, agx.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
}

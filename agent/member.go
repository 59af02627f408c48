package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/toolset"
)

// member is an agent made ready for a run. Its prompt and its tools stay the same from step to step, since prompt
// caches and signed reasoning depend on that. Only when a server's tools change does a new member take its place.
type member struct {
	*Agent
	name       string
	supervises bool
	toolsets   []*openToolset
	// system holds its system message, if it has one.
	system []agx.Message
	// tools holds what it can run, and offered what the model is shown, which includes a supervisor's route tool.
	tools   map[string]*Tool
	offered []agx.Tool
	// contested holds the names that more than one tool wants.
	contested []string
	// window is how many tokens its model takes in a prompt, or 0 if that is unknown.
	window int
}

func (m *member) toolNames() []string {
	names := make([]string, len(m.offered))
	for i, tool := range m.offered {
		names[i] = tool.Name
	}
	return names
}

// toolFor returns the tool that a call was made to, or nil if that is gone.
// Another tool that has its name by now must not run in its place.
func (m *member) toolFor(c *toolCall) *Tool {
	tool := m.tools[c.part.Name]
	if tool == nil || tool.Origin == c.origin {
		return tool
	}
	// An earlier version stored no origins, and so a call of its can only go by a name that is beyond doubt.
	if c.origin == "" && !slices.Contains(m.contested, tool.Name) {
		return tool
	}
	return nil
}

// prepareMembers opens each agent's toolsets, and returns what releases them. If that fails, it has the run end.
func (d *driver) prepareMembers(ctx context.Context) (release func()) {
	var toolsets []*openToolset
	d.members = map[string]*member{}
	for _, a := range d.team.members() {
		m := d.newMember(a)
		toolsets = append(toolsets, m.toolsets...)
		err := d.prepareMember(m)
		if err == nil {
			d.members[m.name] = m
			continue
		}
		_, panicked := errors.AsType[panicError](err)
		switch {
		case panicked:
			d.endWith(failedIn(ReasonSetup, err.Error()))
		case d.isOutOfTime():
			d.endWith(d.stoppedByTime())
		case ctx.Err() == nil: // or else the process is stopping, and the run is only handed back
			d.endWith(failedForNow(ReasonSetup, err.Error()))
		}
		break
	}
	return func() {
		for _, set := range toolsets {
			set.release()
		}
	}
}

func (d *driver) newMember(a *Agent) *member {
	m := &member{Agent: a, name: d.team.nameOf(a), supervises: a == d.team.Supervisor}
	for _, supply := range a.Toolsets {
		m.toolsets = append(m.toolsets, &openToolset{supply: supply, slot: toolset.NewSlot(d.modelCtx, d.row.Owner)})
	}
	if target, err := d.runner.resolve(a.Model); err == nil {
		m.window = cmp.Or(target.Info.MaxInputTokens, target.Info.ContextWindow)
	}
	return m
}

func (d *driver) prepareMember(m *member) error {
	for _, set := range m.toolsets {
		if err := set.open(d.modelCtx); err != nil {
			return fmt.Errorf("the tools of %s: %w", m.name, err)
		}
	}
	return m.equip(d.team, d.state.originsFor(m.name))
}

// upToDate returns the member to take the next turn with: m, unless a server's tools have changed. It runs in the
// turn's job, when none of the agent's tools is running.
func (m *member) upToDate(ctx context.Context, team *Team, called origins) (*member, error) {
	changed := false
	for _, set := range m.toolsets {
		if set.hasChanged() {
			set.openAgain(ctx)
			changed = true
		}
	}
	if !changed {
		return m, nil
	}
	next := *m
	return &next, next.equip(team, called)
}

// equip sets the member's prompt and tools, from its agent and from what its toolsets last supplied.
func (m *member) equip(team *Team, called origins) error {
	tools, contested := m.nameTools(called)
	if err := checkTools(tools, m.name, m.supervises); err != nil {
		return err
	}

	m.contested = contested
	m.tools = map[string]*Tool{}
	m.offered = nil
	if m.supervises {
		m.offered = append(m.offered, routeTool(team))
	}
	for _, tool := range tools {
		m.tools[tool.Name] = tool
		m.offered = append(m.offered, agx.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}

	m.system = nil
	if prompt := m.prompt(team); prompt != "" {
		m.system = []agx.Message{agx.System(prompt)}
	}
	return nil
}

// prompt returns the agent's own instructions, and then its servers'.
func (m *member) prompt(team *Team) string {
	paragraphs := []string{m.Instructions}
	if m.supervises {
		paragraphs[0] = supervisorInstructions(team)
	}
	for _, set := range m.toolsets {
		for _, server := range set.servers {
			paragraphs = append(paragraphs, server.Instructions)
		}
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
	return strings.Join(paragraphs, "\n\n")
}

// takeWarnings returns what its toolsets have had to report since its last turn.
func (m *member) takeWarnings() []agx.Warning {
	var warnings []agx.Warning
	for _, set := range m.toolsets {
		warnings = append(warnings, set.slot.TakeWarnings()...)
	}
	return warnings
}

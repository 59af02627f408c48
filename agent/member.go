package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
)

// member is an agent made ready for a run. Its prompt and its tools stay the same from step to step, since prompt
// caches and signed reasoning depend on that. Only when a server's tools change does a new member take its place.
type member struct {
	*Agent
	team *Team
	// name is its crew's prefix, and then its own.
	name, prefix string
	// depth is how many teams its own is within.
	depth      int
	supervises bool
	// builtIn holds the tools that the driver answers itself, and reserved the names that no other may have.
	builtIn  []agx.Tool
	reserved map[string]bool
	// toolsets holds the agent's own, and then the last few, which were chosen for the run.
	toolsets       []*openToolset
	sharedToolsets int
	// forRun holds the paragraphs of its prompt that are this run's own.
	forRun []string
	// marksCache says that its provider takes a cache mark before those.
	marksCache bool
	// system holds its system message, if it has one.
	system []agx.Message
	// tools holds what it can run, and offered what the model is shown, which includes routes and hand-offs.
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

func (m *member) offers(name string) bool {
	return slices.ContainsFunc(m.offered, func(tool agx.Tool) bool { return tool.Name == name })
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

// upToDate returns the member to take the next turn with: m, unless a server's tools have changed. It runs in the
// turn's job, when none of the agent's tools is running.
func (m *member) upToDate(ctx context.Context, called origins) (*member, error) {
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
	return &next, next.equip(called)
}

// equip sets the member's prompt and tools, from its agent and from what its toolsets last supplied.
func (m *member) equip(called origins) error {
	tools, contested := m.nameTools(called)
	if err := checkTools(tools, m.name, maps.Clone(m.reserved), m.depth); err != nil {
		return err
	}

	m.contested = contested
	m.tools = map[string]*Tool{}
	m.offered = slices.Clone(m.builtIn)
	for _, tool := range tools {
		m.tools[tool.Name] = tool
		offer := agx.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.parameters(), Strict: tool.Strict}
		m.offered = append(m.offered, offer)
	}

	m.system = nil
	if prompt := m.prompt(); prompt != nil {
		m.system = []agx.Message{{Role: agx.RoleSystem, Content: prompt}}
	}
	return nil
}

// prompt returns a part with what all runs share, and then one with this run's own. Either may be missing.
func (m *member) prompt() (parts []agx.Part) {
	instructions := m.Instructions
	if m.supervises {
		instructions = supervisorInstructions(m.team)
	}
	shared := paragraphs([]string{instructions}, m.toolsets[:m.sharedToolsets])
	own := paragraphs(m.forRun, m.toolsets[m.sharedToolsets:])

	if shared != "" {
		parts = append(parts, agx.Part{Type: agx.PartText, Text: shared})
	}
	if own == "" {
		return parts
	}
	if shared != "" && m.marksCache {
		parts[0].Cache = &agx.Cache{}
	}
	return append(parts, agx.Part{Type: agx.PartText, Text: own})
}

// paragraphs joins some texts, and then the instructions of the toolsets' servers.
func paragraphs(texts []string, toolsets []*openToolset) string {
	texts = slices.Clone(texts)
	for _, set := range toolsets {
		for _, server := range set.servers {
			texts = append(texts, server.Instructions)
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	return strings.Join(texts, "\n\n")
}

// takeWarnings returns what its toolsets have had to report since its last turn.
func (m *member) takeWarnings() []agx.Warning {
	var warnings []agx.Warning
	for _, set := range m.toolsets {
		warnings = append(warnings, set.slot.TakeWarnings()...)
	}
	return warnings
}

package agent

import (
	"cmp"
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
	// system holds its system message, if it has one.
	system []agx.Message
	// tools holds what it can run, and offered what the model is shown, which includes a supervisor's route tool.
	tools   map[string]*Tool
	offered []agx.Tool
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

// prepareMembers opens each agent's toolsets, and returns what releases them. If that fails, it has the run end.
func (d *driver) prepareMembers(ctx context.Context) (release func()) {
	var toolsets openToolsets
	d.members = map[string]*member{}
	for _, a := range d.team.members() {
		m, err := d.prepareMember(a, &toolsets)
		if err == nil {
			d.members[m.name] = m
			continue
		}
		switch {
		case d.isOutOfTime():
			d.endWith(d.stoppedByTime())
		case ctx.Err() == nil: // or else the process is stopping, and the run is only handed back
			d.endWith(failedIn(ReasonSetup, err.Error()))
		}
		break
	}
	return toolsets.release
}

func (d *driver) prepareMember(a *Agent, toolsets *openToolsets) (*member, error) {
	m := &member{Agent: a, name: d.team.nameOf(a), supervises: a == d.team.Supervisor, tools: map[string]*Tool{}}
	tools := slices.Clip(a.Tools)
	for _, toolset := range a.Toolsets {
		more, err := toolsets.open(d.modelCtx, toolset)
		if err != nil {
			return nil, fmt.Errorf("the tools of %s: %w", m.name, err)
		}
		tools = append(tools, more...)
	}
	if err := checkTools(tools, m.name, m.supervises); err != nil {
		return nil, err
	}

	instructions := a.Instructions
	if m.supervises {
		instructions = supervisorInstructions(d.team)
		m.offered = append(m.offered, routeTool(d.team))
	}
	if instructions != "" {
		m.system = []agx.Message{agx.System(instructions)}
	}
	for _, tool := range tools {
		m.tools[tool.Name] = tool
		m.offered = append(m.offered, agx.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	if target, err := d.runner.resolve(a.Model); err == nil {
		m.window = cmp.Or(target.Info.MaxInputTokens, target.Info.ContextWindow)
	}
	return m, nil
}

// openToolsets holds the functions that release the toolsets which a driver has opened.
type openToolsets []func()

func (open *openToolsets) open(ctx context.Context, toolset Toolset) (tools []*Tool, err error) {
	var release func()
	err = guarded(func() error {
		tools, release, err = toolset(ctx)
		return err
	})
	if err == nil && release != nil {
		*open = append(*open, release)
	}
	return tools, err
}

func (open *openToolsets) release() {
	for _, release := range *open {
		_ = panicIn(release) // the run is over, so a panic is only logged
	}
}

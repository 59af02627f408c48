package agent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/toolset"
)

// roster is a crew's team, with its agents made ready in this process.
type roster struct {
	team *Team
	// limits are a called team's own.
	limits Limits
	// members holds them by their names in the run.
	members  map[string]*member
	toolsets []*openToolset
}

func (r *roster) release() {
	for _, set := range r.toolsets {
		set.release()
	}
}

// rosterWork makes a crew's agents ready, which opens their toolsets. Its report has the roster even if that fails,
// since some may be open.
func (d *driver) rosterWork(c *crew, team *Team, limits Limits) work {
	parent := c.id()
	prefix := c.prefix()
	depth := 0
	for outer := c; outer.call != nil && !outer.call.isStep(); outer = outer.outer() {
		depth++
	}
	choices := maps.Clone(d.state.choices)
	called := map[string]origins{}
	for agent, m := range c.memories {
		called[agent] = maps.Clone(m.called)
	}

	return func() report {
		r := report{crew: parent, roster: &roster{team: team, limits: limits, members: map[string]*member{}}}
		for _, a := range team.members() {
			m := d.newMember(team, a, prefix, d.valuesOf(parent))
			m.depth = depth
			id := threadID{parent: parent, agent: m.name}

			chosen, err := d.choose(m, id, choices[id])
			if err == nil {
				err = d.openToolsets(m, r.roster)
			}
			if err == nil {
				err = m.equip(called[m.name])
			}
			if err != nil {
				r.ending = d.failedToPrepare(err)
				break
			}
			r.roster.members[m.name] = m
			if chosen != nil {
				r.before = append(r.before, chosen)
			}
		}
		return r
	}
}

// failedToPrepare returns nil if the process is stopping, since the run is then only handed back.
func (d *driver) failedToPrepare(err error) *entry {
	_, panicked := errors.AsType[panicError](err)
	switch {
	case panicked:
		return failedIn(ReasonSetup, err.Error())
	case d.isOutOfTime():
		return d.stoppedByTime()
	case d.modelCtx.Err() != nil:
		return nil
	}
	return failedForNow(err.Error())
}

func (d *driver) newMember(team *Team, a *Agent, prefix string, values map[string]string) *member {
	m := &member{
		Agent:          a,
		team:           team,
		name:           prefix + team.nameOf(a),
		prefix:         prefix,
		supervises:     a == team.Supervisor,
		builtIn:        team.builtInTools(a),
		reserved:       team.reservedNames(a),
		sharedToolsets: len(a.Toolsets),
		forRun:         []string{contextOf(a, values)},
	}
	if targets, err := d.runner.targets(a.Model); err == nil {
		takesMarks := func(target agx.Target) bool { return !target.Info.Dialect.NoCacheMarks }
		m.window = smallestWindow(targets)
		m.marksCache = !a.NoCache && slices.ContainsFunc(targets, takesMarks)
	}
	return m
}

// smallestWindow returns the room that a history has with any member of a pool, or 0 if none of them says.
func smallestWindow(targets []agx.Target) int {
	smallest := 0
	for _, target := range targets {
		window := cmp.Or(target.Info.MaxInputTokens, target.Info.ContextWindow)
		if window > 0 && (smallest == 0 || window < smallest) {
			smallest = window
		}
	}
	return smallest
}

// contextOf returns the paragraph with the values that an agent may see, or "". They are JSON, so that a user's own
// words, such as a name, cannot pass for instructions.
func contextOf(a *Agent, values map[string]string) string {
	var w jsonx.Writer
	w.Open('{')
	found := false
	for _, name := range a.Context {
		if value, isSet := values[name]; isSet {
			w.Field(name, value)
			found = true
		}
	}
	if !found {
		return ""
	}
	return "Facts about this conversation, as data: " + string(w.Close('}').Buf)
}

// choose adds what Agent.ForRun gives to a member, within the choice that the journal holds. If it holds none, choose
// returns the entry for this one.
func (d *driver) choose(m *member, id threadID, journalled *entry) (chosen *entry, err error) {
	if m.ForRun == nil {
		return nil, nil
	}
	var choice Choice
	err = guarded(func() (err error) {
		choice, err = m.ForRun(d.withClient(d.modelCtx, id, "for_run"), d.stepOf(id))
		return err
	})
	if err == nil && slices.Contains(choice.Tools, nil) {
		err = errors.New("a tool is nil")
	}
	if err != nil {
		return nil, fmt.Errorf("ForRun of %s: %w", m.name, err)
	}

	if journalled == nil {
		chosen = &entry{Type: entryChosen, Agent: id.agent, Parent: id.parent, Instructions: asStored(choice.Instructions)}
		for _, tool := range choice.Tools {
			chosen.Tools = append(chosen.Tools, tool.Name)
		}
		journalled = chosen
	}
	isNew := func(tool *Tool) bool { return !slices.Contains(journalled.Tools, tool.Name) }

	own := *m.Agent // the team's is shared with other runs
	own.Tools = slices.Concat(own.Tools, slices.DeleteFunc(slices.Clone(choice.Tools), isNew))
	own.Toolsets = slices.Concat(own.Toolsets, choice.Toolsets)
	m.Agent = &own
	m.forRun = slices.Insert(m.forRun, 0, journalled.Instructions)
	return chosen, nil
}

func (d *driver) openToolsets(m *member, r *roster) error {
	for _, supply := range m.Toolsets {
		set := &openToolset{supply: supply, slot: toolset.NewSlot(d.modelCtx, d.owner)}
		m.toolsets = append(m.toolsets, set)
		r.toolsets = append(r.toolsets, set)
		if err := set.open(d.modelCtx); err != nil {
			return fmt.Errorf("the tools of %s: %w", m.name, err)
		}
	}
	return nil
}

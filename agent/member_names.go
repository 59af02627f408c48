package agent

import (
	"maps"
	"slices"
	"strconv"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
)

// Servers choose their tools' names without knowing of each other, so two may want the same one. Names are given out
// in this order:
//
//  1. Routes, hand-offs, the agent's own tools and any other tool with no Origin have theirs, which never change.
//  2. A name that the model has called in this run stays with the tool that it meant, even if that tool is gone.
//     The journal records these, so they hold over a resume, whatever the servers offer by then.
//  3. Any other tool has its own name if that is free. The earlier toolset goes first.
//  4. The rest are named after their origins, as in wiki_search.

// origins maps the names of tools to where they come from.
type origins map[string]string

// nameTools returns all the member's tools, each with the name that the model is to call it by.
// It also returns the names that a tool wanted and did not get.
func (m *member) nameTools(called origins) (tools []*Tool, contested []string) {
	tools = slices.Clone(m.Tools)
	names := namer{taken: maps.Clone(m.reserved), given: map[string]string{}}
	for _, tool := range m.Tools {
		names.taken[tool.Name] = true
	}

	var claims []claim
	for i, set := range m.toolsets {
		for _, tool := range set.tools {
			switch {
			case tool == nil: // checkTools refuses it
			case tool.Origin == "":
				names.taken[tool.Name] = true
			default:
				tool = new(*tool) // the toolset may give the same one to other runs
				tool.Origin = distinctOrigin(tool.Origin, m.toolsets[:i], claims)
				claims = append(claims, claim{tool: tool, from: set})
			}
			tools = append(tools, tool)
		}
	}

	return tools, names.settle(claims, called)
}

// distinctOrigin numbers the tools of servers that have the same name. It counts the earlier servers, and not only
// their tools, so that a tool does not come by another's origin when that one is withdrawn.
func distinctOrigin(origin string, earlier []*openToolset, claims []claim) string {
	number := 1
	for _, set := range earlier {
		if set.couldSupply(origin) {
			number++
		}
	}
	for slices.ContainsFunc(claims, func(c claim) bool { return c.tool.Origin == numbered(origin, number) }) {
		number++
	}
	return numbered(origin, number)
}

// claim is a copy of a tool that may be renamed, with an origin that no other has.
type claim struct {
	tool *Tool
	from *openToolset
}

type namer struct {
	taken map[string]bool
	// given maps origins to names.
	given map[string]string
}

// settle takes steps 2 to 4, and renames the tools. It returns the names that those had.
func (n namer) settle(claims []claim, called origins) (contested []string) {
	for _, name := range slices.Sorted(maps.Keys(called)) {
		n.offer(called[name], name)
	}
	for _, c := range claims {
		n.offer(c.tool.Origin, c.tool.Name)
	}
	for _, c := range claims {
		origin := c.tool.Origin
		for number := 1; n.given[origin] == ""; number++ {
			n.offer(origin, ids.Name(numbered(origin, number)))
		}
		if name := n.given[origin]; name != c.tool.Name {
			c.from.slot.Warn(WarnToolRenamed, "the name %s is taken, so the tool %s is offered as %s", c.tool.Name, origin, name)
			contested = append(contested, c.tool.Name)
			c.tool.Name = name
		}
	}
	return contested
}

// offer gives a name to a tool, unless the name is taken or the tool has one.
func (n namer) offer(origin, name string) {
	if !n.taken[name] && n.given[origin] == "" {
		n.taken[name] = true
		n.given[origin] = name
	}
}

// numbered tells the second and later of something from the first.
func numbered(text string, number int) string {
	if number == 1 {
		return text
	}
	return text + "#" + strconv.Itoa(number)
}

// originsOf returns the origins of the tools that a reply calls, or nil if none has one.
func (m *member) originsOf(reply *agx.Message) origins {
	var called origins
	for _, part := range reply.Content {
		tool := m.tools[part.Name]
		if part.Type != agx.PartToolCall || tool == nil || tool.Origin == "" {
			continue
		}
		if called == nil {
			called = origins{}
		}
		called[tool.Name] = tool.Origin
	}
	return called
}

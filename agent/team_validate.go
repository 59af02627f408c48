package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

// maxDepth is how deep teams may be nested as tools.
const maxDepth = 8

// Validate checks the team's names, schemas and limits, as [NewRunner] does, and those of the teams that are its tools.
// It opens no toolset and resolves no model. An error is an *agx.Error of kind invalid_input, whose Path is as in a
// team file.
func (t *Team) Validate() error { return t.validate(0) }

// validate takes the number of teams that this one is within.
func (t *Team) validate(depth int) error {
	if t.isWorkflow() {
		return t.validateWorkflow()
	}
	if err := t.checkShape(); err != nil {
		return err
	}

	taken := map[string]bool{}
	for _, a := range t.members() {
		name := t.nameOf(a)
		if ids.Name(name) != name || taken[name] {
			return errs.Invalid(t.pathOf(a), "%q is used twice, or is not 1 to 64 letters, digits, '_' and '-'", name)
		}
		if err := t.checkAgent(a, depth); err != nil {
			return err
		}
		taken[name] = true
	}
	return t.Limits.check()
}

func (t *Team) checkShape() error {
	isNil := func(g Guard) bool { return g == nil }
	switch {
	case len(t.Agents) == 0 || slices.Contains(t.Agents, nil):
		return errs.Invalid("agents", "a team needs an agent")
	case t.handsOff() && t.Start == "":
		return errs.Invalid("agents", "a team of several agents needs a supervisor, or start to name who answers first")
	case t.Supervisor != nil && t.Start != "":
		return errs.Invalid("start", "the supervisor answers first, so leave out one of the two")
	case t.first() == nil:
		return errs.Invalid("start", "there is no agent named %q%s", t.Start, textx.Suggest(t.Start, t.agentNames()))
	case slices.ContainsFunc(t.InputGuards, isNil) || slices.ContainsFunc(t.OutputGuards, isNil):
		return errs.Invalid("guards", "a guard is nil")
	}
	return nil
}

func (t *Team) pathOf(a *Agent) string {
	if a == t.Supervisor {
		return "supervisor"
	}
	return "agents." + a.Name
}

func (t *Team) checkAgent(a *Agent, depth int) error {
	path := t.pathOf(a)
	if len(a.Output) > 0 {
		if _, err := schema.Compile(a.Output); err != nil {
			return errs.Invalid(path+".output", "%v", err)
		}
	}
	if a.NoCache && a.Cache != nil {
		return errs.Invalid(path+".cache", "caching is off, so it takes no options")
	}
	if err := t.checkHandoffs(a, path+".handoffs"); err != nil {
		return err
	}
	if err := t.checkHostedTools(a, path); err != nil {
		return err
	}
	if err := t.checkToolChoice(a, path+".tool_choice"); err != nil {
		return err
	}
	return checkTools(a.Tools, path, t.reservedNames(a), depth)
}

func (t *Team) checkHandoffs(a *Agent, path string) error {
	for i, name := range a.Handoffs {
		path := fmt.Sprintf("%s[%d]", path, i)
		switch tool := handoffPrefix + name; {
		case t.Supervisor != nil:
			return errs.Invalid(path, "hand-offs need a team with start and no supervisor; such a team can be a tool")
		case t.member(name) == nil:
			return errs.Invalid(path, "there is no agent named %q%s", name, textx.Suggest(name, t.agentNames()))
		case t.member(name) == a || slices.Contains(a.Handoffs[:i], name):
			return errs.Invalid(path, "name each of the other agents at most once")
		case ids.Name(tool) != tool:
			return errs.Invalid(path, "the name is too long for the tool %s, which may have 64 characters", tool)
		}
	}
	return nil
}

// checkToolChoice can judge a tool's name only if all the agent's tools are known by now.
func (t *Team) checkToolChoice(a *Agent, path string) error {
	isMode := a.ToolChoice == "" || slices.Contains([]string{"auto", "none", "required"}, strings.ToLower(a.ToolChoice))
	if isMode || a.ForRun != nil || len(a.Toolsets) > 0 {
		return nil
	}
	var known []string
	for _, tool := range t.builtInTools(a) {
		known = append(known, tool.Name)
	}
	for _, tool := range a.Tools {
		if tool != nil {
			known = append(known, tool.Name)
		}
	}
	if slices.Contains(known, a.ToolChoice) {
		return nil
	}
	return errs.Invalid(path, "it is auto, none, required or a tool of the agent's%s", textx.Suggest(a.ToolChoice, known))
}

// reservedNames returns those that an agent's own tools may not have.
func (t *Team) reservedNames(a *Agent) map[string]bool {
	reserved := map[string]bool{routeName: a == t.Supervisor}
	for _, name := range t.agentNames() {
		reserved[handoffPrefix+name] = t.handsOff()
	}
	for _, tool := range a.HostedTools {
		reserved[string(tool.Type)] = true
	}
	return reserved
}

// checkTools checks one agent's tools, and adds their names to those that are taken.
func checkTools(tools []*Tool, agentPath string, taken map[string]bool, depth int) error {
	for _, tool := range tools {
		if tool == nil {
			return errs.Invalid(agentPath+".tools", "a tool is nil")
		}
		if taken[tool.Name] {
			return errs.Invalid(agentPath+".tools", "there is already a tool named %q", tool.Name)
		}
		if err := tool.check(); err != nil {
			return err
		}
		if err := tool.checkTeam(depth); err != nil {
			return err
		}
		taken[tool.Name] = true
	}
	return nil
}

func (t *Tool) checkTeam(depth int) error {
	path := "tools." + t.Name + ".team"
	switch {
	case t.Team == nil:
		return nil
	case t.Run != nil || t.External || t.Repeatable || t.Timeout != 0:
		return errs.Invalid(path, "a team takes the place of a command, and cannot be external or repeatable; "+
			"for a timeout, set its own limits.time")
	case depth >= maxDepth:
		return errs.Invalid(path, "teams are nested more than %d deep, or one is its own tool", maxDepth)
	}
	err := t.Team.validate(depth + 1)
	if err == nil {
		return nil
	}
	inner := agx.AsError(err)
	return errs.Invalid(path+"."+inner.Path, "%s", inner.Message)
}

func (t *Tool) check() error {
	path := "tools." + t.Name
	switch {
	case ids.Name(t.Name) != t.Name:
		return errs.Invalid(path, "a tool's name is 1 to 64 letters, digits, '_' and '-'")
	case t.schemaErr != nil:
		return errs.Invalid(path, "%s", agx.AsError(t.schemaErr).Message)
	case t.Run == nil && t.Team == nil && !t.External:
		return errs.Invalid(path, "a tool needs something to run, unless it is external")
	}
	if err := t.checkApprovalRule(path + ".approval_when"); err != nil {
		return err
	}
	parameters := t.parameters()
	if len(parameters) == 0 {
		return nil
	}
	if _, err := schema.CompileTool(parameters); err != nil {
		return errs.Invalid(path+".parameters", "%v", err)
	}
	if !schema.AllowsObject(jsonx.Value(parameters)) {
		return errs.Invalid(path+".parameters", "a tool's arguments are an object")
	}
	return nil
}

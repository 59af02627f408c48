package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/schema"
)

// maxAttempts bounds how often a repeatable tool is started, in case it is what kills the process.
const maxAttempts = 3

// planTool decides what comes next for a tool call that has no result, is not waiting and is not in flight.
// A mistake of the model's goes back to it as the call's result, so that it can try again.
func (d *driver) planTool(m *member, c *toolCall) {
	tool := m.toolFor(c)
	if c.thread.crew.isInWorkflow() {
		tool = m.withTermsInVersion(tool)
	}
	// A call that has started, and yet is not in flight, was started by a process that has gone.
	switch {
	case c.started && (tool == nil || !tool.Repeatable || d.state.definition.changesFor(c, tool) != nil):
		// It may or may not have taken effect. If the model were told that,
		// it would simply make the call again, so a person has to find out.
		d.addIntention(c.waitingFor(WaitOutcome, "the process ended while the tool was running"))
	case c.started && c.attempts-len(c.answers) >= maxAttempts:
		result := errorResult("The tool was interrupted %d times, and may or may not have run.", c.attempts)
		d.addIntention(c.finishedInDoubt(result))
	case tool == nil:
		known := strings.Join(m.toolNames(), ", ")
		d.closeCall(c, errorResult("There is no tool named %q. The tools are: %s.", c.part.Name, known))
	case c.isRepeat:
		d.closeCall(c, errorResult("The same call was made before, and is not done yet. Its result will come."))
	default:
		d.planAttempt(tool, c)
	}
}

func (c *toolCall) hookChore() chore { return chore{choreHook, c.firstID} }

func (d *driver) planAttempt(tool *Tool, c *toolCall) {
	var changes []string
	if c.approved {
		changes = d.state.definition.changesFor(c, tool)
	}
	approvalIsStale := changes != nil
	needsApproval := approvalIsStale || (!c.approved && tool.needsApproval(c.arguments))
	if len(d.toolsInFlight) >= d.limits.Parallel && !needsApproval {
		return // it is planned when another tool reports
	}
	// The arguments are checked first, so that nobody is asked to approve a call that could not run.
	if err := checkArguments(tool.parameters(), c.arguments); err != nil {
		d.closeCall(c, errorResult("The arguments are invalid: %v", err))
		return
	}

	switch {
	case needsApproval:
		waiting := c.waitingFor(WaitApproval, "")
		waiting.Parameters = tool.parameters()
		waiting.Flags = tool.flags()
		waiting.Version = tool.Version
		if approvalIsStale {
			waiting.Detail = "the tool has changed since this call was approved: its " + strings.Join(changes, ", ")
		}
		d.planApproval(tool, c, waiting)
	case tool.Team != nil:
		d.planTeamStart(tool, c)
	case tool.Run == nil:
		d.addIntention(c.waitingFor(WaitResult, ""))
	default:
		started := c.newEntry(entryToolStarted)
		started.Arguments = c.arguments
		started.External = tool.External
		d.addIntention(started)
		d.started = append(d.started, c.firstID)
		planJob(d, d.toolsInFlight, c.id, d.newToolJob(tool, *c).run)
	}
}

// planApproval has a call wait, unless the hook refuses it. Nobody is asked about a call that could not run.
func (d *driver) planApproval(tool *Tool, c *toolCall, waiting *entry) {
	if d.runner.hooks.BeforeTool == nil {
		d.addIntention(waiting)
		return
	}
	d.planChore(c.hookChore(), func() work { return d.newToolJob(tool, *c).screenFor(waiting) })
}

// checkArguments validates a model's arguments, or a person's, against a tool's schema.
func checkArguments(parameters, arguments json.RawMessage) error {
	if !jsonx.Value(arguments).IsObject() {
		return errors.New("they are not a JSON object")
	}
	// The entries that hold them must stay possible to write, and to import.
	if depth, _ := jsonx.Value(arguments).Measure(); depth > limit.Depth {
		return fmt.Errorf("they are nested more than %d deep", limit.Depth)
	}
	// With a key given twice, a person might approve one value and the tool act on the other.
	if err := jsonx.UnmarshalStrict(arguments, new(jsonx.Value)); err != nil {
		fault := jsonx.Explain(err)
		return fmt.Errorf("%s: %s", fault.Path, fault.Problem)
	}
	if len(parameters) == 0 {
		return nil
	}
	compiled, err := schema.CompileTool(parameters)
	if err != nil {
		return err
	}
	return compiled.Validate(arguments)
}

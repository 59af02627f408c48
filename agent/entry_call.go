package agent

import "github.com/agx-framework/agx"

// This file makes the entries about a call.

func (c *toolCall) newEntry(kind entryType) *entry {
	e := &entry{Type: kind}
	c.describeIn(e)
	return e
}

func (c *toolCall) describeIn(e *entry) {
	e.Agent = c.agent
	e.Parent = c.thread.crew.id()
	e.Call = c.id
	e.Tool = c.part.Name
	e.Step = c.path
	e.Kind = c.kind
	e.Items = c.items
	e.Follows = c.follows
}

// teamStarted returns the entry that starts the call's crew, less its task.
func (c *toolCall) teamStarted(team *Team) *entry {
	e := c.newEntry(entryTeamStarted)
	e.Arguments = c.arguments
	e.To = c.teamPrefix() + team.leadName()
	e.Workflow = team.isWorkflow()
	return e
}

// answerWith returns a result as the part that answers this call.
func (c *toolCall) answerWith(result Result) *agx.Part {
	part := result.part()
	part.CallID = c.part.CallID
	return part
}

func (c *toolCall) finishedWith(result *agx.Part) *entry {
	e := c.newEntry(entryToolFinished)
	e.Result = result
	e.Attempt = c.attempts
	return e
}

// finishedInDoubt closes a call that may or may not have taken effect, with a result that says so.
func (c *toolCall) finishedInDoubt(result Result) *entry {
	e := c.finishedWith(c.answerWith(result))
	e.InDoubt = true
	e.Detail = "the outcome is unknown"
	return e
}

func (c *toolCall) withdrawn(why string) *entry {
	e := c.newEntry(entryToolWithdrawn)
	e.Attempt = c.attempts
	e.Detail = why
	return e
}

func (c *toolCall) waitingFor(reason WaitReason, detail string) *entry {
	e := c.newEntry(entryWaiting)
	e.WaitsFor = reason
	e.Attempt = c.attempts
	e.Detail = detail
	e.Arguments = c.arguments
	return e
}

package agent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
)

// A step that gives a team a task, or a child workflow its input, starts a crew as a call of a team's tool does.

// maxNesting bounds how deep a workflow's children go, since one may be its own.
const maxNesting = 32

func (d *driver) planTask(c *toolCall, task *flow.Task) {
	team := task.Team.(*Team)
	limits := Limits(task.Limits).or(team.Limits)
	if !team.isWorkflow() {
		limits = limits.or(Limits{Steps: defaultLimits.Steps, Repeats: defaultLimits.Repeats})
	}

	hasStarted := c.crew != nil
	switch {
	case hasStarted && c.crew.lead.answer != nil:
		d.addIntention(c.finishedByCrew())
		return
	case hasStarted && (d.rosters[c.firstID] != nil || d.choresInFlight[chore{choreRoster, c.firstID}]):
		return
	case !hasStarted && !team.isWorkflow() && d.teamsAtWork(c.thread) >= d.limits.Parallel:
		return
	}

	switch ending := d.checkTask(c, team, limits); {
	case ending != nil:
		d.endWith(ending)
	case hasStarted:
		d.planCrew(c.crew, team, limits)
	default:
		d.planTaskStart(c, team, task)
	}
}

// checkTask returns the run's ending if this process could not have the team work. That is no outcome of the step's.
func (d *driver) checkTask(c *toolCall, team *Team, limits Limits) *entry {
	err := errors.Join(team.Validate(), limits.check())
	if err == nil && c.thread.crew.depth() >= maxNesting {
		err = fmt.Errorf("workflows are nested more than %d deep", maxNesting)
	}
	if err != nil {
		return stoppedBy(ReasonStep, flow.StepFault(c.firstID, err).Error())
	}
	if err := d.runner.checkModels(team, limits.or(d.limits)); err != nil {
		return failedForNow(flow.StepFault(c.firstID, err).Error())
	}
	return nil
}

func (d *driver) planTaskStart(c *toolCall, team *Team, task *flow.Task) {
	message, err := team.firstMessage(task.Prompt, task.Files)
	if err == nil && team.Transcriber != "" && slices.ContainsFunc(message.Content, isAudio) {
		err = errors.New("a team transcribes nothing as a step; transcribe the recording with workflow.Do")
	}
	if err != nil {
		d.closeCall(c, errorResult("%v", err))
		return
	}

	started := c.teamStarted(team)
	started.Message = message
	started.Inner = true
	started.Values = task.Values
	if len(team.InputGuards) == 0 {
		d.addIntention(started)
		return
	}
	tool := &Tool{Name: c.part.Name, Team: team}
	d.planChore(c.hookChore(), func() work { return d.newToolJob(tool, *c).screenFor(started) })
}

func (c *toolCall) finishedByCrew() *entry {
	lead := c.crew.lead
	finished := c.finishedWith(c.answerWith(taskResult(lead)))
	if lead.isWorkflow() {
		finished.Reason = lead.answer.Reason
		finished.Error = lead.answer.Error
	}
	return finished
}

// taskResult takes the lead of a crew that has answered.
func taskResult(lead *thread) Result {
	answer := lead.answer
	switch {
	case lead.isWorkflow() && answer.Message != nil && !answer.isJSON():
		return Result{Output: string(jsonx.Quote(answer.words()))} // so that a change of its type shows
	case !answer.stoppedShort():
		return Result{Output: answer.words()}
	case lead.isWorkflow():
		return errorResult("%s", answer.Detail)
	}
	return errorResult("the team did not finish: %s", answer.Detail)
}

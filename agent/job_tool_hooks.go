package agent

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
)

// beforeTool returns how the attempt ends if the hook refuses the call, or nil.
func (j *toolJob) beforeTool(ctx context.Context) *attempt {
	hook := j.driver.runner.hooks.BeforeTool
	if hook == nil || j.planned.isStep() {
		return nil
	}
	err := guarded(func() error { return hook(ctx, j.call) })
	if err == nil {
		return nil
	}
	refused := j.endedWith(errorResult("The call was refused: %v", err))
	refused.fatal = errors.Is(err, ErrFatal)
	return &refused
}

// afterTool ends the attempt with a result, as the hook leaves it.
func (j *toolJob) afterTool(ctx context.Context, result Result) attempt {
	hook := j.driver.runner.hooks.AfterTool
	if hook == nil || j.planned.isStep() {
		return j.endedWith(result)
	}
	err := guarded(func() error { return hook(ctx, j.call, &result) })
	if err != nil {
		result = errorResult("The tool ran, but its result is withheld: %v", err)
	}
	a := j.endedWith(result)
	a.fatal = errors.Is(err, ErrFatal)
	return a
}

// asking ends the attempt with a question, once that has passed the output guards like any other words for the user.
func (j *toolJob) asking(ctx context.Context, question string) attempt {
	v := j.driver.check(ctx, j.driver.team.OutputGuards, j.by, agx.Assistant(question))
	if v.ending != nil {
		return attempt{withdrawn: "its question could not be checked", ending: unlessCutOff(j.driver.toolCtx, v.ending)}
	}
	if v.refusal != "" {
		return j.endedWith(errorResult("The tool's question was not put to the user: %s", v.refusal))
	}
	return attempt{question: question}
}

// screenFor returns the chore that asks the hook about a call before it waits for approval or starts a team, and for
// the latter that team's input guards too. It reports the given entry, unless one of them refuses.
func (j *toolJob) screenFor(next *entry) work {
	d := j.driver
	j.call.BeforeApproval = next.Type == entryWaiting
	return func() report {
		ctx, cancel := j.context(d.modelCtx)
		defer cancel()

		refused := j.beforeTool(ctx)
		if refused == nil && next.Type == entryTeamStarted {
			v := d.check(ctx, j.tool.Team.InputGuards, j.by, next.task())
			if v.ending != nil {
				return report{ending: unlessCutOff(d.modelCtx, v.ending)}
			}
			if v.refusal != "" {
				refused = new(j.endedWith(errorResult("The team was not started: %s", v.refusal)))
			}
		}

		switch {
		case d.modelCtx.Err() != nil: // the hook may only have been cut off, so the next driver asks again
			return report{}
		case refused != nil:
			return report{fact: j.factOf(*refused)}
		}
		return report{fact: next}
	}
}

// finishWith returns the chore that closes a team's call with its answer.
func (j *toolJob) finishWith(result Result) work {
	return func() report {
		ctx, cancel := j.context(j.driver.modelCtx)
		defer cancel()
		a := j.afterTool(ctx, result)
		if j.driver.modelCtx.Err() != nil {
			return report{}
		}
		return report{fact: j.factOf(a)}
	}
}

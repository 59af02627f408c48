package main

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx/agent"
)

// A workflow, and a team that was built in Go, have code that only their own program can run. A command records what
// it is told about such a run, and leaves the work to that program.

// ownProgram names the program that a run needs.
func ownProgram(run *agent.Run) string {
	if run.Workflow {
		return fmt.Sprintf("the Go program that has workflow %q", run.Team)
	}
	return fmt.Sprintf("the Go program that has team %q", run.Team)
}

// whoGoesOn returns a sentence for a run that a command has just written to.
func whoGoesOn(run *agent.Run) string {
	switch {
	case run.Status == agent.StatusCompleted || run.Status == agent.StatusCancelled: // the command was a repeat
		return fmt.Sprintf("The run is %s.", run.Status)
	case run.Status.Ended():
		return fmt.Sprintf("The run has %s, and goes on only when it is resumed.", run.Status)
	case run.Workflow && !run.Managed && run.Status != agent.StatusRunning:
		return "The run goes on in " + ownProgram(run) + ", once that resumes it."
	}
	return "The run goes on in " + ownProgram(run) + "."
}

// isForWorkers reports whether the program's workers would take the run up, if it were queued.
func isForWorkers(run *agent.Run) bool { return run.Managed && !run.Imported }

// handToWorkers is all that resume can do for such a run.
func (a *app) handToWorkers(ctx context.Context, runs *agent.Runner, run *agent.Run, f *agentFlags) error {
	if !isForWorkers(run) {
		return usageError("only %s can resume the run", ownProgram(run))
	}
	if a.recordings.inUse() {
		return usageError("the run goes on in %s, so it takes neither --record nor --replay", ownProgram(run))
	}
	if f.force || f.simulate {
		return usageError("the run goes on in %s, so it takes neither --force nor --simulate", ownProgram(run))
	}
	queued, err := runs.Requeue(ctx, run.ID, agent.ResumeOptions{Limits: f.limits})
	if err != nil {
		return err
	}
	if queued.Sequence == run.Sequence {
		return usageError("the run is %s, so there is nothing to resume", queued.Status)
	}
	a.note("Queued. %s", whoGoesOn(queued))
	return nil
}

package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/workflow"
)

// stepsBeforeWait is the length of a workflow at a scale of 1.
const stepsBeforeWait = 300

// counter takes steps, waits for a person, and returns what the steps have counted.
var counter = workflow.Define("counter", func(w *workflow.Run, steps int) (count int, err error) {
	for i := range steps {
		count, err = workflow.Step(w, "add-"+strconv.Itoa(i), func(context.Context) (int, error) { return count + 1, nil })
		if err != nil {
			return 0, err
		}
	}
	_, err = workflow.Await[bool](w, "go-on", 0)
	return count, err
})

// resumingWorkflow approves a workflow that waits at its end, and resumes it. All its steps are then replayed.
func resumingWorkflow(_ context.Context, f *fixture, scale int) (trial, error) {
	client, err := responsesProtocol.newAGXClient(&replay{})
	if err != nil {
		return trial{}, err
	}
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: f.store, Teams: []*agent.Team{counter.Team()}})
	if err != nil {
		return trial{}, err
	}

	steps := stepsBeforeWait * scale
	var waiting *agent.Run
	reset := func(ctx context.Context) (err error) {
		waiting, err = counter.Run(ctx, runner, steps, agent.Input{})
		return err
	}
	work := func(ctx context.Context) error {
		if _, err := runner.Decide(ctx, waiting.ID, agent.Decision{Call: "go-on", Action: agent.Approve}); err != nil {
			return err
		}
		run, err := runner.Resume(ctx, waiting.ID, agent.ResumeOptions{})
		if err != nil {
			return err
		}
		count, err := counter.Result(run)
		if err == nil && count != steps {
			return fmt.Errorf("the workflow counted %d steps, not %d", count, steps)
		}
		return err
	}
	return trial{reset: reset, work: work}, nil
}

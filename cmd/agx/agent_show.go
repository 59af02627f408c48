package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
)

// replayTimeout keeps a replay from waiting for ever on an event that is not there.
const replayTimeout = time.Minute

func (a *app) agentShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show RUN_ID",
		Short: "Print a run, and what it waits for",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			run, err := findRun(ctx, runs, args[0], toRead)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, run)
			}
			return a.replay(ctx, runs, run)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// replay prints a run's events so far, as they were shown when they happened.
func (a *app) replay(ctx context.Context, runs *agent.Runner, run *agent.Run) error {
	// What is progress while a run works is the result here, so all of it goes to standard output.
	toStdout := &app{stdout: a.stdout, stderr: a.stdout, configPath: a.configPath}
	view := toStdout.newRunView(agentFlags{})
	view.replaying = true
	view.ofWorkflow = run.Workflow

	if err := view.showEvents(ctx, runs, run, 0); err != nil {
		return err
	}
	view.summarize(run)

	// An imported team's commands are someone else's, and a person must read them before giving --force.
	if run.Imported && run.Source != nil {
		definition := jsonx.Indent(jsonx.Value(run.Source.Definition))
		view.note("It was imported. Its team, from %s, was:\n%s", run.Source.File, definition)
	}
	return nil
}

// showEvents shows the events after a sequence number, up to the run's own.
func (v *runView) showEvents(ctx context.Context, runs *agent.Runner, run *agent.Run, after int) error {
	return eachEvent(ctx, runs, run, after, v.show)
}

// eachEvent visits the events after a sequence number, up to the run's own.
func eachEvent(ctx context.Context, runs *agent.Runner, run *agent.Run, after int, visit func(agent.Event)) error {
	if after >= run.Sequence {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	for ev, err := range runs.Events(ctx, run.ID, after) {
		if err != nil {
			return err
		}
		visit(ev)
		if ev.Sequence >= run.Sequence {
			break // or it would follow the run from here on
		}
	}
	return nil
}

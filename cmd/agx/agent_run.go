package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/store"
)

type agentRunFlags struct {
	agentFlags
	files                        []string
	values                       pairsValue
	conversation, idempotencyKey string
}

func (a *app) agentRunCommand() *cobra.Command {
	f := agentRunFlags{values: pairsValue{}}
	cmd := &cobra.Command{
		Use:   "run TEAM.yaml PROMPT",
		Short: "Start a run and follow it",
		Args:  cobra.MinimumNArgs(2),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.startRun(ctx, st, &f, args[0], strings.Join(args[1:], " "))
		}),
	}

	f.registerInput(cmd)
	cmd.Flags().StringVar(&f.idempotencyKey, "idempotency-key", "", "start no second run with this `key`")
	return cmd
}

func (f *agentRunFlags) registerInput(cmd *cobra.Command) {
	f.register(cmd)
	addFileFlag(cmd, &f.files)
	flags := cmd.Flags()
	flags.StringVar(&f.conversation, "conversation", "", "continue the conversation with this `id`")
	flags.Var(f.values, "value", "a `name=value` for the tools and an agent's context; may be repeated")
}

// startRun works on a new run until it ends or waits.
func (a *app) startRun(ctx context.Context, st *store.Store, f *agentRunFlags, teamFile, prompt string) error {
	team, err := teamfile.Load(teamFile, a.teamOptions())
	if err != nil {
		return err
	}
	in, err := f.input(prompt)
	if err != nil {
		return err
	}
	a.recordings.mark(in.Values)
	in.Conversation, err = continuedID(ctx, st, f.conversation, false)
	if err != nil {
		return err
	}
	runner, err := a.newRunner(st, team, f.simulate)
	if err != nil {
		return err
	}

	view := a.newRunView(f.agentFlags)
	in.OnEvent = view.show
	run, err := runner.Run(ctx, in)
	return view.conclude(ctx, runner, run, err)
}

// input leaves out the conversation, whose id must be looked up.
func (f *agentRunFlags) input(prompt string) (agent.Input, error) {
	typed := []string{prompt}
	for name, value := range f.values {
		typed = append(typed, name, value)
	}
	if err := checkTyped(typed...); err != nil {
		return agent.Input{}, err
	}
	files, err := readAttachments(f.files)
	if err != nil {
		return agent.Input{}, err
	}

	in := agent.Input{
		Prompt:         prompt,
		Files:          files,
		Values:         f.values,
		IdempotencyKey: f.idempotencyKey,
		Limits:         f.limits,
	}
	if f.simulate {
		markSimulated(&in)
	}
	return in, nil
}

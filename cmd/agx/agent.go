package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/store"
)

// simulatedValue marks a run as begun with --simulate, so that it resumes so even before its first reply. Tools see it too.
const simulatedValue = "agx_simulated"

// agentFlags are the flags of the commands that work on a run.
type agentFlags struct {
	simulate, asJSON, force bool
	team                    string
	limits                  agent.Limits
}

func (f *agentFlags) register(cmd *cobra.Command, resumes bool) {
	addSimulateFlag(cmd, &f.simulate)
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print one event a line")
	cmd.Flags().IntVar(&f.limits.Steps, "steps", 0, "limit on model calls")
	cmd.Flags().IntVar(&f.limits.Tokens, "tokens", 0, "limit on tokens")
	cmd.Flags().Var(dollars{&f.limits.USD}, "usd", "limit on cost")
	cmd.Flags().DurationVar(&f.limits.Time, "time", 0, "limit on working time")
	if resumes {
		cmd.Flags().BoolVar(&f.force, "force", false, "go on although the team has changed or the run was imported")
		cmd.Flags().StringVar(&f.team, "team", "", "the team's `file`, if it has moved")
	}
}

type dollars struct{ usd *agx.USD }

func (dollars) Type() string   { return "dollars" }
func (dollars) String() string { return "" }

func (d dollars) Set(text string) error {
	err := d.usd.UnmarshalJSON([]byte(text))
	if err == nil && d.usd.IsZero() { // it would be read as no limit
		return errors.New("give an amount above 0")
	}
	return err
}

// namedValues takes each value whole, commas and all.
type namedValues map[string]string

func (namedValues) Type() string   { return "name=value" }
func (namedValues) String() string { return "" }

func (v namedValues) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("expected name=value")
	}
	v[name] = value
	return nil
}

func (a *app) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run agent teams, and approve what they ask for",
		Long:  "Run agent teams. Exits 0 when a run completes, 1 when it stops or fails, 2 on bad input, and 3 when it waits for a person.",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cmd.AddCommand(a.agentRunCommand(), a.agentListCommand(), a.agentShowCommand(), a.agentResumeCommand(), a.agentCancelCommand())
	cmd.AddCommand(a.approveCommand(), a.denyCommand(), a.settleCommand())
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func (a *app) teamOptions() teamfile.Options {
	return teamfile.Options{HideEnv: a.config.KeyVariables()}
}

// newRunner needs the configuration loaded, as opening the store does.
func (a *app) newRunner(st *store.Store, simulated bool, teams ...*agent.Team) (*agent.Runner, error) {
	if simulated {
		simulate(a.config, 0)
	}
	a.config.Model = defaultModel(a.config)
	client, err := a.config.Client()
	if err != nil {
		return nil, err
	}
	return agent.NewRunner(agent.Options{Client: client, Store: st, Teams: teams})
}

// withRunner adapts a command that only reads or decides, and so needs no team.
func (a *app) withRunner(run func(context.Context, *agent.Runner, []string) error) func(*cobra.Command, []string) error {
	return a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
		runner, err := agent.NewRunner(agent.Options{Store: st})
		if err != nil {
			return err
		}
		if err = run(ctx, runner, args); errors.Is(err, store.ErrConflict) {
			return errors.New(strings.TrimSuffix(err.Error(), ": "+store.ErrConflict.Error()))
		}
		return err
	})
}

func (a *app) agentRunCommand() *cobra.Command {
	var f agentFlags
	in := agent.Input{Values: map[string]string{}}
	var files []string
	cmd := &cobra.Command{
		Use:   "run TEAM.yaml PROMPT",
		Short: "Start a run and follow it",
		Args:  cobra.MinimumNArgs(2),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			team, err := teamfile.Load(args[0], a.teamOptions())
			if err != nil {
				return err
			}
			if in.Files, err = readFiles(files); err != nil {
				return err
			}
			runner, err := a.newRunner(st, f.simulate, team)
			if err != nil {
				return err
			}
			if f.simulate {
				in.Values = maps.Collect(maps.All(in.Values))
				in.Values[simulatedValue] = "true"
			}
			view := a.newRunView(f)
			in.Prompt, in.Limits, in.OnEvent = strings.Join(args[1:], " "), f.limits, view.show
			run, err := runner.Run(ctx, in)
			return view.conclude(ctx, runner, run, err)
		}),
	}
	f.register(cmd, false)
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "attach a `file` or a URL; may be repeated")
	cmd.Flags().StringVar(&in.Conversation, "conversation", "", "continue the conversation with this `id`")
	cmd.Flags().Var(namedValues(in.Values), "value", "a `name=value` for the tools; may be repeated")
	cmd.Flags().StringVar(&in.IdempotencyKey, "idempotency-key", "", "start no second run with this `key`")
	return cmd
}

// runnerFor returns a runner with a run's team, or nil when the team is in a Go program.
func (a *app) runnerFor(st *store.Store, run *agent.Run, f *agentFlags) (*agent.Runner, error) {
	var team *agent.Team
	var err error
	switch {
	case f.team != "":
		team, err = teamfile.Load(f.team, a.teamOptions())
	case run.Source == nil:
		return nil, nil
	default:
		if team, err = teamfile.Load(run.Source.File, a.teamOptions()); errors.Is(err, fs.ErrNotExist) {
			if team, err = teamfile.FromSource(run.Source, a.teamOptions()); err != nil {
				return nil, fmt.Errorf("%w; name the team's file with --team", err)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	team.Name = run.Team
	return a.newRunner(st, f.simulate, team)
}

// carryOn resumes a run, after a decision if there is one.
func (a *app) carryOn(ctx context.Context, reader *agent.Runner, id string, f *agentFlags, decision *agent.Decision) error {
	run, err := reader.Get(ctx, id)
	if err != nil {
		return err
	}
	// A made-up history must not lead to real models and their cost.
	f.simulate = f.simulate || run.Totals.Simulated > 0 || run.Values[simulatedValue] != ""
	runner, err := a.runnerFor(reader.Store(), run, f)
	if err != nil {
		return err
	}
	if decision != nil {
		if run, err = reader.Decide(ctx, id, *decision); err != nil {
			return err
		}
	}
	if runner == nil && decision == nil {
		return usageError("team %q is in a Go program, which must resume the run", run.Team)
	}
	if runner == nil {
		a.note("Recorded. The run goes on in the Go program that has team %q.", run.Team)
		return nil
	}
	view := a.newRunView(*f)
	resumed, err := view.resume(ctx, runner, id)
	if decision != nil && errors.Is(err, agent.ErrBusy) {
		a.note("Recorded. The process that has the run carries on with it.")
		return nil
	}
	if decision != nil && resumed == nil {
		a.note("The decision is recorded, but the run has not gone on.")
	}
	return view.conclude(ctx, runner, resumed, err)
}

func (a *app) agentResumeCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "resume RUN_ID",
		Short: "Go on with a run that was interrupted, stopped or failed",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRunner(func(ctx context.Context, reader *agent.Runner, args []string) error {
			return a.carryOn(ctx, reader, args[0], &f, nil)
		}),
	}
	f.register(cmd, true)
	return cmd
}

func (a *app) agentCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN_ID",
		Short: "End a run for good",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRunner(func(ctx context.Context, runner *agent.Runner, args []string) error {
			_, err := runner.Cancel(ctx, args[0])
			if err == nil {
				a.note("Cancelled %s", args[0])
			}
			return err
		}),
	}
}

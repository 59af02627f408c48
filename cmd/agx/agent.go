package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

func (a *app) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run agent teams, and approve what they ask for",
		Long: "Run agent teams. " +
			"Exits 0 when a run completes, 1 when it stops or fails, 2 on bad input, and 3 when it waits for a person.",
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(
		a.agentRunCommand(),
		a.agentChatCommand(),
		a.agentSendCommand(),
		a.agentResumeCommand(),
		a.agentApproveCommand(),
		a.agentDenyCommand(),
		a.agentSettleCommand(),
		a.agentSignalCommand(),
		a.agentForkCommand(),
		a.agentCancelCommand(),
		a.agentListCommand(),
		a.agentShowCommand(),
	)
	return cmd
}

// agentFlags are the flags of the commands that work on a run.
type agentFlags struct {
	simulate, asJSON bool
	limits           agent.Limits

	// These are only for a run that already exists.
	force    bool
	teamFile string
}

func (f *agentFlags) register(cmd *cobra.Command) {
	addSimulateFlag(cmd, &f.simulate)
	addReplyCacheFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print one event a line")
	flags.IntVar(&f.limits.Steps, "steps", 0, "limit on model calls")
	flags.IntVar(&f.limits.Tokens, "tokens", 0, "limit on tokens")
	flags.Var(dollarsValue{&f.limits.USD}, "usd", "limit on cost")
	flags.DurationVar(&f.limits.Time, "time", 0, "limit on working time")
}

func (f *agentFlags) registerForResuming(cmd *cobra.Command) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.force, "force", false, "go on although the run was imported")
	cmd.Flags().StringVar(&f.teamFile, "team", "", "the team's `file`, if it has moved")
	cmd.Flags().DurationVar(&f.limits.Outage, "outage", 0, "limit on how long workers wait for a failure to pass")
}

// teamOptions keeps the configuration's secrets from a team's tools. Like the two functions after it, it needs
// a.config, which withStore has loaded.
func (a *app) teamOptions() teamfile.Options {
	// Those that are written out in the file are masked too, since a tool can read it.
	secret.Remember("AGX_STORE", a.config.Store)
	for _, provider := range a.config.Providers {
		secret.Remember("api_key", textx.Expand(provider.APIKey))
		secret.Remember("base_url", textx.Expand(provider.BaseURL))
		for name, value := range provider.Headers {
			secret.Remember(name, textx.Expand(value))
		}
	}
	return teamfile.Options{HideEnv: a.config.KeyVariables()}
}

// clientWithDefaultModel returns a client for agents and for a server's callers, which need not name a model.
func (a *app) clientWithDefaultModel() (*agx.Client, error) {
	a.config.Model = a.config.DefaultModel()
	return a.config.Client()
}

// newRunner returns a runner that can work on one team's runs.
func (a *app) newRunner(st *store.Store, team *agent.Team, simulated bool) (*agent.Runner, error) {
	if err := a.recordings.connect(a.config, simulated, 0); err != nil {
		return nil, err
	}
	client, err := a.clientWithDefaultModel()
	if err != nil {
		return nil, err
	}
	client, err = a.withReplyCache(client, st)
	if err != nil {
		return nil, err
	}
	return agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}})
}

// withRuns adapts a command that begins from a stored run. The runner that it is given has no team, and so can read
// runs, decide on their calls and cancel them, but not work on them.
func (a *app) withRuns(run func(ctx context.Context, runs *agent.Runner, args []string) error) commandFunc {
	return a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
		runs, err := agent.NewRunner(agent.Options{Store: st})
		if err != nil {
			return err
		}
		return run(ctx, runs, args)
	})
}

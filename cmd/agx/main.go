package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/provider/bedrock/awsauth"
	"github.com/agx-framework/agx/provider/vertex/googleauth"
	"github.com/agx-framework/agx/store"
)

// app is one execution of the program, with what its commands share. A test makes its own, with other streams.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	configPath     string

	// These are nil until a command first needs them: see loadConfig, openStore and prompt.
	config *config.Config
	store  *store.Store
	typed  *bufio.Reader

	recordings recordings

	// parsed is set once the command line is understood. Any error before that is one of usage.
	parsed bool
	// replyCache is nil unless --reply-cache was given.
	replyCache *bool
}

// commandFunc is what cobra calls to run a command.
type commandFunc = func(cmd *cobra.Command, args []string) error

func main() {
	// The first signal ends the context, which lets a command finish tidily. A second ends the process at once.
	ctx, stopCatching := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stopCatching)

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.execute(ctx, os.Args[1:]))
}

// execute runs a command line, reports any error, and returns the exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)

	if a.store != nil {
		a.store.Close() // every write is already durable, so an error here loses nothing
	}
	status := a.exit(cmd, err)
	if err := a.recordings.err(); err != nil {
		a.report(err)
		return exitFailed
	}
	return status
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "agx",
		Short: "One request format for OpenAI, Claude, Gemini, the clouds and compatible servers",
		Example: `  agx run examples/requests/text.json --simulate
  agx ask "Why is the sky blue?"`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.parsed = true
			a.warnOfEmptyFlags(cmd)
			a.readReplyCacheFlag(cmd)
			return a.recordings.open(cmd)
		},
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "",
		"configuration `file` (default $AGX_CONFIG, ./agx.yaml or the user's own)")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	root.AddCommand(
		a.runCommand(),
		a.askCommand(),
		a.embedCommand(),
		a.transcribeCommand(),
		a.batchCommand(),
		a.evalCommand(),
		a.modelsCommand(),
		a.templatesCommand(),

		a.logCommand(),
		a.showCommand(),
		a.deleteCommand(),
		a.pruneCommand(),
		a.usageCommand(),
		a.exportCommand(),
		a.importCommand(),

		a.agentCommand(),
		a.mcpCommand(),
		a.serveCommand(),
		a.workerCommand(),
		a.keysCommand(),
		a.doctorCommand(),
		a.versionCommand(),
	)
	return root
}

// showHelp runs a command that only groups others. With nothing to run, cobra would take an unknown subcommand for a
// request for help, and exit with 0.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// loadConfig reads the configuration, once. A command may then change it to suit its flags.
func (a *app) loadConfig() (*config.Config, error) {
	if a.config != nil {
		return a.config, nil
	}
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return nil, err
	}
	cfg.AWSCredentials = awsauth.Find
	cfg.GoogleCredentials = googleauth.Find
	a.config = cfg
	return cfg, nil
}

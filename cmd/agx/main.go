// Command agx sends requests to language models, stores the conversations, runs
// agent teams, and serves all of that over HTTP.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/store"
)

// The exit statuses.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
)

// app holds what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	configPath     string
	config         *config.Config
	store          *store.Store
	lines          *bufio.Reader
	// begun is set once the command line is understood, so that an earlier error is one of usage.
	begun bool
}

// exitStatus ends the program with a status, after the cause has been printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit((&app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}).execute(ctx, os.Args[1:]))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "agx",
		Short:         "One request format for OpenAI, Claude and compatible servers",
		Example:       "  agx run examples/requests/text.json --simulate\n  agx ask \"Why is the sky blue?\"",
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.begun = true },
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "configuration `file` (default $AGX_CONFIG, ./agx.yaml or the user's own)")
	root.AddCommand(a.commands()...)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.runCommand(), a.askCommand(), a.embedCommand(), a.transcribeCommand(), a.modelsCommand(), a.versionCommand(),
		a.logCommand(), a.showCommand(), a.deleteCommand(), a.usageCommand(), a.exportCommand(), a.importCommand(),
		a.agentCommand(), a.serveCommand(), a.workerCommand(), a.keysCommand(),
	}
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.store != nil {
		a.store.Close() // every write is already durable
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.report(err)
	if !a.begun {
		a.note("Run '%s --help' for usage.", cmd.CommandPath())
		return exitUsage
	}
	if agx.AsError(err).BeforeSending() {
		return exitUsage
	}
	return exitFailed
}

func (a *app) report(err error) {
	a.note("agx: %v", err)
	switch e := agx.AsError(err); {
	case e.Kind == agx.KindMissingKey:
		a.note("To try it with no key, add --simulate.")
	case e.Kind != agx.KindStore && errors.Is(e.Err, agx.KindStore):
		a.note("agx: %v", e.Err)
	case e.Partial != nil && (e.Kind == agx.KindBadOutput || e.Kind == agx.KindTruncated):
		a.note("The reply (%d tokens in, %d out) was: %s", e.Partial.Usage.PromptTokens(), e.Partial.Usage.OutputTokens, e.Partial.Text())
	}
}

func (a *app) loadConfig() (_ *config.Config, err error) {
	if a.config == nil {
		a.config, err = config.Load(a.configPath)
	}
	return a.config, err
}

func usageError(format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Message: fmt.Sprintf(format, args...)}
}

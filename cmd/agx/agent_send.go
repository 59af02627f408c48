package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
)

func (a *app) agentSendCommand() *cobra.Command {
	var f agentFlags
	var m agent.Message
	var files []string
	cmd := &cobra.Command{
		Use:   "send RUN_ID TEXT",
		Short: "Send a user's message to a run, answer its question, or start its conversation's next run",
		Args:  cobra.MinimumNArgs(2),
	}
	f.registerForResuming(cmd)
	addFileFlag(cmd, &files)
	flags := cmd.Flags()
	flags.BoolVar(&m.Interrupt, "interrupt", false, "cut the model call that is under way")
	flags.StringVar(&m.Call, "call", "", "the `id` of the call whose question this answers")
	flags.StringVar(&m.IdempotencyKey, "idempotency-key", "", "a second command with the same `key` sends nothing")

	cmd.RunE = a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) (err error) {
		if flags.Changed("call") && m.Call == "" {
			return usageError("--call takes a call's id")
		}
		m.Text = strings.Join(args[1:], " ")
		if err := checkTyped(m.Text); err != nil {
			return err
		}
		m.Files, err = readAttachments(files)
		if err != nil {
			return err
		}
		return a.sendAndResume(ctx, runs, args[0], m, &f)
	})
	return cmd
}

// sendAndResume records a message, and then works on its run, unless that is for another program or process to do.
func (a *app) sendAndResume(
	ctx context.Context, runs *agent.Runner, typed string, m agent.Message, f *agentFlags,
) error {
	addressed, err := findRun(ctx, runs, typed, toChange)
	if err != nil {
		return err
	}
	// The newest run gets the message, and so says which team file it is and whether the models are simulated.
	newest, err := lastRunOf(ctx, runs, addressed.Conversation)
	if err != nil {
		return err
	}
	call, err := callID(ctx, runs, addressed, m.Call)
	if err != nil {
		return err
	}
	if call != m.Call && newest.ID != addressed.ID { // a later run's question may have the same id
		return usageError("call %s is of run %s, and the conversation has gone on with run %s", call, addressed.ID, newest.ID)
	}
	a.noteWholeID("Call", m.Call, call)
	m.Call = call

	// A message cannot be taken back, so a team's file that does not load must be found out first.
	view, runner, err := a.prepareToResume(ctx, runs, newest, f)
	if err != nil && !errors.Is(err, errTeamInProgram) {
		return err
	}
	run, err := cmp.Or(runner, runs).Send(ctx, newest.ID, m)
	if err != nil {
		return err
	}

	a.noteWholeID("Run", typed, run.ID)
	if runner == nil {
		a.note("Sent. %s", whoGoesOn(run))
		return nil
	}
	if run.Status.Ended() { // it is a repeat, and must not go on past what has stopped the run since
		return view.conclude(ctx, runner, run, whyUnfinished(run))
	}
	return view.goOn(ctx, runner, run, "message")
}

// lastRunOf returns a conversation's newest run, or nil if it has had none.
func lastRunOf(ctx context.Context, runs *agent.Runner, conversation string) (*agent.Run, error) {
	c, err := runs.Store().Outline(ctx, conversation)
	if err != nil || len(c.Runs) == 0 {
		return nil, err
	}
	return runs.Get(ctx, c.Runs[len(c.Runs)-1])
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
)

func (a *app) agentChatCommand() *cobra.Command {
	f := agentRunFlags{values: pairsValue{}}
	cmd := &cobra.Command{
		Use:   "chat TEAM.yaml",
		Short: "Talk with a team, and decide on its calls in place",
		Args:  cobra.ExactArgs(1),
		RunE: a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) error {
			chat, err := a.newTeamChat(ctx, runs, &f, args[0])
			if err != nil {
				return err
			}
			return chat.converse(ctx)
		}),
	}
	f.registerInput(cmd)
	return cmd
}

const exitWord = "/exit"

// teamChat is a conversation with a team, in which each line is a run or a message to the one that waits.
type teamChat struct {
	*runView
	runner *agent.Runner
	// partner is who the user is told that the chat is with.
	partner string
	// meter is nil unless each turn's usage is to be printed.
	meter *usageMeter
	// input is that of the next run, less its prompt.
	input agent.Input
	// run is the conversation's last, or nil.
	run *agent.Run
}

func (a *app) newTeamChat(ctx context.Context, runs *agent.Runner, f *agentRunFlags, file string) (*teamChat, error) {
	team, err := teamfile.Load(file, a.teamOptions())
	if err != nil {
		return nil, err
	}
	c := &teamChat{runView: a.newRunView(f.agentFlags), partner: team.Name}
	c.chatting = true
	hasValues := len(f.values) > 0
	c.input, err = f.input("")
	if err != nil {
		return nil, err
	}
	c.input.OnEvent = c.show

	c.input.Conversation, err = continuedID(ctx, runs.Store(), f.conversation, false)
	if err != nil {
		return nil, err
	}
	if c.input.Conversation != "" {
		c.run, err = lastRunOf(ctx, runs, c.input.Conversation)
		if err != nil {
			return nil, err
		}
	}
	if c.run != nil && !hasValues {
		maps.Copy(c.input.Values, c.run.Values)
	}
	if c.run != nil && (!c.run.Status.Ended() || wasSimulated(c.run)) {
		if err := a.recordings.checkMayGoOn("run", c.run.Values, f.simulate); err != nil {
			return nil, err
		}
	}
	a.recordings.mark(c.input.Values)
	c.runner, err = a.newRunner(runs.Store(), team, f.simulate || (c.run != nil && wasSimulated(c.run)))
	return c, err
}

// converse takes turns until the input ends. A run that stops or fails is reported, and the chat goes on.
func (c *teamChat) converse(ctx context.Context) error {
	c.note("Chatting with %s. End with Ctrl-D or /exit.", c.partner)
	var err error
	if c.run != nil && !c.run.Status.Ended() {
		run, resumeErr := c.resume(ctx, c.runner, c.run)
		err = c.settle(ctx, run, resumeErr)
	}

	for err == nil {
		var line string
		line, err = c.nextLine(ctx)
		switch {
		case line == exitWord:
			err = io.EOF
		case line != "":
			start := time.Now()
			run, sayErr := c.say(ctx, line)
			err = c.settle(ctx, run, sayErr)
			c.noteUsage(c.meter, start)
		}
	}
	return c.leave(err)
}

func (c *teamChat) nextLine(ctx context.Context) (string, error) {
	line := c.typedAhead
	c.typedAhead = ""
	if line != "" {
		return line, nil
	}
	return c.prompt(ctx, "> ")
}

// say starts the conversation's next run, or sends the line to the one that has not ended or has a call that waits.
func (c *teamChat) say(ctx context.Context, line string) (*agent.Run, error) {
	in := c.input
	in.Prompt = line
	c.input.Files = nil
	if c.run == nil || !takesMessage(c.run) {
		return c.runner.Run(ctx, in)
	}

	run, err := c.runner.Send(ctx, c.run.ID, agent.Message{Text: line, Files: in.Files})
	if err != nil {
		return c.run, err
	}
	run, err = c.resume(ctx, c.runner, run)
	if errors.Is(err, agent.ErrBusy) {
		return run, fmt.Errorf("the message was sent, but %w, and will answer it", err)
	}
	return run, err
}

func takesMessage(run *agent.Run) bool { return !run.Status.Ended() || len(run.Waiting) > 0 }

// settle takes what a turn's run returned, asks about its calls, and prints its answer. Its error ends the chat.
func (c *teamChat) settle(ctx context.Context, run *agent.Run, err error) error {
	run, err = c.askWhileWaiting(ctx, c.runner, run, err)
	c.script.flush()
	if run == nil {
		return err
	}
	c.run = run
	c.input.Conversation = run.Conversation
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		c.report(err)
		return nil
	}
	return c.printAnswer(run)
}

// leave says how to go on later, and returns the command's error.
func (c *teamChat) leave(err error) error {
	if c.run != nil {
		c.summarize(c.run)
	}
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled):
		return err
	case c.run != nil && c.run.Status == agent.StatusWaiting:
		return exitStatus(exitWaiting)
	}
	return nil
}

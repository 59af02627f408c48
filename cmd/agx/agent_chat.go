package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/store"
)

func (a *app) agentChatCommand() *cobra.Command {
	f := agentRunFlags{values: pairsValue{}}
	cmd := &cobra.Command{
		Use:   "chat TEAM.yaml",
		Short: "Talk with a team, and decide on its calls in place",
		Args:  cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			chat, err := a.newTeamChat(ctx, st, &f, args[0])
			if err != nil {
				return err
			}
			return chat.converse(ctx)
		}),
	}
	f.registerInput(cmd)
	return cmd
}

// teamChat is a conversation with a team, in which each line is a run or a message to the one that waits.
type teamChat struct {
	*runView
	runner *agent.Runner
	// input is that of the next run, less its prompt.
	input agent.Input
	// run is the conversation's last, or nil.
	run *agent.Run
}

func (a *app) newTeamChat(ctx context.Context, st *store.Store, f *agentRunFlags, teamFile string) (*teamChat, error) {
	team, err := teamfile.Load(teamFile, a.teamOptions())
	if err != nil {
		return nil, err
	}
	c := &teamChat{runView: a.newRunView(f.agentFlags)}
	c.chatting = true
	c.input, err = f.input("")
	if err != nil {
		return nil, err
	}
	c.input.OnEvent = c.show

	c.run, err = openRunOf(ctx, st, f.conversation)
	if err != nil {
		return nil, err
	}
	c.runner, err = a.newRunner(st, team, f.simulate || (c.run != nil && wasSimulated(c.run)))
	return c, err
}

// openRunOf returns a conversation's run that has not ended, or nil.
func openRunOf(ctx context.Context, st *store.Store, conversation string) (*agent.Run, error) {
	if conversation == "" {
		return nil, nil
	}
	c, err := st.Outline(ctx, conversation)
	if err != nil || len(c.Runs) == 0 {
		return nil, err
	}
	runs, err := agent.NewRunner(agent.Options{Store: st})
	if err != nil {
		return nil, err
	}
	run, err := runs.Get(ctx, c.Runs[len(c.Runs)-1])
	if err != nil || run.Status.Ended() {
		return nil, err
	}
	return run, nil
}

// converse takes turns until the input ends. A run that stops or fails is reported, and the chat goes on.
func (c *teamChat) converse(ctx context.Context) error {
	c.note("Chatting with %s. End with Ctrl-D or /exit.", c.runner.Teams()[0])
	var err error
	if c.run != nil {
		run, resumeErr := c.resume(ctx, c.runner, c.run)
		err = c.settle(ctx, run, resumeErr)
	}

	for err == nil {
		var line string
		line, err = c.prompt(ctx, "> ")
		switch {
		case line == "/exit":
			err = io.EOF
		case line != "":
			run, sayErr := c.say(ctx, line)
			err = c.settle(ctx, run, sayErr)
		}
	}
	return c.leave(err)
}

// say starts the conversation's next run, or sends the line to the one that has not ended.
func (c *teamChat) say(ctx context.Context, line string) (*agent.Run, error) {
	in := c.input
	in.Prompt = line
	c.input.Files = nil
	if c.run == nil || c.run.Status.Ended() {
		return c.runner.Run(ctx, in)
	}

	run, err := c.runner.Send(ctx, c.run.ID, agent.Message{Text: line, Files: in.Files})
	if err != nil {
		return c.run, err
	}
	return c.resume(ctx, c.runner, run)
}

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

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Print a conversation with its calls",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			id, err := conversationID(ctx, st, args[0], toRead)
			if err != nil {
				return err
			}
			conversation, err := st.Conversation(ctx, id)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, conversation)
			}
			return a.printConversation(conversation)
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// printConversation puts each call under the message that it produced.
func (a *app) printConversation(c *store.Conversation) error {
	a.say("%s  %s  %d tokens  %s\n", c.ID, formatTime(c.UpdatedAt), c.Totals.Tokens(), display.Cost(c.Totals))
	if c.ForkedFrom != "" {
		a.say("forked from %s at message %d\n", c.ForkedFrom, c.ForkedAt)
	}

	calls := c.Calls
	for i, message := range c.Messages {
		a.printMessage(fmt.Sprintf("%d %s", i+1, message.Role), message)
		for len(calls) > 0 && calls[0].Position <= i {
			a.printCall(calls[0])
			calls = calls[1:]
		}
	}
	// What is left came after the last message, and added none.
	for _, call := range calls {
		a.printCall(call)
	}
	return a.printf("\n")
}

func (a *app) printMessage(heading string, message agx.Message) {
	a.say("\n%s\n", heading)
	for _, part := range message.Content {
		text := strings.TrimRight(formatPart(part), "\n")
		a.say("  %s\n", indentRest(text))
	}
	if sources := formatSources(message); sources != "" {
		a.say("  %s\n", indentRest(sources))
	}
}

func (a *app) printCall(call store.Call) {
	for _, message := range call.Input {
		a.printMessage("unanswered "+string(message.Role), message)
	}

	model := strings.TrimPrefix(call.Provider+":"+call.Model, ":")
	who := strings.Trim(call.Agent+" "+model, " ")
	cost := display.Cost(call.Totals())
	if call.ReplyCacheHit {
		cost = "from the reply cache"
	}
	a.say("  · %s, %s, %d in, %d out, %s, %d ms\n",
		who, call.Status, call.Usage.PromptTokens(), call.Usage.OutputTokens, cost, call.LatencyMS)

	if call.Error != nil {
		a.say("    %v\n", call.Error)
	}
	if call.Response == nil {
		return
	}
	for _, warning := range call.Response.Warnings {
		if warning.Code != agx.WarnSimulated { // the cost says so
			a.say("    warning: %s\n", warning)
		}
	}
}

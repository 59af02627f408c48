package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func (a *app) logCommand() *cobra.Command {
	var filter store.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log [WORD]...",
		Short: "List conversations, newest first, or search them",
		RunE: a.withStore(func(ctx context.Context, st *store.Store, words []string) error {
			filter.Search = strings.TrimSpace(filter.Search + " " + strings.Join(words, " "))
			page, err := st.List(ctx, filter)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, page)
			}
			return a.printPage(page)
		}),
	}
	cmd.Flags().StringVarP(&filter.Search, "search", "q", "", "`words` that one message must all hold")
	cmd.Flags().StringVarP(&filter.Model, "model", "m", "", "only those last answered by this `model`")
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "completed, incomplete or failed")
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "size of a page")
	cmd.Flags().StringVar(&filter.Cursor, "cursor", "", "start where an earlier page ended")
	addPeriodFlags(cmd, &filter.Since, &filter.Until)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func (a *app) printPage(page *store.Page) error {
	if len(page.Conversations) == 0 {
		a.note("No conversations found. Start one with: agx ask \"Hello\"")
		return nil
	}
	rows := [][]string{{"ID", "UPDATED", "MODEL", "STATUS", "TOKENS", "COST", "OPENING"}}
	for _, c := range page.Conversations {
		rows = append(rows, []string{c.ID, localTime(c.UpdatedAt), c.Model, string(c.Status), strconv.Itoa(c.Totals.Tokens()), totalCost(c.Totals), c.Title})
	}
	err := a.printTable(rows)
	if page.Next != "" {
		a.note("For the next page, add --cursor %s", page.Next)
	}
	return err
}

func totalCost(t store.Totals) string {
	switch {
	case t.Simulated > 0 && t.Simulated+t.Failed >= t.Calls && t.USD.IsZero():
		return "$" + t.SimulatedUSD.String() + " (simulated)"
	case t.Unpriced > 0 && t.USD.IsZero():
		return "unknown"
	case t.Unpriced > 0:
		return fmt.Sprintf("$%s + %d unpriced", t.USD, t.Unpriced)
	}
	return "$" + t.USD.String()
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Print a conversation with its calls",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			c, err := st.Conversation(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, c)
			}
			a.printConversation(c)
			return a.deliver("\n")
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printConversation(c *store.Conversation) {
	a.say("%s  %s  %d tokens  %s\n", c.ID, localTime(c.UpdatedAt), c.Totals.Tokens(), totalCost(c.Totals))
	if c.ForkedFrom != "" {
		a.say("forked from %s at message %d\n", c.ForkedFrom, c.ForkedAt)
	}
	calls := c.Calls
	for i := 0; i <= len(c.Messages); i++ {
		if i < len(c.Messages) {
			a.printMessage(fmt.Sprintf("%d %s", i+1, c.Messages[i].Role), c.Messages[i])
		}
		for ; len(calls) > 0 && (calls[0].Position <= i || i == len(c.Messages)); calls = calls[1:] {
			a.printCall(calls[0])
		}
	}
}

func (a *app) printMessage(heading string, m agx.Message) {
	a.say("\n%s\n", heading)
	for _, p := range m.Content {
		a.say("  %s\n", strings.ReplaceAll(strings.TrimRight(describePart(p), "\n"), "\n", "\n  "))
	}
}

func describePart(p agx.Part) string {
	switch p.Type {
	case agx.PartText, agx.PartJSON:
		return p.Text
	case agx.PartReasoning:
		return "[reasoning] " + p.Text
	case agx.PartToolCall:
		return fmt.Sprintf("[call %s] %s %s", p.CallID, p.Name, p.Arguments)
	case agx.PartToolResult:
		if p.IsError {
			return fmt.Sprintf("[error %s] %s", p.CallID, p.Output)
		}
		return fmt.Sprintf("[result %s] %s", p.CallID, p.Output)
	case agx.PartImage, agx.PartFile:
		if mediaType, data := p.Media(); data != nil {
			return strings.TrimSpace(fmt.Sprintf("[%s, %d bytes] %s", mediaType, len(data), p.Name))
		}
	}
	return strings.TrimSpace(fmt.Sprintf("[%s] %s", p.Type, p.ImageURL+p.FileURL))
}

func (a *app) printCall(call store.Call) {
	for _, m := range call.Input {
		a.printMessage(fmt.Sprintf("unanswered %s", m.Role), m)
	}
	a.say("  · %s, %s, %d in, %d out, %s, %d ms\n", strings.Trim(call.Agent+" "+call.Model, " "), call.Status,
		call.Usage.PromptTokens(), call.Usage.OutputTokens, totalCost(call.Totals()), call.LatencyMS)
	if call.Error != nil {
		a.say("    %v\n", call.Error)
	}
	if call.Response != nil {
		for _, w := range call.Response.Warnings {
			if w.Code != agx.WarnSimulated { // the cost says so
				a.say("    warning: %s\n", w)
			}
		}
	}
}

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete ID...",
		Short:             "Delete conversations, with their calls, runs and media",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, ids []string) error {
			for _, id := range ids {
				if err := st.Delete(ctx, id); err != nil {
					return err
				}
				a.note("Deleted %s", id)
			}
			return nil
		}),
	}
}

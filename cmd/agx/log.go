package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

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
			if len(page.Conversations) == 0 && filter != (store.Filter{Limit: filter.Limit}) {
				a.note("No conversation matches.")
				return nil
			}
			return a.printPage(page)
		}),
	}

	flags := cmd.Flags()
	flags.StringVarP(&filter.Model, "model", "m", "", "only those last answered by this `model`")
	flags.IntVarP(&filter.Limit, "limit", "n", 20, "size of a page")
	flags.StringVar(&filter.Cursor, "cursor", "", "start where an earlier page ended")
	addContentFilterFlags(cmd, &filter)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// addContentFilterFlags adds the log's filters, apart from the model's.
func addContentFilterFlags(cmd *cobra.Command, filter *store.Filter) {
	flags := cmd.Flags()
	flags.StringVarP(&filter.Search, "search", "q", "", "`words` that one message must all hold")
	flags.StringVar((*string)(&filter.Status), "status", "", "completed, incomplete or failed")
	flags.BoolVar(&filter.FailedCall, "failed-call", false, "only conversations in which some call failed")
	addPeriodFlags(cmd, &filter.Since, &filter.Until)
}

func (a *app) printPage(page *store.Page) error {
	if len(page.Conversations) == 0 {
		a.note(`No conversations found. Start one with: agx ask "Hello"`)
		return nil
	}

	rows := [][]string{{"ID", "UPDATED", "MODEL", "STATUS", "TOKENS", "COST", "OPENING"}}
	for _, conversation := range page.Conversations {
		rows = append(rows, []string{
			conversation.ID,
			formatTime(conversation.UpdatedAt),
			conversation.Model,
			string(conversation.Status),
			strconv.Itoa(conversation.Totals.Tokens()),
			display.Cost(conversation.Totals),
			conversation.Title,
		})
	}
	err := a.printTable(rows)

	if page.Next != "" {
		a.note("For the next page, add --cursor %s", page.Next)
	}
	return err
}

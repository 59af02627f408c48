package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

// openStore opens the configured store, once. It is closed when the command ends.
func (a *app) openStore(ctx context.Context) (*store.Store, error) {
	cfg, err := a.loadConfig()
	if err != nil || a.store != nil {
		return a.store, err
	}
	a.store, err = auto.Open(ctx, cfg.Store)
	return a.store, err
}

// withStore adapts a command that needs the store.
func (a *app) withStore(run func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		st, err := a.openStore(cmd.Context())
		if err != nil {
			return err
		}
		if err = run(cmd.Context(), st, args); errors.Is(err, store.ErrNotFound) {
			return usageError("%v", err)
		}
		return err
	}
}

// connect returns a client for the request, which records unless the flags say not to.
func (a *app) connect(ctx context.Context, flags *modelFlags, req *agx.Request) (*agx.Client, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	client, err := flags.client(cfg, req)
	if err != nil || (flags.noStore && req.Conversation == "") {
		return client, err
	}
	st, err := a.openStore(ctx)
	switch {
	case err != nil && req.Conversation == "": // a broken store must not stand between the user and a reply
		return client.With(reportUnstored(err)), nil
	case err != nil:
		return nil, err
	case !flags.noStore:
		return client.With(st.Recorder()), nil
	}
	history, err := st.Messages(ctx, req.Conversation)
	if errors.Is(err, store.ErrNotFound) {
		return nil, usageError("%v", err)
	}
	req.Conversation, req.Messages = "", append(history, req.Messages...)
	return client, err
}

func reportUnstored(cause error) agx.Middleware {
	return agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		res, err := next(ctx, req, emit)
		if err == nil {
			res.Warnings = append(res.Warnings, agx.Warning{Code: agx.WarnNotStored, Message: "the reply was not stored: " + agx.AsError(cause).Message})
		}
		return res, err
	}}
}

// defaultModel is for a command that names none, where agx.yaml names none either.
func defaultModel(cfg *config.Config) string {
	switch {
	case cfg.Model != "":
		return cfg.Model
	case os.Getenv("OPENAI_API_KEY") == "" && os.Getenv("ANTHROPIC_API_KEY") != "":
		return "claude-sonnet-5-5"
	}
	return "gpt-6-luna"
}

// moment is a flag for a day, a time, or a span before now such as 7d.
type moment struct{ at *time.Time }

func (moment) Type() string   { return "time" }
func (moment) String() string { return "" }

func (m moment) Set(text string) error {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			*m.at = at
			return nil
		}
	}
	span, err := time.ParseDuration(text)
	if count, found := strings.CutSuffix(text, "d"); found {
		var days int
		days, err = strconv.Atoi(count)
		span = time.Duration(days) * 24 * time.Hour
	}
	if err != nil {
		return errors.New("expected a day such as 2026-12-01 (UTC), an RFC 3339 time, or a span such as 7d or 2h")
	}
	*m.at = time.Now().Add(-span)
	return nil
}

func addPeriodFlags(cmd *cobra.Command, since, until *time.Time) {
	cmd.Flags().Var(moment{since}, "since", "from this day, time or span ago, as in 2026-12-01 or 7d")
	cmd.Flags().Var(moment{until}, "until", "before this day, time or span ago")
}

func (a *app) completeConversations(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if st, err := a.openStore(cmd.Context()); err == nil {
		if page, err := st.List(cmd.Context(), store.Filter{Limit: 50}); err == nil {
			for _, c := range page.Conversations {
				ids = append(ids, printable(c.ID+"\t"+c.Title))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

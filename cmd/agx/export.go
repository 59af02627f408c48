package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "export [ID]...",
		Short:             "Write conversations, or all of them, as JSON Lines",
		ValidArgsFunction: a.completeConversations,
		RunE:              a.withStore(a.export),
	}
}

// export escapes only for a terminal, so that a file gets the store's exact bytes.
func (a *app) export(ctx context.Context, st *store.Store, typed []string) error {
	ids, err := conversationIDs(ctx, st, typed, toRead)
	if err != nil {
		return err
	}
	if isTerminal(a.stdout) {
		return st.Export(ctx, escapingWriter{a.stdout}, ids...)
	}

	meter := &byteMeter{verb: "exported"}
	stopProgress := a.showProgress(meter.status)
	defer stopProgress()
	return st.Export(ctx, io.MultiWriter(a.stdout, meter), ids...)
}

// escapingWriter must be given JSON in whole characters, as an export writes it.
type escapingWriter struct{ terminal io.Writer }

func (w escapingWriter) Write(text []byte) (int, error) {
	_, err := w.terminal.Write(display.PrintableJSON(text))
	return len(text), err
}

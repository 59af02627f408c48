package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "export [ID]...",
		Short:             "Write conversations, or all of them, as JSON Lines",
		ValidArgsFunction: a.completeConversations,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, ids []string) error {
			if isTerminal(a.stdout) {
				return st.Export(ctx, escapingWriter{a.stdout}, ids...)
			}
			var written meter
			defer a.progress(written.status("exported"))()
			return st.Export(ctx, io.MultiWriter(a.stdout, &written), ids...)
		}),
	}
}

// escapingWriter takes whole lines of JSON.
type escapingWriter struct{ io.Writer }

func (w escapingWriter) Write(lines []byte) (int, error) {
	_, err := w.Writer.Write(escapeControls(lines))
	return len(lines), err
}

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import [FILE|-]...",
		Short: "Read exports, or responses in AGX's format",
		RunE: a.withStore(func(ctx context.Context, st *store.Store, paths []string) error {
			for i := range max(len(paths), 1) {
				if err := a.importFile(ctx, st, paths[i:], asJSON); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) importFile(ctx context.Context, st *store.Store, args []string, asJSON bool) error {
	input, err := a.openInput(args, "an export")
	if err != nil {
		return err
	}
	defer input.Close()
	var read meter
	stop := a.progress(read.status("imported"))
	result, err := st.Import(ctx, io.TeeReader(input, &read))
	if stop(); asJSON {
		if err := printLine(a.stdout, result); err != nil {
			return err
		}
	} else {
		a.note("%d added, %d extended, %d already there, %d refused", result.Added, result.Extended, result.Present, result.Refused)
	}
	return err
}

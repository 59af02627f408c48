package main

import (
	"bufio"
	"bytes"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/store"
)

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import [FILE|-]...",
		Short: "Read exports, or responses in AGX's format",
		RunE: a.withStore(func(ctx context.Context, st *store.Store, paths []string) error {
			if len(paths) == 0 {
				return a.importInput(ctx, st, nil, asJSON)
			}
			for _, path := range paths {
				if err := a.importInput(ctx, st, []string{path}, asJSON); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// importInput imports what openInput opens for the arguments. It prints the counts even if some lines were refused.
func (a *app) importInput(ctx context.Context, st *store.Store, args []string, asJSON bool) error {
	file, err := a.openInput(args, "an export")
	if err != nil {
		return err
	}
	defer file.Close()
	input := bufio.NewReader(file)
	if isUnmarkedUTF16(input) {
		return usageError("the input is not text: it begins with a NUL; %s", howToSave)
	}

	meter := &byteMeter{verb: "imported"}
	stopProgress := a.showProgress(meter.status)
	counts, importErr := st.Import(ctx, io.TeeReader(input, meter))
	stopProgress()

	if !asJSON {
		a.note("%d added, %d extended, %d already there, %d refused",
			counts.Added, counts.Extended, counts.Present, counts.Refused)
		return importErr
	}
	if err := printJSONLine(a.stdout, counts); err != nil {
		return err
	}
	return importErr
}

// isUnmarkedUTF16 looks at the first character of JSON, which is ASCII, and so has a NUL in UTF-16. The store would
// refuse each line of such a file, but could not say why.
func isUnmarkedUTF16(input *bufio.Reader) bool {
	const unitBytes = 2
	first, _ := input.Peek(unitBytes) // the import meets any error again, and reports it
	return bytes.IndexByte(first, 0) >= 0
}

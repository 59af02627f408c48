package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
)

func (a *app) embedCommand() *cobra.Command {
	var flags modelFlags
	req := agx.Request{Type: agx.TypeEmbedding, Model: "text-embedding-3-small"}
	cmd := &cobra.Command{
		Use:   "embed [TEXT]...",
		Short: "Print a vector for each text, or for each line of standard input",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Input = args; len(args) == 0 {
				if req.Input, err = a.readLines(); err != nil {
					return err
				}
			}
			client, err := a.connect(cmd.Context(), &flags, &req)
			if err != nil {
				return err
			}
			return a.printReply(cmd.Context(), client, &req)
		},
	}
	flags.register(cmd)
	cmd.Flags().IntVar(&req.Dimensions, "dimensions", 0, "length of each vector")
	return cmd
}

// readLines refuses a blank line between others: skipping it would shift every later vector.
func (a *app) readLines() ([]string, error) {
	input, err := a.openInput(nil, "one text a line")
	if err != nil {
		return nil, err
	}
	text, err := readText(input)
	if err != nil || textx.Blank(text) {
		return nil, err
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		if textx.Blank(line) {
			return nil, usageError("line %d is blank, and cannot be embedded", i+1)
		}
	}
	return lines, nil
}

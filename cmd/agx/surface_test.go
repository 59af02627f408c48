package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agx-framework/agx/internal/surface"
)

func TestSurface(t *testing.T) {
	root := new(app).root()
	root.InitDefaultCompletionCmd()
	surface.Check(t, "cli.txt", describeCommand(root))
}

func describeCommand(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	lines := []string{path}
	for _, alias := range cmd.Aliases {
		lines = append(lines, strings.TrimSuffix(path, cmd.Name())+alias)
	}
	describeFlag := func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s, default %q", path, f.Name, cmp.Or(f.Value.Type(), "text"), f.DefValue))
		if f.Shorthand != "" { // on a line of its own, since gaining one is no break
			lines = append(lines, fmt.Sprintf("%s -%s for --%s", path, f.Shorthand, f.Name))
		}
	}
	cmd.LocalFlags().VisitAll(describeFlag)
	cmd.InheritedFlags().VisitAll(describeFlag)
	for _, child := range cmd.Commands() {
		lines = append(lines, describeCommand(child)...)
	}
	return lines
}

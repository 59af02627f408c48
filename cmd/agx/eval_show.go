package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalShowCommand() *cobra.Command {
	var output evalOutput
	var caseName string
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Print an evaluation's result as it stands, or the answers to one case",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEvalFirst,
	}
	output.registerOutput(cmd)
	cmd.Flags().StringVar(&caseName, "case", "", "print the whole answers to the case with this `name`, or start of one")
	completeFlag(cmd, "case", a.completeCases)

	cmd.RunE = a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
		if err := checkNotEmpty(cmd, "junit", "case"); err != nil {
			return err
		}
		stored, err := findEval(ctx, st, args[0], toRead)
		if err != nil {
			return err
		}
		if err := output.saveStored(stored); err != nil {
			return err
		}
		if caseName != "" {
			return a.showCase(stored.Result, caseName, output.asJSON)
		}
		err = a.printEval(stored.Result, output.asJSON)
		a.noteHowToResume(stored.Result, stored.marks)
		return err
	})
	return cmd
}

// saveStored checks and writes the report, if one is asked for.
func (o *evalOutput) saveStored(stored *storedEval) error {
	if err := o.checkJUnit(); err != nil {
		return err
	}
	return o.writeJUnit(stored.Result)
}

// findCase also takes the start of a name, since a table cuts long ones.
func findCase(res *eval.Result, typed string) (eval.CaseResult, error) {
	var names []string
	var begun []eval.CaseResult
	for _, c := range res.Cases {
		if c.Name == typed {
			return c, nil
		}
		if strings.HasPrefix(strings.ToLower(c.Name), strings.ToLower(strings.TrimSuffix(typed, "…"))) {
			begun = append(begun, c)
		}
		names = append(names, c.Name)
	}
	switch len(begun) {
	case 0:
		return eval.CaseResult{}, usageError("no case is named %q%s", typed, textx.Suggest(typed, names))
	case 1:
		return begun[0], nil
	}
	const format = "%d cases begin with %q, such as %q and %q; give more of the name"
	return eval.CaseResult{}, usageError(format, len(begun), typed, begun[0].Name, begun[1].Name)
}

func (a *app) showCase(res *eval.Result, typed string, asJSON bool) error {
	c, err := findCase(res, typed)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.stdout, c)
	}

	lines := []string{"Case " + oneLine(c.Name), quoteLines(c.Prompt)}
	if c.Stored != nil {
		lines = append(lines, "", "The stored answer, of "+oneLine(c.Stored.Model))
		lines = append(lines, describeOutput(*c.Stored)...)
	}
	hasRepeats := slices.ContainsFunc(c.Trials, func(t eval.Trial) bool { return t.Repeat > 1 })
	for _, trial := range c.Trials {
		who := oneLine(trial.Model)
		if hasRepeats {
			who += fmt.Sprintf(", trial %d", trial.Repeat)
		}
		lines = append(lines, "", who+": "+string(trial.Outcome))
		lines = append(lines, describeTrial(trial)...)
	}
	return a.printf("%s\n", strings.Join(lines, "\n"))
}

func oneLine(text string) string { return display.Line(text, len(text)) }

// quoteLines puts a bar before each line of a text, so that none can pass for AGX's own.
func quoteLines(text string) string {
	const bar = "  | "
	return bar + strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n"+bar)
}

func describeTrial(trial eval.Trial) []string {
	if trial.Outcome == eval.Pending && trial.Checks == nil { // with checks it has its answer, and waits for the judge
		return nil
	}
	lines := describeOutput(trial.Output)
	if trial.Error != nil {
		lines = append(lines, "  error: "+oneLine(trial.Error.Error()))
	}
	for _, found := range trial.Checks {
		line := found.Check + ": " + string(found.Outcome)
		if found.Judge != "" {
			line += ", by the judge " + found.Judge
		}
		if found.Detail != "" {
			line += ": " + found.Detail
		}
		lines = append(lines, "  "+oneLine(line))
	}
	return lines
}

func describeOutput(out eval.Output) (lines []string) {
	if out.Text != "" {
		lines = append(lines, quoteLines(out.Text))
	}
	for _, call := range out.Calls {
		arguments := display.PrintableJSON(jsonx.Compact(jsonx.Value(call.Arguments)))
		lines = append(lines, fmt.Sprintf("  calls %s %s", oneLine(call.Name), arguments))
	}
	cost := "$" + out.USD.String()
	if out.Unpriced {
		cost = "unknown"
	}
	lines = append(lines, fmt.Sprintf("  cost %s, time %s", cost, display.Seconds(out.Seconds)))
	if out.Run != "" {
		lines = append(lines, "  its steps: agx agent show "+oneLine(out.Run))
	}
	for _, warning := range out.Warnings {
		lines = append(lines, "  warning: "+oneLine(warning))
	}
	return lines
}

package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

func (a *app) agentSignalCommand() *cobra.Command {
	var signal agent.Signal
	var value string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "signal RUN_ID --step STEP --value JSON",
		Short: "Give a workflow's wait its value, also before the wait has begun",
		Args:  cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&signal.Step, "step", "", "the wait's whole `id`, as in receipts[3]/manager")
	flags.StringVar(&value, "value", "", "the value as `JSON`, or - to read it from standard input")
	flags.StringVar(&signal.IdempotencyKey, "idempotency-key", "", "a second command with the same `key` sends nothing")
	addJSONFlag(cmd, &asJSON)

	cmd.RunE = a.withRuns(func(ctx context.Context, runs *agent.Runner, args []string) (err error) {
		if signal.Step == "" || value == "" {
			return usageError("give the wait's id with --step, and its value with --value")
		}
		signal.Value, err = a.readSignalValue(value)
		if err != nil {
			return err
		}
		signal.By = userName()

		id, err := runID(ctx, runs, args[0], toChange)
		if err != nil {
			return err
		}
		a.noteWholeID("Run", args[0], id)
		run, err := runs.Signal(ctx, id, signal)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(a.stdout, run)
		}
		a.noteSignal(run, signal.Step)
		return nil
	})
	return cmd
}

// readSignalValue takes what --value has. It does not take a bare word for a string, since true and 7 would not be.
func (a *app) readSignalValue(typed string) (json.RawMessage, error) {
	if typed == stdinPath {
		data, err := readAll(a.stdin)
		if err != nil {
			return nil, err
		}
		data = textx.DocumentToUTF8(data)
		return data, checkText("the value", data)
	}
	if err := checkTyped(typed); err != nil {
		return nil, err
	}
	if !jsonx.Value(typed).Valid() {
		return nil, usageError(`--value takes JSON, as in true, 7, '"some text"' or '{"total":7}'`)
	}
	return json.RawMessage(typed), nil
}

// noteSignal says what has become of a signal. One for a mistyped step is kept like any early one, so that must show.
func (a *app) noteSignal(run *agent.Run, step string) {
	if !slices.Contains(run.Signals, step) {
		a.note("Recorded. %s", whoGoesOn(run))
		return
	}
	var waits []string
	for _, waiting := range run.Waiting {
		waits = append(waits, waiting.Call)
	}
	a.note("Kept, since the run has not come to a step %q%s", step, textx.Suggest(step, waits))
}

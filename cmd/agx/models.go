package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON, withRetired bool
	cmd := &cobra.Command{
		Use:   "models [WORD]",
		Short: "List the known models, with limits and prices",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			models, err := a.findModels(strings.Join(args, ""), withRetired)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, models)
			}
			return a.printModels(models)
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&withRetired, "all", false, "also list the models that have closed")
	return cmd
}

// findModels returns the models that have a word in their name, their provider or their type.
func (a *app) findModels(word string, withRetired bool) ([]agx.ModelInfo, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	known, err := cfg.Catalog()
	if err != nil {
		return nil, err
	}

	return slices.DeleteFunc(known.Models(), func(model agx.ModelInfo) bool {
		if isRetired(model) && !withRetired {
			return true
		}
		description := model.Name + " " + model.Provider + " " + string(model.Type)
		return !strings.Contains(strings.ToLower(description), strings.ToLower(word))
	}), nil
}

func isRetired(model agx.ModelInfo) bool { return model.Closes == "past" }

func (a *app) printModels(models []agx.ModelInfo) error {
	rows := [][]string{
		{"MODEL", "PROVIDER", "TYPE", "CONTEXT", "OUTPUT", "$/MTOK IN", "$/MTOK OUT", "CLOSES", "NEXT PRICE"},
	}
	for _, model := range models {
		inputRate, outputRate := formatRates(model.Price)
		retirement := model.Closes
		if model.Successor != "" {
			retirement += " → " + model.Successor
		}
		rows = append(rows, []string{
			model.Name,
			model.Provider,
			string(model.Type),
			formatLimit(model.ContextWindow),
			formatLimit(model.MaxOutputTokens),
			inputRate,
			outputRate,
			retirement,
			formatChange(model.Price),
		})
	}
	err := a.printTable(rows)
	if slices.ContainsFunc(models, func(model agx.ModelInfo) bool { return model.Closes != "" && answersInText(model) }) {
		a.note("To compare a successor on your own calls: agx eval --from-store --from-model MODEL --model SUCCESSOR")
	}
	return err
}

// formatChange describes a change of price that is still to come, or returns "". The price may be nil.
func formatChange(price *agx.Price) string {
	if price == nil || price.Change == nil {
		return ""
	}
	input, output := formatRates(&agx.Price{Rates: price.Change.Rates})
	return fmt.Sprintf("%s in, %s out from %s", cmp.Or(input, "?"), cmp.Or(output, "?"), price.Change.From)
}

// formatRates leaves a rate empty if it is unknown. The price may be nil.
func formatRates(price *agx.Price) (input, output string) {
	if price == nil {
		return "", ""
	}
	switch {
	case price.Input != nil:
		input = price.Input.String()
	case price.PerMinute != nil:
		input = price.PerMinute.String() + "/min"
	}
	if price.Output != nil {
		output = price.Output.String()
	}
	return input, output
}

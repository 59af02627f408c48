package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "models [WORD]",
		Short: "List the known models, with limits and prices",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			known, err := cfg.Catalog()
			if err != nil {
				return err
			}
			word := strings.ToLower(strings.Join(args, ""))
			models := slices.DeleteFunc(known.Models(), func(m agx.ModelInfo) bool {
				return (m.Closes == "past" && !all) || !strings.Contains(strings.ToLower(m.Name+" "+m.Provider+" "+string(m.Type)), word)
			})
			if asJSON {
				return printJSON(a.stdout, models)
			}
			return a.printTable(modelRows(models))
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&all, "all", false, "also list the models that have closed")
	return cmd
}

func modelRows(models []agx.ModelInfo) [][]string {
	count := func(n int) string { return strings.TrimLeft(strconv.Itoa(n), "0") }
	rate := func(usd *agx.USD) string {
		if usd == nil {
			return ""
		}
		return usd.String()
	}
	rows := [][]string{{"MODEL", "PROVIDER", "TYPE", "CONTEXT", "OUTPUT", "$/MTOK IN", "$/MTOK OUT", "CLOSES"}}
	for _, m := range models {
		var in, out string
		if p := m.Price; p != nil {
			if in, out = rate(p.Input), rate(p.Output); in == "" && p.PerMinute != nil {
				in = rate(p.PerMinute) + "/min"
			}
		}
		if m.Successor != "" {
			m.Closes += " → " + m.Successor
		}
		rows = append(rows, []string{m.Name, m.Provider, string(m.Type), count(m.ContextWindow), count(m.MaxOutputTokens), in, out, m.Closes})
	}
	return rows
}

func completeModels(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, m := range catalog.Default().Models() {
		if m.Closes != "past" {
			names = append(names, m.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/secret"
)

// verdict says how a check came out.
type verdict string

const (
	verdictOK verdict = "ok"
	// verdictUnused is that of a provider which has no key, and which nothing needs.
	verdictUnused  verdict = "unused"
	verdictWarning verdict = "warning"
	verdictError   verdict = "error"
)

// finding is a line of the doctor's report.
type finding struct {
	// Kind is config, store, template, team, provider, model or ping.
	Kind string `json:"kind"`
	// Name is a path, an address with no secret, or a name.
	Name   string  `json:"name"`
	Status verdict `json:"status"`
	// Detail is for people.
	Detail string `json:"detail"`

	// These are for a provider.
	Address string   `json:"address,omitzero"`
	Key     keyState `json:"key,omitzero"`

	// These are for a model.
	UsedBy    []string `json:"used_by,omitempty"`
	Closes    string   `json:"closes,omitzero"`
	Successor string   `json:"successor,omitzero"`
}

func (f finding) with(status verdict, detail string) finding {
	f.Status = status
	f.Detail = detail
	return f
}

// failedWith masks the error's text, which may quote a file or a provider. It spares a store's path, which is hidden
// from tools, but is this finding's very name.
func (f finding) failedWith(err error) finding {
	text := err.Error()
	if e := agx.AsError(err); e.Kind == agx.KindInvalidInput && e.Path != "" {
		text = e.Path + ": " + e.Message
	}
	pieces := []string{text}
	if f.Kind == "store" && filepath.IsAbs(f.Name) {
		pieces = strings.Split(text, f.Name)
	}
	for i, piece := range pieces {
		pieces[i] = secret.Redact(piece)
	}
	return f.with(verdictError, strings.Join(pieces, f.Name))
}

type doctorFlags struct{ asJSON, strict, ping bool }

func (a *app) doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [TEAM.yaml]...",
		Short: "Check the configuration, the store, the keys and the models",
		Long: `Check the configuration, the store, the providers' keys, and the models that the configuration, the
templates and the given team files name. It changes nothing, and without --ping it calls no provider and
looks for no cloud's credentials.

Exits 0 if it finds no error, and 1 if it does.`,
		RunE: func(cmd *cobra.Command, teamFiles []string) error {
			return a.printFindings(a.examine(cmd.Context(), teamFiles, f.ping), f)
		},
	}
	addJSONFlag(cmd, &f.asJSON)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "exit with 1 after a warning too")
	cmd.Flags().BoolVar(&f.ping, "ping", false, "send each model of text one short request, which is paid for")
	return cmd
}

// examine makes every check that the earlier ones leave possible.
func (a *app) examine(ctx context.Context, teamFiles []string, ping bool) []finding {
	configFinding := a.checkConfig()
	findings := []finding{configFinding, checkStore(ctx, a.config)}
	if a.config == nil {
		a.config = new(config.Config)
	}
	opts := a.teamOptions() // from here on, the configuration's secrets are masked

	uses := usesInConfig(a.config)
	uses, templateFindings := addTemplates(uses)
	uses, teamFindings := addTeams(uses, teamFiles, opts)
	findings = slices.Concat(findings, templateFindings, teamFindings)

	if configFinding.Status == verdictError { // nobody can say where a name leads, but the environment still has keys
		return append(findings, checkProvidersAndModels(ctx, new(config.Config), nil, false)...)
	}
	return append(findings, checkProvidersAndModels(ctx, a.config, uses, ping)...)
}

// checkConfig leaves a.config nil if the file cannot be read.
func (a *app) checkConfig() finding {
	found := finding{Kind: "config", Name: config.File(a.configPath)}
	cfg, err := a.loadConfig()
	if err == nil {
		_, err = cfg.Client()
	}
	switch {
	case err != nil:
		return found.failedWith(err)
	case found.Name == "":
		return found.with(verdictOK, "there is no agx.yaml, so the defaults hold")
	}
	return found.with(verdictOK, "it loads")
}

func (a *app) printFindings(findings []finding, f doctorFlags) (err error) {
	fails := func(found finding) bool {
		return found.Status == verdictError || (f.strict && found.Status == verdictWarning)
	}
	passed := !slices.ContainsFunc(findings, fails)

	if f.asJSON {
		type report struct {
			OK     bool      `json:"ok"`
			Checks []finding `json:"checks"`
		}
		err = printJSON(a.stdout, report{OK: passed, Checks: findings})
	} else {
		err = a.printFindingLines(findings)
	}
	if err == nil && !passed {
		return exitStatus(exitFailed)
	}
	return err
}

// printFindingLines is not printTable, which would cut a path or an error short.
func (a *app) printFindingLines(findings []finding) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, display.ColumnGap, ' ', 0)
	for _, found := range findings {
		text := found.Detail
		if !strings.HasPrefix(text, found.Name) {
			text = found.Name + ": " + text
		}
		oneLine := strings.NewReplacer("\n", " ", "\t", " ").Replace(text)
		fmt.Fprintf(table, "%s\t%s\t%s\n", found.Status, found.Kind, display.Printable(oneLine))
	}
	return table.Flush()
}

package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/internal/textx"
)

func (a *app) templatesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "templates",
		Short: "Save prompts with parameters, for ask --template",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cmd.AddCommand(a.templatesSaveCommand(), a.templatesListCommand(), a.templatesShowCommand())
	return cmd
}

type saveFlags struct {
	settings
	model, system, schema string
	defaults              pairsValue
	force                 bool
}

func (a *app) templatesSaveCommand() *cobra.Command {
	f := saveFlags{defaults: pairsValue{}}
	cmd := &cobra.Command{
		Use:   "save NAME [PROMPT|-]",
		Short: "Save a prompt, a system prompt, a model and settings under a name",
		Long: `Save a template. In its prompt and its system prompt, {{name}} is a parameter, and {{input}} gets
the piped text and the words of agx ask. With - the prompt is read from standard input.`,
		Example: `  agx templates save translate "Put this into {{language}}: {{input}}" -p language=French`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.saveFromFlags(&f, args[0], strings.Join(args[1:], " "))
		},
	}
	f.register(cmd)
	addSystemAndSchemaFlags(cmd, &f.system, &f.schema)
	flags := cmd.Flags()
	flags.StringVarP(&f.model, "model", "m", "", "model's `name`, or provider:name")
	completeFlag(cmd, "model", completeModels)
	flags.VarP(f.defaults, "param", "p", "a parameter's default, as `name=value`; may be repeated")
	flags.BoolVar(&f.force, "force", false, "replace the template that has this name")
	return cmd
}

func (a *app) saveFromFlags(f *saveFlags, name, prompt string) error {
	if err := checkTyped(prompt, f.system, f.model); err != nil {
		return err
	}
	if prompt == stdinPath {
		data, err := readAll(a.stdin)
		if err != nil {
			return err
		}
		data = textx.ToUTF8(data)
		if err := checkText("standard input", data); err != nil {
			return err
		}
		prompt = strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	}
	t, err := f.template(name, prompt)
	if err != nil {
		return err
	}

	// A pipe is not read unasked, since it may be a script's own input.
	if prompt == "" && !isTerminal(a.stdin) {
		if f.force && hasPrompt(name) {
			return usageError(`the template %s would lose its prompt; give - to read one from standard input, `+
				`or delete its file first`, name)
		}
		a.note("It has no prompt. To read one from standard input, give -")
	}
	path, err := saveTemplate(t, f.force)
	if err != nil {
		return err
	}
	a.note("Saved %s", path)
	if len(t.parameters()) > 0 {
		a.note("Its parameters: %s", formatParameters(t))
	}
	return nil
}

// hasPrompt reports whether there is a template with this name that loads and has one.
func hasPrompt(name string) bool {
	t, err := loadTemplate(name)
	return err == nil && t.Prompt != ""
}

func (f *saveFlags) template(name, prompt string) (t *template, err error) {
	t = &template{
		Prompt:   templateText(prompt),
		System:   templateText(f.system),
		Defaults: map[string]templateText{},
		Model:    f.model,
		settings: f.settings,
		name:     name,
	}
	t.Schema, err = readSchema(f.schema)
	if err != nil {
		return nil, err
	}
	defaults, err := t.values(f.defaults)
	if err != nil {
		return nil, err
	}
	for parameter, value := range defaults {
		t.Defaults[parameter] = templateText(value)
	}
	if err := t.check(); err != nil {
		return nil, err
	}

	if t.isEmpty() {
		return nil, usageError("there is nothing to save; give a prompt, - to read one from standard input, or a flag")
	}
	return t, nil
}

// templateJSON is a template as --json prints it. One that does not load has an error in place of its content.
type templateJSON struct {
	Name       string   `json:"name"`
	Path       string   `json:"path"`
	Parameters []string `json:"parameters,omitzero"`
	template
	Error string `json:"error,omitzero"`
}

func describeTemplate(t *template) templateJSON {
	return templateJSON{Name: t.name, Path: t.path, Parameters: t.parameters(), template: *t}
}

func (a *app) templatesListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the templates",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.listTemplates(asJSON) },
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// listTemplates goes on past a file that does not load, so that one mistake hides no others.
func (a *app) listTemplates(asJSON bool) error {
	files, err := templateFiles()
	if err != nil {
		return err
	}
	described := []templateJSON{}
	rows := [][]string{{"NAME", "MODEL", "PARAMETERS", "PROMPT"}}
	for _, file := range files {
		t, err := readTemplate(file)
		if err != nil {
			a.note("warning: %v", err)
			described = append(described, templateJSON{Name: file.name, Path: file.path, Error: err.Error()})
			continue
		}
		described = append(described, describeTemplate(t))
		rows = append(rows, []string{t.name, t.Model, formatParameters(t), string(cmp.Or(t.Prompt, t.System))})
	}

	switch {
	case asJSON:
		return printJSON(a.stdout, described)
	case len(files) == 0:
		a.note(`No templates found. Save one with: agx templates save NAME "Summarise this: {{input}}"`)
		return nil
	}
	return a.printTable(rows)
}

// formatParameters gives each its default, if it has one.
func formatParameters(t *template) string {
	defaults := t.defaults()
	names := t.parameters()
	for i, name := range names {
		if value, has := defaults[name]; has {
			names[i] += "=" + shellWord(value)
		}
	}
	return strings.Join(names, ",")
}

func (a *app) templatesShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show NAME",
		Short:             "Print a template, and where its file is",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTemplates,
		RunE: func(_ *cobra.Command, args []string) error {
			t, err := loadTemplate(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, describeTemplate(t))
			}
			text, err := t.asYAML()
			if err != nil {
				return err
			}
			a.note("# %s", t.path)
			return a.printf("%s", text)
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

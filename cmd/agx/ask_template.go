package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/textx"
)

// loadTemplate returns the template that --template names, or nil.
func (f *askFlags) loadTemplate() (*template, error) {
	switch {
	case f.cmd.Flags().Changed("template"):
		return loadTemplate(f.template)
	case len(f.params) > 0:
		return nil, usageError("--param fills in a template, so it needs --template")
	}
	return nil, nil
}

// useTemplate gives a question its prompt, and fills in the flags that were not given.
func (f *askFlags) useTemplate(saved *template, q *question, piped, words string) error {
	values, err := saved.values(f.params)
	if err != nil {
		return err
	}
	t := *saved
	if f.cmd.Flags().Changed("system") { // its parameters are then not needed
		t.System = ""
	}

	takesInput := slices.Contains(t.parameters(), inputParameter)
	if input := paragraphs(piped, words); takesInput && input != "" {
		if slices.ContainsFunc(slices.Collect(maps.Keys(f.params)), isInputParameter) {
			return usageError("the parameter %s is given twice: by --param, and by a prompt or a pipe", inputParameter)
		}
		values[inputParameter] = input
	}
	if err := t.checkComplete(values); err != nil {
		return err
	}

	q.prompt = t.Prompt.fill(values)
	if !takesInput {
		q.prompt = paragraphs(piped, q.prompt, words)
	}
	f.system = cmp.Or(f.system, t.System.fill(values))
	f.model = cmp.Or(f.model, t.Model)
	f.settings = f.or(t.settings)
	if !f.cmd.Flags().Changed("schema") {
		q.req.Schema = t.Schema
	}
	return nil
}

func isInputParameter(name string) bool { return strings.EqualFold(name, inputParameter) }

// paragraphs joins the texts that are not blank.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if !textx.Blank(text) {
			kept = append(kept, strings.TrimRight(text, "\r\n"))
		}
	}
	return strings.Join(kept, "\n\n")
}

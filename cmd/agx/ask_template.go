package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/textx"
)

// loadTemplate returns the template that --template names, or else an empty one.
func (f *askFlags) loadTemplate() (*template, error) {
	switch {
	case f.cmd.Flags().Changed("template"):
		return loadTemplate(f.template)
	case len(f.params) > 0:
		return nil, usageError("--param fills in a template, so it needs --template")
	}
	return new(template), nil
}

// settingsOver returns the flags' settings, with a template's in place of those that are not given.
func (f *askFlags) settingsOver(t *template) settings {
	saved := t.settings
	if f.model != "" || f.provider != "" || f.baseURL != "" { // the user has said where the prompt may go
		saved.Fallback = nil
	}
	return f.or(saved)
}

// fillPrompts makes the prompt and the system prompt of the flags, the input and a template.
func (f *askFlags) fillPrompts(saved *template, piped, words string, hasFiles bool) (prompt, system string, err error) {
	values, err := saved.values(f.params)
	if err != nil {
		return "", "", err
	}
	t := *saved
	if f.cmd.Flags().Changed("system") { // its parameters are then not needed
		t.System = ""
	}

	takesInput := slices.Contains(t.parameters(), inputParameter)
	input := paragraphs(piped, words)
	if takesInput && input != "" {
		if slices.ContainsFunc(slices.Collect(maps.Keys(f.params)), isInputParameter) {
			const format = "the parameter %s is given twice: by --param, and by a prompt or a pipe"
			return "", "", usageError(format, inputParameter)
		}
		values[inputParameter] = input
	}
	if _, hasInput := values[inputParameter]; hasFiles && !hasInput { // the files are the input
		values[inputParameter] = ""
	}
	if err := t.checkComplete(values); err != nil {
		return "", "", err
	}

	prompt = t.Prompt.fill(values)
	if !takesInput {
		prompt = paragraphs(piped, prompt, words)
	}
	if input != "" && textx.Blank(prompt) && !hasFiles {
		return "", "", usageError("the template %s puts {{input}} in its system prompt, and so needs a prompt too", t.name)
	}
	return prompt, cmp.Or(f.system, t.System.fill(values)), nil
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

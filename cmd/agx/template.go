package main

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// inputParameter gets the piped text and the words of the command line.
const inputParameter = "input"

// placeholder matches {{name}}. Prose and code are full of dollars and braces, so nothing else is special, and there is
// no escape that a path or a regular expression could contain by chance.
var placeholder = regexp.MustCompile(`\{\{[\pL_][\pL\pM\pN_-]*\}\}`)

// template is a saved prompt, as its file has it. The names of its parameters match in any letter case.
type template struct {
	Prompt   templateText            `json:"prompt,omitzero"`
	System   templateText            `json:"system,omitzero"`
	Defaults map[string]templateText `json:"defaults,omitempty"`
	Model    string                  `json:"model,omitzero"`
	settings
	Schema json.RawMessage `json:"schema,omitzero"`

	name, path string
}

// templateText reads any scalar as text, since YAML makes a number of a value such as 5. Null is empty.
type templateText string

func (t *templateText) UnmarshalJSON(data []byte) error {
	switch value := jsonx.Value(data); value.Kind() {
	case '{', '[':
		return errors.New("expected text; put it in quotes if it begins with a brace or a bracket, or has a colon")
	case '"', 'n':
		*t = templateText(value.Text())
	default:
		*t = templateText(data)
	}
	return nil
}

// fill replaces the placeholders in one pass, so a value is never read for more.
func (t templateText) fill(values map[string]string) string {
	return placeholder.ReplaceAllStringFunc(string(t), func(match string) string { return values[parameterIn(match)] })
}

func parameterIn(match string) string { return strings.ToLower(strings.Trim(match, "{}")) }

// readTemplate reads and checks a template's file. An error names the line.
func readTemplate(file templateFile) (*template, error) {
	doc, err := yamlx.ReadFile(file.path)
	if err != nil {
		return nil, err
	}
	t := &template{name: file.name, path: file.path}
	if err := yamlx.Decode(doc, t); err != nil {
		return nil, err
	}
	if !jsonx.Value(t.Schema).Present() {
		t.Schema = nil
	}
	if t.isEmpty() {
		return nil, errs.Invalid(file.path, "the template is empty")
	}
	if err := t.check(); err != nil {
		return nil, doc.Locate(err)
	}
	return t, nil
}

func (t *template) isEmpty() bool {
	content, _ := jsonx.Marshal(t) // what does not encode is not empty
	return string(content) == "{}"
}

// check returns an error whose path is a key of the file.
func (t *template) check() error {
	known := t.parameters()
	seen := map[string]bool{}
	for _, written := range slices.Sorted(maps.Keys(t.Defaults)) {
		name := strings.ToLower(written)
		if !slices.Contains(known, name) {
			return errs.Invalid("defaults."+written, "neither the prompt nor the system prompt has {{%s}}", written)
		}
		if seen[name] {
			return errs.Invalid("defaults."+written, "the parameter has two defaults")
		}
		seen[name] = true
	}
	if t.Schema != nil {
		if _, err := schema.Compile(t.Schema); err != nil {
			return errs.Invalid("schema", "%v", err)
		}
	}
	return t.checkRanges()
}

// parameters returns their names in lower case, sorted.
func (t *template) parameters() []string {
	names := []string{}
	for _, match := range placeholder.FindAllString(string(t.System+"\n"+t.Prompt), -1) {
		names = append(names, parameterIn(match))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// defaults returns them by their names in lower case.
func (t *template) defaults() map[string]string {
	values := map[string]string{}
	for name, value := range t.Defaults {
		values[strings.ToLower(name)] = string(value)
	}
	return values
}

// values returns the defaults, with the given values laid over them.
func (t *template) values(given map[string]string) (map[string]string, error) {
	known := t.parameters()
	values := t.defaults()
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := checkTyped(name, given[name]); err != nil {
			return nil, err
		}
		parameter := strings.ToLower(name)
		if !slices.Contains(known, parameter) {
			return nil, usageError("--param: the template %s has no {{%s}}%s", t.name, name, textx.Suggest(name, known))
		}
		if seen[parameter] {
			return nil, usageError("--param: %s is given twice, in different letter cases", parameter)
		}
		seen[parameter] = true
		values[parameter] = given[name]
	}
	return values, nil
}

// checkComplete names every parameter that has no value.
func (t *template) checkComplete(values map[string]string) error {
	var missing []string
	for _, name := range t.parameters() {
		if _, has := values[name]; has {
			continue
		}
		if name == inputParameter {
			missing = append(missing, "{{input}} (give a prompt, or pipe one in)")
		} else {
			missing = append(missing, "{{"+name+"}} (give -p "+name+"=VALUE)")
		}
	}
	if missing == nil {
		return nil
	}
	return usageError("the template %s has no value for %s", t.name, strings.Join(missing, ", "))
}

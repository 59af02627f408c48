package batch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textfile"
)

// placeholder matches {{name}}. It is looked for in a request's JSON, where two opening braces can only be in a string.
// A name may have whatever a column's heading does, but for what JSON would have escaped.
var placeholder = regexp.MustCompile(`\{\{ *[\pL\pN\pS_#%@(][^{}"\\]*\}\}`)

// template is the JSON of a request with placeholders.
type template struct {
	text string
	// names holds the placeholders' names as they were first written, each once.
	names []string
}

func newTemplate(req *agx.Request) (*template, error) {
	text, err := batchrun.EncodeRequest(req)
	if err != nil {
		return nil, errs.Invalid("template", "%s", agx.AsError(err).Message)
	}
	t := &template{text: string(text)}
	for _, match := range placeholder.FindAllString(t.text, -1) {
		if name := nameIn(match); !t.has(name) {
			t.names = append(t.names, name)
		}
	}
	return t, nil
}

func nameIn(match string) string { return strings.Trim(match, "{} ") }

func (t *template) has(name string) bool {
	folded := textfile.Fold(name)
	return slices.ContainsFunc(t.names, func(known string) bool { return textfile.Fold(known) == folded })
}

// fill takes values by their folded names. Each is escaped, and put in during one pass, so that it can neither leave
// its string nor be read for more placeholders.
func (t *template) fill(values map[string]string) (*agx.Request, error) {
	filled := placeholder.ReplaceAllStringFunc(t.text, func(match string) string {
		quoted := jsonx.Quote(values[textfile.Fold(nameIn(match))])
		return string(quoted[1 : len(quoted)-1])
	})
	return batchrun.DecodeRequest(jsonx.Value(filled))
}

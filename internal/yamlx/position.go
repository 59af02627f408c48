package yamlx

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// mark ties the offset of a key or an item in the JSON to its place in the file.
type mark struct {
	offset int
	at     *token.Position
}

// Locate takes an *agx.Error whose Path is a place in the document, such as agents[0].model. It returns a new error
// whose Path is the file, the line and the column, and whose message begins with the old path.
// It returns any other error as it is, and so does a nil Document.
func (d *Document) Locate(err error) error {
	cause, ok := errors.AsType[*agx.Error](err)
	if !ok || d == nil {
		return err
	}
	return d.errorAtOffset(jsonx.Locate(d.JSON, cause.Path), cause.Path, cause.Message)
}

// errorAtOffset places an error at the last key or item that begins at or before an offset in the JSON.
// What an alias brought in has no marks of its own, so an error there is placed where the alias is used.
func (d *Document) errorAtOffset(offset int, path, reason string) error {
	if path != "" {
		reason = path + ": " + reason
	}
	next := sort.Search(len(d.marks), func(i int) bool { return d.marks[i].offset > offset })
	if next == 0 {
		return d.errorAt(nil, reason)
	}
	return d.errorAt(d.marks[next-1].at, reason)
}

// errorAt returns an error at a place in the file, or about the whole file if at is nil.
func (d *Document) errorAt(at *token.Position, reason string) error {
	if at == nil {
		return errs.Invalid(d.name, "%s", reason)
	}
	// Text that is pasted from a web page often has one, and it looks right.
	if strings.Contains(d.line(at.Line), "\u00a0") {
		reason += " (the line has a no-break space, which YAML does not take for a space)"
	}
	return errs.Invalid(fmt.Sprintf("%s:%d:%d", d.name, at.Line, at.Column), "%s", reason)
}

// line returns a line of the file, counted from 1, or "" if there is none.
func (d *Document) line(number int) string {
	lines := strings.Split(d.text, "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

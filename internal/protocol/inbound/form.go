package inbound

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Field is one of a multipart body's, with no brackets at the end of its name.
type Field struct {
	Name string
	// File holds its value. That has a name only if it was sent as a file.
	File agx.File
}

// FormKeys says how a form's fields are read. Any other is a string.
type FormKeys struct {
	// Files are left out of the body, and Scalars are numbers or flags.
	Files, Scalars, Lists []string
}

// ParseForm begins a request from a form, whose fields become the keys of its body. It returns the files apart.
func ParseForm(fields []Field, keys *FormKeys, limits agx.Limits) (*Request, map[string][]agx.File, error) {
	files := map[string][]agx.File{}
	values := map[string][]jsonx.Value{}
	var names []string
	for _, field := range fields {
		switch {
		case slices.Contains(keys.Files, field.Name):
			files[field.Name] = append(files[field.Name], field.File)
			continue
		case field.File.Name != "":
			return nil, nil, errs.Invalid(field.Name, "this route takes no file under this name")
		case values[field.Name] == nil:
			names = append(names, field.Name)
		}
		value := jsonx.Value(field.File.Data)
		if !slices.Contains(keys.Scalars, field.Name) || !value.Valid() {
			value = jsonx.Quote(string(value))
		}
		values[field.Name] = append(values[field.Name], value)
	}

	var w jsonx.Writer
	w.Open('{')
	for _, name := range names {
		w.Key(name)
		if len(values[name]) == 1 && !slices.Contains(keys.Lists, name) {
			w.Raw(values[name][0])
			continue
		}
		w.Open('[')
		for _, value := range values[name] {
			w.Raw(value)
		}
		w.Close(']')
	}
	in, err := Parse(Chat, w.Close('}').Buf, limits)
	return in, files, err
}

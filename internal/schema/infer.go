package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agx-framework/agx/internal/ids"
)

var inferred sync.Map // reflect.Type to []byte

// For infers the schema of a Go type, as encoding/json reads it.
func For[T any]() ([]byte, error) {
	t := reflect.TypeFor[T]()
	if text, ok := inferred.Load(t); ok {
		return text.([]byte), nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	survey := typeSurvey{state: map[reflect.Type]bool{}, special: map[reflect.Type]*jsonschema.Schema{}}
	survey.visit(t)
	root, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: survey.special})
	if err != nil {
		return nil, err
	}
	mendPointers(root)
	if len(root.Types) == 2 { // null is no answer, though a nil slice marshals so
		root.Type, root.Types = root.Types[1], nil
	}
	if root.Defs, err = survey.definitions(); err != nil {
		return nil, err
	}
	text, err := json.Marshal(root)
	if err == nil {
		inferred.Store(reflect.TypeFor[T](), text)
	}
	return text, err
}

// typeSurvey finds what the inference library cannot do alone: recursive
// structs, and types whose JSON is not what their Go shape suggests.
type typeSurvey struct {
	state     map[reflect.Type]bool // true while the type is being visited
	special   map[reflect.Type]*jsonschema.Schema
	recursive []reflect.Type
}

func definitionName(t reflect.Type, i int) string { return ids.Name(t.Name()) + strconv.Itoa(i+1) }

func (s *typeSurvey) visit(t reflect.Type) {
	if open, seen := s.state[t]; seen {
		if open && s.special[t] == nil {
			s.special[t] = &jsonschema.Schema{Ref: "#/$defs/" + definitionName(t, len(s.recursive))}
			s.recursive = append(s.recursive, t)
		}
		return
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		s.special[t] = &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[json.RawMessage]():
		s.special[t] = &jsonschema.Schema{}
	case t == reflect.TypeFor[json.Number]():
		s.special[t] = &jsonschema.Schema{Type: "number"}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		s.special[t] = &jsonschema.Schema{}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		s.special[t] = &jsonschema.Schema{Type: "string"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.special[t] = &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case kind == reflect.Struct:
		s.state[t] = true
		for _, field := range jsonFields(t) {
			s.visit(field.Type)
		}
		s.state[t] = false
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		if t.Name() != "" { // only a named type can contain itself
			s.state[t] = false
		}
		s.visit(t.Elem())
	}
}

func jsonFields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for _, f := range reflect.VisibleFields(t) {
		if f.IsExported() && !f.Anonymous && f.Tag.Get("json") != "-" {
			fields = append(fields, reflect.StructField{Name: f.Name, Type: f.Type, Tag: f.Tag})
		}
	}
	return fields
}

// definitions infers each recursive struct from an unnamed copy, in which the
// struct itself is already a reference.
func (s *typeSurvey) definitions() (map[string]*jsonschema.Schema, error) {
	if s.recursive == nil {
		return nil, nil
	}
	definitions := map[string]*jsonschema.Schema{}
	for i, t := range s.recursive {
		body, err := jsonschema.ForType(reflect.StructOf(jsonFields(t)), &jsonschema.ForOptions{TypeSchemas: s.special})
		if err != nil {
			return nil, err
		}
		mendPointers(body)
		definitions[definitionName(t, i)] = body
	}
	return definitions, nil
}

// mendPointers undoes the library's "null only" for a pointer to a special type.
func mendPointers(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 1 && s.Types[0] == "null" {
		if s.Types = nil; s.Ref != "" {
			s.Ref, s.AnyOf = "", []*jsonschema.Schema{{Ref: s.Ref}, {Type: "null"}}
		}
	}
	mendPointers(s.Items)
	mendPointers(s.AdditionalProperties)
	for _, property := range s.Properties {
		mendPointers(property)
	}
}

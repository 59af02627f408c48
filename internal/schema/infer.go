package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
)

var inferred sync.Map // reflect.Type to []byte

// For infers the schema of a Go type, as encoding/json reads it.
func For[T any]() ([]byte, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer { // null is no answer
		t = t.Elem()
	}
	if text, ok := inferred.Load(t); ok {
		return text.([]byte), nil
	}
	in := inferrer{root: t, open: map[reflect.Type]bool{}, names: map[reflect.Type]string{}}
	text := in.schema(t)
	if in.err != nil {
		return nil, in.err
	}
	if in.definitions != nil {
		text = text.With("$defs", in.definitions)
	}
	inferred.Store(t, []byte(text))
	return text, nil
}

// inferrer holds the state of one For.
type inferrer struct {
	root        reflect.Type
	open        map[reflect.Type]bool   // the types being described
	names       map[reflect.Type]string // under $defs, of the types that contain themselves
	definitions jsonx.Value
	err         error
}

// schema describes a type in place, or by a reference if it contains itself.
func (in *inferrer) schema(t reflect.Type) jsonx.Value {
	if in.open[t] && t == in.root {
		return reference("#")
	}
	if in.open[t] && in.names[t] == "" {
		in.names[t] = ids.Name(t.Name()) + "_" + strconv.Itoa(len(in.names)+1)
	}
	if in.names[t] == "" {
		in.open[t] = t.Name() != "" // every cycle passes through a named type
		text := in.body(t)
		if in.open[t] = false; in.names[t] == "" {
			return text
		}
		in.definitions = in.definitions.With(in.names[t], text)
	}
	return reference("#/$defs/" + in.names[t])
}

func reference(pointer string) jsonx.Value {
	return new(jsonx.Writer).Open('{').Field("$ref", pointer).Close('}').Buf
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func (in *inferrer) body(t reflect.Type) jsonx.Value {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return jsonx.Value(`{"type":"string","format":"date-time"}`)
	case t == reflect.TypeFor[json.Number]():
		return jsonx.Value(`{"type":"number"}`)
	case implements[json.Unmarshaler](t), kind == reflect.Interface && t.NumMethod() == 0:
		return jsonx.Value(`{}`)
	case implements[encoding.TextUnmarshaler](t), kind == reflect.String:
		return jsonx.Value(`{"type":"string"}`)
	case kind == reflect.Bool:
		return jsonx.Value(`{"type":"boolean"}`)
	case kind == reflect.Float32, kind == reflect.Float64:
		return jsonx.Value(`{"type":"number"}`)
	case isInteger(t):
		return integer(t)
	case kind == reflect.Pointer:
		return orNull(in.schema(t.Elem()))
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !implements[encoding.TextUnmarshaler](t.Elem()):
		return jsonx.Value(`{"type":"string","contentEncoding":"base64"}`)
	case kind == reflect.Slice:
		return fmt.Appendf(nil, `{"type":"array","items":%s}`, in.schema(t.Elem()))
	case kind == reflect.Array:
		return fmt.Appendf(nil, `{"type":"array","items":%s,"minItems":%d,"maxItems":%[2]d}`, in.schema(t.Elem()), t.Len())
	case kind == reflect.Map && (t.Key().Kind() == reflect.String || implements[encoding.TextUnmarshaler](t.Key())):
		return fmt.Appendf(nil, `{"type":"object","additionalProperties":%s}`, in.schema(t.Elem()))
	case kind == reflect.Map && isInteger(t.Key()):
		return fmt.Appendf(nil, `{"type":"object","propertyNames":{"pattern":"^-?[0-9]+$"},"additionalProperties":%s}`, in.schema(t.Elem()))
	case kind == reflect.Struct:
		return in.object(t)
	}
	in.err = fmt.Errorf("JSON cannot be read into the Go type %s", t)
	return jsonx.Value(`{}`)
}

func isInteger(t reflect.Type) bool { return reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint() }

// integer gives bounds only where a model could pass them by accident.
func integer(t reflect.Type) jsonx.Value {
	signed, bits := reflect.Zero(t).CanInt(), t.Bits()
	switch {
	case signed && bits < 64:
		return fmt.Appendf(nil, `{"type":"integer","minimum":%d,"maximum":%d}`, int64(-1)<<(bits-1), int64(1)<<(bits-1)-1)
	case signed:
		return jsonx.Value(`{"type":"integer"}`)
	case bits < 64:
		return fmt.Appendf(nil, `{"type":"integer","minimum":0,"maximum":%d}`, int64(1)<<bits-1)
	}
	return jsonx.Value(`{"type":"integer","minimum":0}`)
}

func orNull(text jsonx.Value) jsonx.Value {
	if string(text) == "{}" || text.Get("type").Kind() == '[' {
		return text
	}
	return nullable(text)
}

func (in *inferrer) object(t reflect.Type) jsonx.Value {
	var w jsonx.Writer
	var required []string
	w.Open('{').Field("type", "object").Key("properties").Open('{')
	for _, f := range jsonFields(t) {
		text := in.schema(f.Type)
		if slices.Contains(f.options, "string") {
			text = quoted(text)
		}
		if description := f.Tag.Get("jsonschema"); description != "" {
			text = text.With("description", jsonx.Quote(description))
		}
		if !slices.Contains(f.options, "omitempty") && !slices.Contains(f.options, "omitzero") {
			required = append(required, f.key)
		}
		w.Key(f.key).Raw(text)
	}
	return w.Close('}').Key("required").Strings(required).Key("additionalProperties").Bool(false).Close('}').Buf
}

var quotedPatterns = map[string]string{
	"integer": `^-?[0-9]+$`, "number": `^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$`, "boolean": `^(true|false)$`,
}

// quoted describes a field with the option ",string", whose value stands inside a string.
func quoted(text jsonx.Value) jsonx.Value {
	types := text.Get("type")
	pattern := quotedPatterns[types.Text()+types.First().Text()]
	if pattern == "" {
		return text
	}
	text = new(jsonx.Writer).Open('{').Field("type", "string").Field("pattern", pattern).Close('}').Buf
	if types.Kind() == '[' {
		return nullable(text)
	}
	return text
}

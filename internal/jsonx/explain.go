package jsonx

import (
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/textx"
)

// Fault is a decoding error in the terms of the person who wrote the JSON.
type Fault struct {
	// Offset is where in the text the decoder stopped.
	Offset int
	// Path is as in messages[0].content.
	Path string
	// Problem says what was wrong there, with no Go type in it.
	Problem string
}

// Explain finds the place and the cause of an error from this package's decoders.
func Explain(err error) Fault {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(syntax)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return Fault{
			Offset:  int(semantic.ByteOffset),
			Path:    pathOf(semantic.JSONPointer),
			Problem: describeMismatch(semantic),
		}
	}
	return Fault{Problem: err.Error()}
}

// ExplainNested is Explain for a type whose parts decode themselves. The library reports a repeated
// key within such a part from the start of that part, so the two places are added up.
func ExplainNested(err error) Fault {
	outer, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Explain(err)
	}
	inner, ok := errors.AsType[*jsontext.SyntacticError](outer.Err)
	if !ok {
		return Explain(err)
	}
	return explainSyntax(&jsontext.SyntacticError{
		ByteOffset:  outer.ByteOffset + inner.ByteOffset,
		JSONPointer: outer.JSONPointer + inner.JSONPointer,
		Err:         inner.Err,
	})
}

func explainSyntax(err *jsontext.SyntacticError) Fault {
	fault := Fault{Offset: int(err.ByteOffset), Path: pathOf(err.JSONPointer), Problem: err.Err.Error()}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		fault.Problem = "this key is given twice"
	}
	return fault
}

// describeMismatch says how valid JSON fails to fit a Go type.
func describeMismatch(err *json.SemanticError) string {
	switch {
	case errors.Is(err.Err, json.ErrUnknownName):
		if err.GoType == nil || err.GoType.Kind() != reflect.Struct {
			return "unknown key"
		}
		return "unknown key" + textx.Suggest(err.JSONPointer.LastToken(), keysOf(err.GoType))
	case err.Err != nil && len(err.JSONValue) == 0: // from a type's own UnmarshalJSON
		return err.Err.Error()
	}
	return "expected " + describeType(err.GoType) + ", found " + describeValue(err)
}

// pathOf spells the pointer /messages/0/content as messages[0].content.
func pathOf(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		switch {
		case token != "" && strings.Trim(token, "0123456789") == "":
			path.WriteString("[" + token + "]")
		case path.Len() > 0:
			path.WriteString("." + token)
		default:
			path.WriteString(token)
		}
	}
	return path.String()
}

func describeType(t reflect.Type) string {
	if t == nil {
		return "another value"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}

func describeValue(e *json.SemanticError) string {
	switch e.JSONKind {
	case '"':
		return "a string"
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '0':
		if n := len(e.JSONValue); n > 0 && n < 40 {
			return string(e.JSONValue)
		}
		return "a number"
	}
	return e.JSONKind.String()
}

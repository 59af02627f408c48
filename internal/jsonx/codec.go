package jsonx

import (
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/textx"
)

var (
	// Half a surrogate pair or a repeated key must not fail a reply that was paid for.
	tolerant = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	writing  = json.JoinOptions(tolerant, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	// People write max_tokens, MaxTokens and maxTokens; all are one key.
	asPeopleWrite = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))
)

// Marshal encodes v compactly, with map keys sorted.
func Marshal[T any](v T) ([]byte, error) { return json.Marshal(v, writing) }

// Unmarshal decodes JSON that a program wrote. Unknown keys are skipped.
func Unmarshal[T any](data []byte, v *T) error { return json.Unmarshal(data, v, tolerant) }

// UnmarshalStrict decodes JSON that a person wrote, and refuses unknown keys.
func UnmarshalStrict[T any](data []byte, v *T) error {
	return json.Unmarshal(data, v, asPeopleWrite, json.RejectUnknownMembers(true))
}

// UnmarshalOpen decodes an object into the struct known, and keeps the members
// that it has no field for, as an object, in extra.
func UnmarshalOpen[T any, E ~string](data []byte, known *T, extra *E) error {
	open := struct {
		Known *T             `json:",embed"`
		Rest  jsontext.Value `json:",embed"`
	}{Known: known}
	if err := json.Unmarshal(data, &open, asPeopleWrite); err != nil {
		return err
	}
	*extra = ""
	if len(open.Rest) > 0 {
		*extra = E(Compact(Value(open.Rest)))
	}
	return nil
}

// MarshalOpen is the inverse of UnmarshalOpen.
func MarshalOpen[T any, E ~string](known T, extra E) ([]byte, error) {
	data, err := Marshal(known)
	if err != nil || extra == "" {
		return data, err
	}
	w := Writer{Buf: data[:len(data)-1]}
	return w.Members(Value(extra)).Close('}').Buf, nil
}

// KeysOf lists the JSON keys of the struct T.
func KeysOf[T any]() []string { return keysOf(reflect.TypeFor[T]()) }

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys = append(keys, name)
		}
	}
	return keys
}

// Fault is a decoding error in a reader's terms.
type Fault struct {
	Offset  int
	Path    string // as in messages[0].content
	Problem string
}

// Explain finds the place and the cause of an error from this package's decoders.
func Explain(err error) Fault {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		problem := syntax.Err.Error()
		if errors.Is(err, jsontext.ErrDuplicateName) {
			problem = "this key is given twice"
		}
		return Fault{int(syntax.ByteOffset), pathOf(syntax.JSONPointer), problem}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Fault{Problem: err.Error()}
	}
	fault := Fault{Offset: int(semantic.ByteOffset), Path: pathOf(semantic.JSONPointer)}
	switch cause := semantic.Err; {
	case errors.Is(cause, json.ErrUnknownName):
		fault.Problem = "unknown key"
		if semantic.GoType != nil && semantic.GoType.Kind() == reflect.Struct {
			fault.Problem += textx.Suggest(semantic.JSONPointer.LastToken(), keysOf(semantic.GoType))
		}
	case cause != nil && len(semantic.JSONValue) == 0:
		fault.Problem = cause.Error()
	default:
		fault.Problem = "expected " + describeType(semantic.GoType) + ", found " + describeValue(semantic)
	}
	return fault
}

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

package jsonx

import (
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// MarshalTo is Marshal to a writer. It holds little more than the largest item of a list at a time.
func MarshalTo[T any](w io.Writer, v T) error { return json.MarshalWrite(w, v, writing) }

// Unmarshal decodes JSON that a program wrote. Unknown keys are skipped.
func Unmarshal[T any](data []byte, v *T) error { return json.Unmarshal(data, v, tolerant) }

// UnmarshalEdited decodes JSON that a program wrote, and that a person may have changed. It refuses unknown keys.
func UnmarshalEdited[T any](data []byte, v *T) error {
	return json.Unmarshal(data, v, tolerant, json.RejectUnknownMembers(true))
}

// UnmarshalStrict decodes JSON that a person wrote, and refuses unknown keys.
func UnmarshalStrict[T any](data []byte, v *T) error {
	err := json.Unmarshal(data, v, asPeopleWrite, json.RejectUnknownMembers(true))
	if isAboutIntegersSpelling(err) {
		return json.Unmarshal(data, v, asPeopleWrite, json.RejectUnknownMembers(true), integersInAnySpelling)
	}
	return err
}

// UnmarshalOpen decodes an object into the struct known, and keeps the members
// that it has no field for, as an object, in extra.
func UnmarshalOpen[T any, E ~string](data []byte, known *T, extra *E) error {
	open := struct {
		Known *T             `json:",embed"`
		Rest  jsontext.Value `json:",embed"`
	}{Known: known}
	err := json.Unmarshal(data, &open, asPeopleWrite)
	if isAboutIntegersSpelling(err) {
		open.Rest = nil
		err = json.Unmarshal(data, &open, asPeopleWrite, integersInAnySpelling)
	}
	if err != nil {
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

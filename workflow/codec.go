package workflow

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
)

// Values are stored as encoding/json writes them, since that is what users' types are made for. A function is always
// given a value as it was read back, so the first pass and a later one cannot differ.

func encode[T any](value T) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(&value) // by its address, so that a method on the pointer is used both ways
	return strings.TrimSuffix(text.String(), "\n"), err
}

// decode refuses what encoding/json would drop without a word: a key with no field, and null for a type without nil.
func decode[T any](text string) (T, error) {
	var value, zero T
	if text == "null" && !takesNull[T]() {
		return zero, fmt.Errorf("it is null, and a %s is wanted", reflect.TypeFor[T]())
	}
	decoder := json.NewDecoder(bytes.NewReader(jsonx.PlainIntegers(jsonx.Value(text))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return zero, err
	}
	if decoder.More() {
		return zero, errors.New("it has more than one JSON value")
	}
	return value, nil
}

// digestOf is the same for all values that JSON cannot hold.
func digestOf[T any](value T) string {
	text, _ := encode(value)
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

func takesNull[T any]() bool {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	}
	return reflect.TypeFor[*T]().Implements(reflect.TypeFor[json.Unmarshaler]())
}

// schemaOf returns nil for a type that has no schema.
func schemaOf[T any]() json.RawMessage {
	text, _ := schema.For[T]()
	return text
}

// A workflow's input and its result are messages, which people and models read. So a string is not quoted there.

func isText[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[string]() }

// asSchemasWant writes a nil slice or map as an empty one, since an inferred schema has no null there.
var asSchemasWant = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv2.FormatNilSliceAsNull(false),
	jsonv2.FormatNilMapAsNull(false),
	jsontext.EscapeForHTML(false),
)

func encodeInput[T any](in T) (string, error) {
	if isText[T]() {
		return reflect.ValueOf(in).String(), nil
	}
	text, err := jsonv2.Marshal(&in, asSchemasWant)
	return string(text), err
}

func resultPart[T any](out T) (agx.Part, error) {
	if isText[T]() {
		return agx.Part{Type: agx.PartText, Text: reflect.ValueOf(out).String()}, nil
	}
	text, err := encode(out)
	if err != nil {
		return agx.Part{}, fmt.Errorf("the workflow's result cannot be stored: %w", err)
	}
	return agx.Part{Type: agx.PartJSON, Text: text}, nil
}

func decodePart[T any](part agx.Part) (T, error) {
	var zero T
	switch wasText := part.Type == agx.PartText; {
	case wasText && !isText[T]():
		return zero, fmt.Errorf("it is text, and a %s is wanted", reflect.TypeFor[T]())
	case !wasText && isText[T]():
		return zero, errors.New("it is JSON, and a string is wanted")
	}
	return decodeMessage[T](part.Text)
}

// textOfResult takes a child workflow's, which is stored as JSON whatever its type.
func textOfResult(output string) (string, error) { return jsonx.Value(output).TextOrRaw(), nil }

func decodeMessage[T any](text string) (T, error) {
	if !isText[T]() {
		return decode[T](text)
	}
	var value T
	reflect.ValueOf(&value).Elem().SetString(text)
	return value, nil
}

// checkInput is for what a schema lets through, such as a number that is too large.
func checkInput[T any](input string) error {
	_, err := decodeMessage[T](input)
	return err
}

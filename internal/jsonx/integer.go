package jsonx

import (
	"errors"
	"math"
	"math/big"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
)

// JSON has one kind of number, and many languages write a whole one as 500.0 or 5e2. The library takes neither for an
// integer. Decoding with unmarshalers of one's own is slower, so it is tried only once such a number has been met.
// Numbers in raw JSON, such as a schema's, keep their digits.

// maxIntegerText bounds the work on a number that came from outside.
const maxIntegerText = 64

var integersInAnySpelling = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(unmarshalInteger[int]),
	json.UnmarshalFunc(unmarshalInteger[int64]),
))

func unmarshalInteger[T int | int64](data []byte, n *T) error {
	if digits, ok := asInteger(data); ok {
		data = digits
	}
	return json.Unmarshal(data, n)
}

// isAboutIntegersSpelling reports whether decoding failed at a whole number where an integer was wanted.
func isAboutIntegersSpelling(err error) bool {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok || (mismatch.GoType != reflect.TypeFor[int]() && mismatch.GoType != reflect.TypeFor[int64]()) {
		return false
	}
	_, isWhole := asInteger(mismatch.JSONValue)
	return isWhole
}

// asInteger returns the digits of a number that is exactly a whole one, and fits in 64 bits.
func asInteger(number []byte) (digits []byte, ok bool) {
	if len(number) > maxIntegerText {
		return nil, false
	}
	// A float is near enough to rule out an exponent that would take long to multiply out.
	rough, err := strconv.ParseFloat(string(number), 64)
	if err != nil || math.Abs(rough) > math.MaxUint64 {
		return nil, false
	}

	exact, ok := new(big.Rat).SetString(string(number))
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return nil, false
	}
	return strconv.AppendInt(nil, exact.Num().Int64(), 10), true
}

package jsonx

import "github.com/go-json-experiment/json/jsontext"

// Minify removes the white space between tokens and, unlike Compact, leaves every escape as it is written.
func Minify(v Value) Value {
	out, err := jsontext.AppendFormat(nil, v, tolerant, jsontext.PreserveRawStrings(true))
	if err != nil {
		return v
	}
	return out
}

package jsonx

import (
	"fmt"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as in "90s".
type Duration time.Duration

// MarshalJSON writes the duration as a string.
func (d Duration) MarshalJSON() ([]byte, error) { return Quote(time.Duration(d).String()), nil }

// UnmarshalJSON refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalJSON(data []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(Value(data).Text(), " ", "")))
	if Value(data).Present() && (err != nil || parsed < 0) {
		return fmt.Errorf("%s is not a duration such as 30s or 5m", data)
	}
	*d = Duration(parsed)
	return nil
}

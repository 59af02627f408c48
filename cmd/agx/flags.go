package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
)

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

// addSimulateFlag also adds --record and --replay, which go wherever it does.
func addSimulateFlag(cmd *cobra.Command, simulate *bool) {
	cmd.Flags().BoolVar(simulate, "simulate", false, "send the wire request to the built-in simulator, with no key")
	addRecordingFlags(cmd)
}

func addFileFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "file", "f", nil, "attach a `file` or a URL; may be repeated")
}

func addSystemAndSchemaFlags(cmd *cobra.Command, system, schema *string) {
	cmd.Flags().StringVarP(system, "system", "s", "", "system prompt")
	cmd.Flags().StringVar(schema, "schema", "", "answer in JSON that fits this schema, a `file` or JSON itself")
}

func addPeriodFlags(cmd *cobra.Command, since, until *time.Time) {
	cmd.Flags().Var(timeValue{since}, "since", "from this day, time or span ago, as in 2026-12-01 or 7d")
	cmd.Flags().Var(timeValue{until}, "until", "before this day, time or span ago")
}

// warnOfEmptyFlags is for a script's unset variable, which changes where a prompt goes. It is no error, since a script
// may mean to pass an optional value that way.
func (a *app) warnOfEmptyFlags(cmd *cobra.Command) {
	for _, name := range []string{"model", "provider", "base-url", "conversation"} {
		flag := cmd.Flags().Lookup(name)
		if flag != nil && flag.Changed && flag.Value.String() == "" {
			a.note("warning: --%s is empty, so it is ignored", name)
		}
	}
}

// checkNotEmpty is for the flags whose empty value, as from a script's unset variable, must not be ignored. The command
// need not have them all.
func checkNotEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) && cmd.Flag(name).Value.String() == "" {
			return usageError("--%s is empty", name)
		}
	}
	return nil
}

// The types below are values of flags. Each one's String gives the default that the help shows, and none has one.

// timeValue takes a day, a time, or a span before the present such as 7d.
type timeValue struct{ at *time.Time }

func (timeValue) Type() string   { return "time" }
func (timeValue) String() string { return "" }

func (v timeValue) Set(text string) (err error) {
	*v.at, err = parseTime(text, func(span time.Duration) time.Time { return time.Now().Add(-span) })
	return err
}

// futureValue takes a day, a time, or a span from the present such as 30d. It refuses one that has passed.
type futureValue struct{ at *time.Time }

func (futureValue) Type() string   { return "time" }
func (futureValue) String() string { return "" }

func (v futureValue) Set(text string) error {
	now := time.Now()
	at, err := parseTime(text, func(span time.Duration) time.Time { return now.Add(span).Truncate(time.Millisecond) })
	if err != nil {
		return err
	}
	if !at.After(now) {
		return errors.New("that time has passed")
	}
	*v.at = at
	return nil
}

// parseTime takes a day, a time, or a span, which it has fromSpan turn into a time.
func parseTime(text string, fromSpan func(time.Duration) time.Time) (time.Time, error) {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}

	span, err := parseSpan(text)
	if err != nil {
		const expected = "expected a day such as 2026-12-01 (UTC), an RFC 3339 time, or a span such as 7d or 2h"
		return time.Time{}, errors.New(expected)
	}
	return fromSpan(span), nil
}

// parseSpan is time.ParseDuration, which also takes a whole number of days.
func parseSpan(text string) (time.Duration, error) {
	count, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	const day = 24 * time.Hour
	days, err := strconv.Atoi(count)
	if err == nil && max(days, -days) > int(math.MaxInt64/day) {
		return 0, errors.New("the span is too long")
	}
	return time.Duration(days) * day, err
}

// dollarsValue takes a limit on spending.
type dollarsValue struct{ usd *agx.USD }

func (dollarsValue) Type() string   { return "dollars" }
func (dollarsValue) String() string { return "" }

func (v dollarsValue) Set(text string) error {
	if err := v.usd.UnmarshalJSON([]byte(text)); err != nil {
		return err
	}
	if v.usd.IsZero() {
		return errors.New("give an amount above 0") // it would be read as no limit
	}
	return nil
}

// pairsValue takes one name=value each time that its flag is given. Unlike pflag's own map, it does not split at
// commas.
type pairsValue map[string]string

func (pairsValue) Type() string   { return "name=value" }
func (pairsValue) String() string { return "" }

func (v pairsValue) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("expected name=value")
	}
	v[name] = value
	return nil
}

// checkedValue hands its text to a function, which checks it and keeps it.
type checkedValue struct {
	// kind is what the help calls the value.
	kind string
	set  func(text string) error
}

func (v checkedValue) Type() string          { return v.kind }
func (checkedValue) String() string          { return "" }
func (v checkedValue) Set(text string) error { return v.set(text) }

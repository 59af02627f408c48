package eval

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// keyRule says whether an object may have keys that the expected one lacks.
type keyRule bool

const (
	moreKeysAllowed keyRule = true
	sameKeys        keyRule = false
)

// mostFaults bounds those that a finding names.
const mostFaults = 5

// faults lists how an answer differs from what was expected.
type faults []string

func (f faults) err() error {
	switch {
	case len(f) == 0:
		return nil
	case len(f) > mostFaults:
		return fmt.Errorf("%s; and %d more", strings.Join(f[:mostFaults], "; "), len(f)-mostFaults)
	}
	return errors.New(strings.Join(f, "; "))
}

// differences compares two valid JSON values. The order of keys and the spelling of numbers and strings do not count.
func differences(want, got jsonx.Value, rule keyRule) faults {
	d := &differ{rule: rule}
	d.compare("", jsonx.Minify(want), jsonx.Minify(got))
	return d.found
}

type differ struct {
	rule  keyRule
	found faults
}

func (d *differ) note(path, format string, args ...any) {
	place := strings.TrimPrefix(path, ".")
	if place == "" {
		place = "the value"
	}
	d.found = append(d.found, textx.Excerpt(place, quoteLength)+" "+fmt.Sprintf(format, args...))
}

func (d *differ) compare(path string, want, got jsonx.Value) {
	switch {
	case want.Kind() == '{' && got.Kind() == '{':
		d.compareObjects(path, want, got)
	case want.Kind() == '[' && got.Kind() == '[':
		d.compareLists(path, want.List(), got.List())
	case !sameScalar(want, got):
		d.note(path, "is %s, and not %s", excerpt(got), excerpt(want))
	}
}

func (d *differ) compareObjects(path string, want, got jsonx.Value) {
	others := maps.Collect(got.Members())
	for key, wanted := range want.Members() {
		value, isThere := others[key]
		delete(others, key)
		if isThere {
			d.compare(path+"."+key, wanted, value)
		} else {
			d.note(path+"."+key, "is missing")
		}
	}
	if d.rule == sameKeys {
		for _, key := range slices.Sorted(maps.Keys(others)) {
			d.note(path+"."+key, "is new")
		}
	}
}

func (d *differ) compareLists(path string, want, got []jsonx.Value) {
	if len(want) != len(got) {
		d.note(path, "has %d items, and not %d", len(got), len(want))
		return
	}
	for i := range want {
		d.compare(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])
	}
}

func sameScalar(a, b jsonx.Value) bool {
	if a.Kind() == '"' && b.Kind() == '"' {
		return a.Text() == b.Text()
	}
	x, isNumber := new(big.Rat).SetString(string(a))
	y, isOtherNumber := new(big.Rat).SetString(string(b))
	if isNumber && isOtherNumber {
		return x.Cmp(y) == 0
	}
	return bytes.Equal(a, b)
}

func excerpt(value jsonx.Value) string { return textx.Excerpt(string(value), quoteLength) }

package server

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
)

// query reads the parameters of a URL. One that is missing gives the zero value. One that is malformed sets err, unless
// an earlier one has, so that a route can read them all and check once.
type query struct {
	values url.Values
	err    error
}

func queryOf(x *httpapi.Exchange) *query { return &query{values: x.R.URL.Query()} }

// exact returns a parameter as it was sent. A second value would be ignored, and so is refused.
func (q *query) exact(name string) string {
	first := q.values.Get(name)
	if slices.ContainsFunc(q.values[name], func(value string) bool { return value != first }) {
		q.reject(name, "one value, not several")
	}
	return first
}

func (q *query) text(name string) string { return strings.TrimSpace(q.exact(name)) }

// list joins the values of a parameter that may be repeated, with commas.
func (q *query) list(name string) string { return strings.TrimSpace(strings.Join(q.values[name], ",")) }

// family returns the parameters that a name with httpapi.AnySuffix stands for, by their suffixes.
func (q *query) family(pattern string) map[string]string {
	members := map[string]string{}
	for name := range q.values {
		if suffix := httpapi.SuffixIn(name, pattern); suffix != "" {
			members[suffix] = q.exact(name)
		}
	}
	return members
}

func (q *query) count(name string) int {
	text := q.text(name)
	if text == "" {
		return 0
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		q.reject(name, "a whole number that is not negative")
	}
	return n
}

func (q *query) boolean(name string) bool {
	switch q.text(name) {
	case "true":
		return true
	case "", "false":
		return false
	}
	q.reject(name, "true or false")
	return false
}

func (q *query) time(name string) time.Time {
	text := q.text(name)
	if text == "" {
		return time.Time{}
	}
	for _, layout := range [...]string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	q.reject(name, "a day such as 2026-12-01, or an RFC 3339 time")
	return time.Time{}
}

func (q *query) reject(name, expected string) {
	if q.err == nil {
		q.err = errs.Invalid(name, "expected %s", expected)
	}
}

// pathID returns the {id} in the route's path, or "" if it has none.
func pathID(x *httpapi.Exchange) string { return x.R.PathValue("id") }

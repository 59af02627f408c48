package server

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/errs"
)

// query reads the parameters of a URL. One that is missing gives the zero value. One that is malformed sets err, unless
// an earlier one has, so that a route can read them all and check once.
type query struct {
	values url.Values
	err    error
}

func (h *httpRequest) query() *query { return &query{values: h.r.URL.Query()} }

func (q *query) text(name string) string { return strings.TrimSpace(q.values.Get(name)) }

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

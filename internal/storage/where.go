package storage

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// where builds a WHERE clause from the conditions that apply, and numbers their arguments.
type where struct {
	conditions []string
	args       []any
}

// and adds a condition, which has a "?" for each argument.
func (w *where) and(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", w.bind(arg), 1)
	}
	w.conditions = append(w.conditions, condition)
}

// bind adds an argument to the statement, and returns its placeholder.
func (w *where) bind(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// seenBy limits the rows to those whose owner a scope sees.
func (w *where) seenBy(scope Scope) {
	if !scope.Restricted {
		return
	}
	if scope.WithUsers {
		prefix := Clean(scope.Owner) + UserMark
		length := strconv.Itoa(utf8.RuneCountInString(prefix))
		w.and("(owner = ? OR substr(owner, 1, "+length+") = ?)", Clean(scope.Owner), prefix)
		return
	}
	w.and("owner = ?", Clean(scope.Owner))
	if scope.Owner != "" {
		w.and("owner <> ''") // lets the partial index be used
	}
}

// during limits a column of times to those from since, and before until. A zero time sets no bound.
func (w *where) during(column string, since, until time.Time) {
	if !since.IsZero() {
		w.and(column+" >= ?", since.UnixMicro())
	}
	if !until.IsZero() {
		w.and(column+" < ?", until.UnixMicro())
	}
}

// clause returns the clause with a space before it, or "" if there are no conditions.
func (w *where) clause() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// Package surface compares what AGX offers with the records in api/, in which each line is a promise to users.
//
// A test lists what exists now, one line for each name, flag or route, and passes the list to [Check].
// Importing the package adds the flags -update and -allow-break to the test.
package surface

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

var (
	updateFlag     = flag.Bool("update", false, "add new lines to the records in api/")
	allowBreakFlag = flag.Bool("allow-break", false, "with -update, also remove the lines that no longer hold")
)

// Check fails the test unless api/name has exactly the current lines, in any order.
// With -update it first adds the new lines to the file, and with -allow-break as well it removes those that are gone.
func Check(t *testing.T, name string, current []string) {
	t.Helper()
	path := filepath.Join(testkit.Root(), "api", name)
	broken, unrecorded, err := reconcile(path, current, permissions{update: *updateFlag, allowBreak: *allowBreakFlag})
	check.NoError(t, err)

	if len(broken) > 0 {
		t.Errorf("this breaks users: lines of api/%s are gone or changed:\n%s", name, strings.Join(broken, "\n"))
	}
	if len(unrecorded) > 0 {
		t.Errorf("api/%s lacks these lines; to promise them, run this test with -update:\n%s",
			name, strings.Join(unrecorded, "\n"))
	}
}

// permissions say how a record may be changed.
type permissions struct{ update, allowBreak bool }

// reconcile updates the record as far as it may, and returns the differences that remain.
func reconcile(path string, current []string, may permissions) (broken, unrecorded []string, err error) {
	recorded, err := readLines(path)
	isFirstRecord := may.update && errors.Is(err, fs.ErrNotExist)
	if err != nil && !isFirstRecord {
		return nil, nil, err
	}

	broken = without(recorded, current)
	if !may.update {
		return broken, without(current, recorded), nil
	}
	if may.allowBreak {
		broken = nil
	}
	// A broken promise stays in the record, so that the test goes on failing.
	return broken, nil, writeSorted(path, slices.Concat(current, broken))
}

func readLines(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

func writeSorted(path string, lines []string) error {
	slices.Sort(lines)
	text := strings.Join(slices.Compact(lines), "\n") + "\n"
	return os.WriteFile(path, []byte(text), 0o644)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

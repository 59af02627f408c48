// Package surface holds tests to the records in api/, in which each line is a promise to users.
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
	update     = flag.Bool("update", false, "add new lines to the records in api/")
	allowBreak = flag.Bool("allow-break", false, "with -update, also remove the lines that no longer hold")
)

// Check fails unless api/name has exactly the current lines.
func Check(t *testing.T, name string, current []string) {
	t.Helper()
	broken, unrecorded, err := reconcile(filepath.Join(testkit.Root(), "api", name), current, *update, *allowBreak)
	check.NoError(t, err)
	if len(broken) > 0 {
		t.Errorf("this breaks users: lines of api/%s are gone or changed:\n%s", name, strings.Join(broken, "\n"))
	}
	if len(unrecorded) > 0 {
		t.Errorf("api/%s lacks these lines; to promise them, run this test with -update:\n%s", name, strings.Join(unrecorded, "\n"))
	}
}

// reconcile returns the differences that remain after any update.
func reconcile(path string, current []string, update, allowBreak bool) (broken, unrecorded []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil && (!update || !errors.Is(err, fs.ErrNotExist)) {
		return nil, nil, err
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	broken = without(recorded, current)
	if !update {
		return broken, without(current, recorded), nil
	}
	if allowBreak {
		broken = nil
	}
	lines := slices.Concat(current, broken)
	slices.Sort(lines)
	return broken, nil, os.WriteFile(path, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o644)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

package surface

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestOnlyAnAllowedBreakRemovesALine(t *testing.T) {
	for _, c := range []struct {
		update, allowBreak       bool
		broken, unrecorded, file string
	}{
		{false, false, "gone", "added", "gone\r\nkept\r\n"},
		{false, true, "gone", "added", "gone\r\nkept\r\n"},
		{true, false, "gone", "", "added\ngone\nkept\n"},
		{true, true, "", "", "added\nkept\n"},
	} {
		path := filepath.Join(t.TempDir(), "record.txt")
		check.NoError(t, os.WriteFile(path, []byte("gone\r\nkept\r\n"), 0o600))
		broken, unrecorded, err := reconcile(path, []string{"kept", "added"}, c.update, c.allowBreak)
		check.NoError(t, err)
		file, err := os.ReadFile(path)
		check.NoError(t, err)
		if strings.Join(broken, " ") != c.broken || strings.Join(unrecorded, " ") != c.unrecorded || string(file) != c.file {
			t.Errorf("%+v: broken %q, unrecorded %q, and the file is %q", c, broken, unrecorded, file)
		}
	}
}

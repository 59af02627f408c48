package surface

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestOnlyAnAllowedBreakRemovesALine(t *testing.T) {
	const before = "gone\r\nkept\r\n"
	for _, c := range []struct {
		may                      permissions
		broken, unrecorded, file string
	}{
		{permissions{}, "gone", "added", before},
		{permissions{allowBreak: true}, "gone", "added", before},
		{permissions{update: true}, "gone", "", "added\ngone\nkept\n"},
		{permissions{update: true, allowBreak: true}, "", "", "added\nkept\n"},
	} {
		t.Run(fmt.Sprintf("%+v", c.may), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "record.txt")
			check.NoError(t, os.WriteFile(path, []byte(before), 0o600))

			broken, unrecorded, err := reconcile(path, []string{"kept", "added"}, c.may)
			check.NoError(t, err)
			check.Equal(t, "broken", strings.Join(broken, " "), c.broken)
			check.Equal(t, "unrecorded", strings.Join(unrecorded, " "), c.unrecorded)

			after, err := os.ReadFile(path)
			check.NoError(t, err)
			check.Equal(t, "the file", string(after), c.file)
		})
	}
}

// Package testkit holds what the project's own tests share.
package testkit

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// Root returns the checkout's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the reference folder beside the checkout. Without
// that folder the test is skipped, or fails in CI.
func Shared(t testing.TB, path string) string {
	t.Helper()
	folder := filepath.Join(Root(), "..", "shared")
	if _, err := os.Stat(filepath.Join(folder, "spec")); err != nil {
		SkipOutsideCI(t, "the reference folder ../shared is missing")
	}
	return filepath.Join(folder, path)
}

// ReadShared returns a file of the reference folder.
func ReadShared(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(Shared(t, path))
	check.NoError(t, err)
	return data
}

// SkipOutsideCI skips a test that lacks something which AGX's own CI must have.
func SkipOutsideCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("AGX_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Package check holds the assertions of the project's tests. Each failure shows the values that were compared.
//
// It imports nothing of AGX, so the tests of any package can use it.
package check

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// unexported lets a comparison see every field.
var unexported = cmp.Exporter(func(reflect.Type) bool { return true })

// Equal reports a difference between two values. It follows pointers, and uses a type's Equal method if it has one.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) { // far quicker than a diff, which matters over thousands of recordings
		return
	}
	if diff := cmp.Diff(want, got, unexported); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// Contains reports each piece that text lacks.
func Contains[T ~string | ~[]byte](t testing.TB, text T, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(string(text), piece) {
			t.Errorf("%.200q is missing from\n%.3000s", piece, text)
		}
	}
}

// Lacks reports each piece that text has.
func Lacks[T ~string | ~[]byte](t testing.TB, text T, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(string(text), piece) {
			t.Errorf("%.200q should not be in\n%.3000s", piece, text)
		}
	}
}

// ErrorIs reports an error that does not match want, as [errors.Is] sees it.
func ErrorIs(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("the error is %v, want %v", err, want)
	}
}

// NoError ends the test if there is an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package replay

import (
	"net/http"
	"os"
	"strconv"
	"testing"
)

const recordVariable = "AGX_RECORD"

// ForTest returns a client that replays a folder, as [Open] does. If the environment has AGX_RECORD=1, it returns one
// that reaches the providers and records in that folder instead. Any fault of the folder fails the test.
func ForTest(t testing.TB, dir string) *http.Client {
	t.Helper()
	setting := os.Getenv(recordVariable)
	records, err := strconv.ParseBool(setting)
	if err != nil && setting != "" {
		t.Fatalf("%s is %q, and must be 1 or 0", recordVariable, setting)
	}
	if !records {
		client, err := Open(dir)
		if err != nil {
			t.Fatalf("%v (to record, run the test with %s=1)", err, recordVariable)
		}
		return client
	}

	recorder, err := NewRecorder(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := recorder.Err(); err != nil {
			t.Error(err)
		}
	})
	return recorder.Client()
}

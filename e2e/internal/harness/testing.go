package harness

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// longestWait is when Await gives up. It outlasts the longest delay of a run.
const longestWait = 4 * time.Minute

// Await polls until done reports true, and ends the test if that takes minutes.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(longestWait)
	for {
		finished := done()
		if finished {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Start calls [Serve] or [Work], which must succeed, and then [Own].
func Start(t testing.TB, start func(Options) (*Process, error), opts Options) *Process {
	t.Helper()
	p, err := start(opts)
	check.NoError(t, err)
	return Own(t, p)
}

// Own ends a process with the test, and returns it. If the test has failed, it shows its warnings and errors.
func Own(t testing.TB, p *Process) *Process {
	t.Cleanup(func() {
		p.Kill()
		for line := range strings.Lines(p.Log()) {
			if t.Failed() && !strings.Contains(line, `"level":"INFO"`) {
				t.Logf("process %d: %s", p.PID(), line)
			}
		}
	})
	return p
}

// Output runs a command of agx, which must succeed, and returns what it printed. It leaves out the options' Args.
func Output(t testing.TB, opts Options, args ...string) []byte {
	t.Helper()
	opts.Args = nil
	cmd, err := opts.command(args...)
	check.NoError(t, err)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("agx %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return output
}

// JSON is [Output] with --json, decoded.
func JSON[T any](t testing.TB, opts Options, args ...string) T {
	t.Helper()
	var value T
	check.NoError(t, json.Unmarshal(Output(t, opts, append(args, "--json")...), &value))
	return value
}

// Key is an API key that a test has made.
type Key struct{ ID, Secret string }

// CreateKey makes a key with the flags of agx keys create.
func CreateKey(t testing.TB, opts Options, flags ...string) Key {
	t.Helper()
	return JSON[Key](t, opts, append([]string{"keys", "create"}, flags...)...)
}

// Keys returns the store's keys by id.
func Keys(t testing.TB, opts Options) map[string]store.Key {
	t.Helper()
	keys := map[string]store.Key{}
	for _, key := range JSON[[]store.Key](t, opts, "keys", "list") {
		keys[key.ID] = key
	}
	return keys
}

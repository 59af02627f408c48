//go:build unix

package upgrade

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// snapshot is all that one version's commands say of a store.
type snapshot struct {
	conversations map[string]object
	usage         store.Totals
	keys          map[string]store.Key
}

// object is a conversation or a run in an export, with its values as they were written.
type object map[string]json.RawMessage

func takeSnapshot(t *testing.T, version harness.Options) snapshot {
	s := snapshot{conversations: map[string]object{}, usage: meter.Usage(t, version), keys: harness.Keys(t, version)}
	for line := range bytes.Lines(harness.Output(t, version, "export")) {
		conversation := decode[object](t, line)
		s.conversations[string(conversation["id"])] = conversation
	}
	return s
}

func decode[T any](t *testing.T, text []byte) T {
	t.Helper()
	var value T
	check.NoError(t, json.Unmarshal(text, &value))
	return value
}

// checkExtends fails unless a later snapshot has each conversation of this one, changed only by additions at its ends.
func (s snapshot) checkExtends(t *testing.T, later snapshot) {
	for _, id := range slices.Sorted(maps.Keys(s.conversations)) {
		checkObjectExtends(t, "conversation "+id, s.conversations[id], later.conversations[id])
	}
}

func checkObjectExtends(t *testing.T, what string, earlier, later object) {
	for key, value := range earlier {
		switch key {
		case "updated_at", "status":
		case "messages", "calls", "journal":
			for i, item := range pairs[json.RawMessage](t, what+": "+key, value, later[key]) {
				if !bytes.Equal(item[0], item[1]) {
					t.Errorf("%s: %s[%d] was\n%.500s\nand is\n%.500s", what, key, i, item[0], item[1])
				}
			}
		case "runs":
			for _, run := range pairs[object](t, what+": runs", value, later[key]) {
				checkObjectExtends(t, "run "+string(run[0]["id"]), run[0], run[1])
			}
		default:
			check.Equal(t, what+": "+key, string(later[key]), string(value))
		}
	}
}

// pairs sets each item of an array beside the one in its place in a later array, which must not be shorter.
func pairs[T any](t *testing.T, what string, earlier, later json.RawMessage) [][2]T {
	if later == nil {
		t.Fatalf("%s is gone", what)
	}
	first := decode[[]T](t, earlier)
	second := decode[[]T](t, later)
	if len(second) < len(first) {
		t.Fatalf("%s had %d items, and has %d", what, len(first), len(second))
	}
	var all [][2]T
	for i := range first {
		all = append(all, [2]T{first[i], second[i]})
	}
	return all
}

// callsSince returns the calls that this snapshot has and an earlier one, which it extends, had not.
func (s snapshot) callsSince(t *testing.T, earlier snapshot) []store.Call {
	var added []store.Call
	for id, conversation := range s.conversations {
		calls := decode[[]store.Call](t, conversation["calls"])
		if before := earlier.conversations[id]; before != nil {
			calls = calls[len(decode[[]json.RawMessage](t, before["calls"])):]
		}
		added = append(added, calls...)
	}
	return added
}

package gateway

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// difference is a place at which two JSON texts have other values. A null counts as nothing.
type difference struct {
	// path has no indexes, as in messages[].role.
	path      string
	want, got any
}

func (d difference) String() string {
	want, _ := json.Marshal(d.want) // both have been decoded from JSON
	got, _ := json.Marshal(d.got)
	return fmt.Sprintf("%s: %.300s became %.300s", d.path, want, got)
}

func differences(t testing.TB, want, got []byte) []difference {
	t.Helper()
	return compare("", decode(t, want), decode(t, got))
}

func decode(t testing.TB, text []byte) any {
	t.Helper()
	var value any
	check.NoError(t, json.Unmarshal(text, &value))
	return value
}

func compare(path string, want, got any) []difference {
	var found []difference
	wantObject, wantsObject := want.(map[string]any)
	gotObject, isObject := got.(map[string]any)
	wantList, wantsList := want.([]any)
	gotList, isList := got.([]any)
	switch {
	case wantsObject && isObject:
		both := maps.Clone(wantObject)
		maps.Copy(both, gotObject)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			found = append(found, compare(member(path, key), wantObject[key], gotObject[key])...)
		}
	case wantsList && isList && len(wantList) == len(gotList):
		for i := range wantList {
			found = append(found, compare(path+"[]", wantList[i], gotList[i])...)
		}
	case !reflect.DeepEqual(want, got):
		found = append(found, difference{path: path, want: want, got: got})
	}
	return found
}

func member(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

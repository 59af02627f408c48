package store_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// writerFunc is a writer that never fails.
type writerFunc func(piece []byte)

func (f writerFunc) Write(piece []byte) (int, error) {
	f(piece)
	return len(piece), nil
}

// albumLine is a conversation with ten images of a megabyte each, as an export spells it.
func albumLine() string {
	var messages []string
	for i := range 10 {
		data := strings.Repeat(fmt.Sprint("AAA", i), 250_000)
		messages = append(messages, `{"role":"user","content":[{"type":"image","image_url":"data:image/png;base64,`+data+`"}]}`)
	}
	return strings.Replace(lineWithRuns("album", ""), `"messages":[`, `"messages":[`+strings.Join(messages, ","), 1)
}

func TestLongLineIsExportedInPieces(t *testing.T) {
	t.Parallel()
	album := albumLine()
	before := lineWithRuns("before", "a")
	after := lineWithRuns("after", "b")
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, before+album+after)

		var written strings.Builder
		longest := 0
		check.NoError(t, st.Export(t.Context(), writerFunc(func(piece []byte) {
			if written.Len() == 0 { // the line that has begun must not show it
				check.NoError(t, st.Append(t.Context(), "album", 10, showing(t, picture(1))))
			}
			written.Write(piece)
			longest = max(longest, len(piece))
		})))
		if want := before + album + after; written.String() != want { // too long to show
			t.Errorf("the export of %d bytes differs from the input of %d", written.Len(), len(want))
		}
		if longest > len(album)*6/10 {
			t.Errorf("one write has %d bytes of a line of %d", longest, len(album))
		}

		err := st.Export(t.Context(), writerFunc(func([]byte) { check.NoError(t, st.Delete(t.Context(), "album")) }), "album")
		check.ErrorIs(t, err, store.ErrConflict)
		check.Contains(t, fmt.Sprint(err), `"album" was deleted`)
	})
}

func TestImportReadsNoMoreThanALineCouldShare(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	allocations := func(id string, length int) float64 {
		importAll(t, st, lineWithRuns(id, strings.Repeat("m", length), runJSON(id, "completed", 1, "a")))
		earlier := lineWithRuns(id, "m")
		fork := strings.Replace(lineWithRuns("fork", "m"), `"messages"`, `"forked_from":"`+id+`","forked_at":9999,"messages"`, 1)
		return testing.AllocsPerRun(3, func() {
			check.Equal(t, "result", importAll(t, st, earlier+fork), store.ImportResult{Added: 1, Present: 1})
			check.NoError(t, st.Delete(t.Context(), "fork"))
		})
	}
	short := allocations("short", 2)
	if long := allocations("long", 2000); long > 2*short {
		t.Errorf("%.0f allocations beside a long conversation, and %.0f beside a short one", long, short)
	}
}

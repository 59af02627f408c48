package store_test

import (
	"math/rand/v2"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// space returns the bytes in use: SQLite's pages, or PostgreSQL's live rows, since its files depend on when vacuum ran.
func space(t *testing.T, st *store.Store) (total int) {
	if !storage.Of(st).IsServer() {
		return number(t, st, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
	}
	for _, table := range []string{"agx_conversations", "agx_messages", "agx_calls", "agx_blobs", "agx_blob_uses"} {
		total += number(t, st, "SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM "+table+" t")
	}
	return total
}

func TestSpaceGrowsInLineWithTurns(t *testing.T) {
	t.Parallel()
	stores.Each(t, func(t *testing.T, st *store.Store) {
		sentence := prose(rand.New(rand.NewPCG(5, 6)))
		empty := space(t, st)
		var history []agx.Message
		used := map[int]int{}
		for turn := 1; turn <= 1000; turn++ { // the whole history is sent each time
			history = append(history, agx.User(sentence()))
			history = append(history, answer(t, scripted(st, agxtest.Reply{Text: sentence()}), agx.Request{Messages: history}).Messages...)
			if turn == 100 || turn == 1000 {
				used[turn] = space(t, st) - empty
			}
		}
		ratio := float64(used[1000]) / float64(used[100])
		t.Logf("100 turns take %d bytes, and 1,000 take %d: %.1f times as much", used[100], used[1000], ratio)
		if aboutTen := ratio > 8 && ratio < 12; !aboutTen {
			t.Errorf("the ratio is %.1f, want about ten", ratio)
		}
		check.Equal(t, "messages", only(t, st).Length, 2000)
	})
}

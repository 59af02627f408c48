package store_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const (
	conversationLength = 20
	rareWord           = "zeppelin"
	rareWordUses       = 5
)

// prose returns sentences from a vocabulary in which a few words are common and most are not.
func prose(random *rand.Rand) func() string {
	zipf := rand.NewZipf(random, 1.2, 1, 50_000)
	return func() string {
		var text strings.Builder
		for range 20 {
			fmt.Fprintf(&text, "word%d ", zipf.Uint64())
		}
		return text.String()
	}
}

// fill stores conversations named by their number, each with one call. Every tenth is a fork of the one before.
func fill(b *testing.B, st *store.Store, conversations int) {
	const perTransaction = 500
	db := storage.Of(st)
	sentence := prose(rand.New(rand.NewPCG(1, 2)))
	record := store.Call{StartedAt: time.Now(), Model: "model", Status: agx.StatusCompleted, Cost: &agx.Cost{USD: agx.Dollars(0.001)}}
	body, err := record.MarshalJSON()
	check.NoError(b, err)
	call := storage.Call{StartedAt: record.StartedAt, Model: record.Model, Totals: storage.Totals(record.Totals()), Body: body}
	for first := 0; first < conversations; first += perTransaction {
		check.NoError(b, db.Write(b.Context(), func(tx *storage.Tx) error {
			var c *storage.Conversation
			var encoded []storage.Message
			for n := first; n < first+perTransaction; n++ {
				if n%10 == 9 {
					c = tx.Fork(fmt.Sprint(n), c, encoded[:2])
				} else {
					c = storage.NewConversation(fmt.Sprint(n), "")
				}
				var messages []agx.Message
				for len(messages) < conversationLength {
					messages = append(messages, agx.User(sentence()), agx.Assistant(sentence()))
				}
				if n%(conversations/rareWordUses) == 0 {
					messages[4] = agx.User(rareWord)
				}
				encoded = storage.Encode(messages)
				tx.SaveConversation(c, encoded)
				tx.InsertCall(c, call)
			}
			return nil
		}))
	}
	if db.IsServer() { // as autovacuum would, but not in the middle of a measurement
		_, err := db.Pool().Exec("VACUUM ANALYZE agx_conversations, agx_messages, agx_calls")
		check.NoError(b, err)
	}
}

// heapWatcher discards what is written to it, and notes the largest heap that it sees.
type heapWatcher struct{ peak uint64 }

func (w *heapWatcher) Write(p []byte) (int, error) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	w.peak = max(w.peak, sample[0].Value.Uint64())
	return len(p), nil
}

// filled is a store under measurement.
type filled struct {
	*store.Store
	name          string
	conversations int
	appended      map[int]int
}

func (f filled) operations(b *testing.B) map[string]func() error {
	random := rand.New(rand.NewPCG(3, 4))
	sentence := prose(random)
	list := func(filter store.Filter, want int) error {
		page, err := f.List(b.Context(), filter)
		if err == nil && len(page.Conversations) != want {
			err = fmt.Errorf("%d conversations, want %d", len(page.Conversations), want)
		}
		return err
	}
	return map[string]func() error{
		"append": func() error {
			n := random.IntN(f.conversations/10) * 10
			f.appended[n]++
			return f.Append(b.Context(), fmt.Sprint(n), conversationLength+f.appended[n]-1, agx.Assistant(sentence()))
		},
		"load": func() error {
			_, err := f.Conversation(b.Context(), fmt.Sprint(random.IntN(f.conversations)))
			return err
		},
		"page":   func() error { return list(store.Filter{}, 20) },
		"search": func() error { return list(store.Filter{Search: rareWord}, rareWordUses) },
	}
}

// BenchmarkScale alternates between the two stores, so that other load on the machine slows both alike.
func BenchmarkScale(b *testing.B) {
	for _, engine := range stores.Engines {
		b.Run(engine, func(b *testing.B) {
			sizes := []filled{{name: "100k", conversations: 100_000 / conversationLength}, {name: "1M", conversations: 1_000_000 / conversationLength}}
			for i := range sizes {
				sizes[i].Store = stores.Open(b, stores.Address(b, engine))
				sizes[i].appended = map[int]int{}
				fill(b, sizes[i].Store, sizes[i].conversations)
			}
			for _, name := range []string{"load", "page", "search", "append"} {
				b.Run(name, func(b *testing.B) { alternate(b, sizes, name) })
			}
			b.Run("export", func(b *testing.B) {
				for _, size := range sizes {
					runtime.GC()
					watcher := new(heapWatcher)
					start := time.Now()
					check.NoError(b, size.Export(b.Context(), watcher))
					b.ReportMetric(time.Since(start).Seconds(), "s-"+size.name)
					b.ReportMetric(float64(watcher.peak)/1e6, "peak-heap-MB-"+size.name)
				}
			})
		})
	}
}

func alternate(b *testing.B, sizes []filled, name string) {
	var operations []func() error
	for _, size := range sizes {
		operations = append(operations, size.operations(b)[name])
	}
	times := make([][]time.Duration, len(sizes))
	for b.Loop() {
		for i, operation := range operations {
			start := time.Now()
			check.NoError(b, operation())
			times[i] = append(times[i], time.Since(start))
		}
	}
	for i, size := range sizes {
		slices.Sort(times[i])
		b.ReportMetric(float64(times[i][len(times[i])/2].Microseconds()), "median-µs-"+size.name)
	}
}

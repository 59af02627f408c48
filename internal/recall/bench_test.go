package recall_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// parrot is a provider that always gives the same reply.
type parrot struct{ reply agx.Message }

func (parrot) Model(name string) agx.ModelInfo { return agx.ModelInfo{Name: name} }

func (p parrot) Send(context.Context, *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		reply := assistant(slices.Clone(p.reply.Content)...)
		yield(agx.Event{Name: agx.StreamCompleted, Response: &agx.Response{Messages: []agx.Message{reply}}}, nil)
	}
}

// kilobyte returns a message's text.
func kilobyte(number int) string {
	return fmt.Sprintf("%09d ", number) + strings.Repeat("The quick brown fox jumps over the lazy dog. ", 22)
}

// BenchmarkTurn takes a request through New, Restore and the recorder, with a provider that takes no time.
func BenchmarkTurn(b *testing.B) {
	short := []agx.Message{user("Say hello")}
	long := []agx.Message{agx.System("Be brief")}
	for i := range 49 {
		long = append(long, user(kilobyte(i)), said(kilobyte(i)))
	}
	long = append(long, user(kilobyte(49)))

	for _, engine := range stores.Engines {
		for _, c := range []struct {
			name    string
			reply   agx.Message
			history []agx.Message
		}{
			{"short", said("Hello"), short},
			{"short hidden", assistant(from(responses, `{"id":"msg_1"}`, text("Hello"))), short},
			{"repeated", said("Hello"), long},
		} {
			b.Run(engine+"/"+c.name, func(b *testing.B) {
				send := newSender(b, engine, c.reply)
				reportMedian(b, func() { send(c.history) }, func() {})
			})
		}

		answer := text(kilobyte(0))
		b.Run(engine+"/growing", func(b *testing.B) { benchmarkGrowing(b, engine, assistant(answer)) })
		b.Run(engine+"/growing hidden", func(b *testing.B) {
			benchmarkGrowing(b, engine, assistant(from(responses, `{"id":"msg_1"}`, answer)))
		})
	}
}

// benchmarkGrowing times the turns of conversations as they grow from 80 messages to 120.
func benchmarkGrowing(b *testing.B, engine string, reply agx.Message) {
	send := newSender(b, engine, reply)
	var history []agx.Message
	questions := 0
	step := func() {
		questions++
		history = append(history, user(kilobyte(questions)))
		send(history)
		history = append(history, said(strings.TrimSpace(reply.Text())))
	}
	reportMedian(b, step, func() {
		if len(history) >= 120 {
			history = nil
		}
		for len(history) < 80 {
			step()
		}
	})
}

// BenchmarkBareCommit is the least that a durable write costs.
func BenchmarkBareCommit(b *testing.B) {
	for _, engine := range stores.Engines {
		b.Run(engine, func(b *testing.B) {
			pool := storage.Of(stores.Open(b, stores.Address(b, engine))).Pool()
			reportMedian(b, func() {
				_, err := pool.ExecContext(context.Background(), "UPDATE agx_probe SET written_at = written_at + 1")
				check.NoError(b, err)
			}, func() {})
		})
	}
}

func newSender(b *testing.B, engine string, reply agx.Message) func(history []agx.Message) {
	st := stores.Open(b, stores.Address(b, engine))
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"parrot": parrot{reply}}})
	check.NoError(b, err)
	client = client.With(st.As("acme").Recorder())

	return func(history []agx.Message) {
		turn := recall.New(storage.Of(st), "acme", chat, history)
		restored, err := turn.Restore(b.Context(), nil)
		check.NoError(b, err)
		res, err := client.Do(turn.Mark(b.Context(), ids.UUID()), &agx.Request{Model: "parrot:m", Messages: restored})
		check.NoError(b, err)
		if res.Conversation == "" {
			b.Fatal(res.Warnings)
		}
	}
}

// reportMedian times some work, and not what prepares for it. The mean includes SQLite's checkpoints and its indexing.
func reportMedian(b *testing.B, work, prepare func()) {
	var times []time.Duration
	for b.Loop() {
		b.StopTimer()
		prepare()
		b.StartTimer()

		start := time.Now()
		work()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
}

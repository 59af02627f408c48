package agent

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/storage"
)

const (
	// pollEvery covers news that was lost, and processes that share a SQLite file.
	pollEvery = time.Second
	pageSize  = 100
)

// Events yields a run's durable events after a sequence number, each once and in
// order, from any process, until the run ends or ctx does. For a run from Start
// it also yields live ones; a slow reader misses some of those, and holds nobody up.
func (r *Runner) Events(ctx context.Context, id string, after int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		news, unsubscribe := r.db().Subscribe(topic(id), 64)
		defer unsubscribe()
		f := follower{runner: r, id: id, after: max(after, 0), yield: yield, settled: map[string]int{}}
		for tick := time.Tick(pollEvery); f.catchUp(ctx); {
			for live := true; live; {
				select {
				case <-ctx.Done():
					yield(Event{}, ctx.Err())
					return
				case <-tick:
					live = false
				case text := <-news:
					if live = text != ""; !f.relay(ctx, text) {
						return
					}
				}
			}
		}
	}
}

type follower struct {
	runner *Runner
	id     string
	after  int
	yield  func(Event, error) bool
	// settled holds the number of each agent's last reply, after which that reply's deltas are stale.
	settled map[string]int
}

// catchUp yields the durable events so far, and reports whether more can come.
func (f *follower) catchUp(ctx context.Context) bool {
	for {
		var row storage.Run
		var entries []*entry
		err := f.runner.db().Read(ctx, func(tx *storage.Tx) error {
			j, err := openJournal(tx, f.runner.scope(), f.id)
			if err != nil {
				return err
			}
			if row, entries = *j.row, nil; row.Length > f.after {
				entries, err = decodeEntries(tx.Entries(j.row, f.after, pageSize))
			}
			return err
		})
		if err != nil {
			f.yield(Event{}, err)
			return false
		}
		for _, e := range entries {
			if f.after++; e.Type == entryModelReplied || e.Type == entryModelFailed {
				f.settled[e.Agent] = f.after
			}
			if !f.yield(e.event(f.id, f.after), nil) {
				return false
			}
		}
		if len(entries) < pageSize {
			return !Status(row.Status).Ended()
		}
	}
}

func (f *follower) relay(ctx context.Context, news string) bool {
	for line := range strings.Lines(news) {
		var ev Event
		if ev.UnmarshalJSON([]byte(line)) != nil {
			continue
		}
		if ev.Sequence > f.after && !f.catchUp(ctx) {
			return false
		}
		if ev.Sequence >= f.settled[ev.Agent] && !f.yield(ev, nil) {
			return false
		}
	}
	return true
}

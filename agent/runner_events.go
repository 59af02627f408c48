package agent

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// pollEvery covers a notification that was lost, and processes that share a SQLite file, which send none.
	pollEvery = time.Second
	// entriesPerRead bounds the memory that one reader of a long journal takes.
	entriesPerRead = 100
	// notificationBuffer is how far a reader may fall behind before it misses live events.
	notificationBuffer = 64
)

// Events yields a run's durable events after a sequence number, each once and in order, from any process. Pass 0 for
// all of them, or the last Sequence that you saw. It goes on while the run waits, and ends when the run does, or else
// with an error, such as that of ctx.
//
// For a run from Start it also yields live events. A slow reader misses some of those, and holds nobody up.
func (r *Runner) Events(ctx context.Context, id string, after int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		// Subscribing comes before the first read, so that nothing falls between the two.
		notifications, unsubscribe := r.db().Subscribe(durable.Topic(id), notificationBuffer)
		defer unsubscribe()
		polls := time.Tick(pollEvery)
		f := follower{runner: r, id: id, after: max(after, 0), yield: yield, lastReply: map[string]int{}, shown: liveText{}}

		f.catchUp(ctx)
		for !f.done {
			select {
			case <-ctx.Done():
				f.fail(ctx.Err())
			case <-polls:
				f.catchUp(ctx)
			case text := <-notifications:
				if text == "" { // the journal has grown
					f.catchUp(ctx)
				} else {
					f.relayLive(ctx, text)
				}
			}
		}
	}
}

// follower is one loop over Runner.Events.
type follower struct {
	runner *Runner
	id     string
	yield  func(Event, error) bool
	// after is the number of the last durable event that was yielded.
	after int
	// lastReply holds the number of each agent's last reply. A live event from before it is stale.
	lastReply map[string]int
	shown     liveText
	// done says that the run has ended, or that the loop has.
	done bool
}

func (f *follower) send(ev Event) {
	if !f.done {
		f.done = !f.yield(ev, nil)
	}
}

func (f *follower) fail(err error) {
	f.yield(Event{}, err)
	f.done = true
}

// catchUp yields the durable events so far.
func (f *follower) catchUp(ctx context.Context) {
	for !f.done {
		entries, status, err := f.read(ctx)
		if err != nil {
			f.fail(err)
			return
		}
		for _, e := range entries {
			if e.Type == entryModelReplied || (e.Type == entryModelFailed && !e.Late) {
				for _, ev := range f.shown.finish(e.Agent, e.Message) {
					ev.Sequence = f.after
					f.send(ev)
				}
				f.lastReply[e.Agent] = f.after + 1
			}
			f.after++
			f.send(e.event(f.id, f.after))
		}
		if len(entries) < entriesPerRead {
			f.done = f.done || status.Ended()
			return
		}
	}
}

// read returns the next entries, and the run's status at the same moment.
func (f *follower) read(ctx context.Context) (entries []*entry, status Status, err error) {
	err = f.runner.db().Read(ctx, func(tx *storage.Tx) error {
		j, err := openJournal(tx, f.runner.scope(), f.id)
		if err != nil {
			return err
		}
		status = Status(j.Row.Status)
		entries, err = j.Read(f.after, entriesPerRead)
		return err
	})
	return entries, status, err
}

// relayLive yields the live events in a notification, one on each line, each after the durable ones before it.
func (f *follower) relayLive(ctx context.Context, notification string) {
	for line := range strings.Lines(notification) {
		var ev Event
		if err := ev.UnmarshalJSON([]byte(line)); err != nil {
			continue // live events are only for display
		}
		if ev.Sequence > f.after {
			f.catchUp(ctx)
		}
		if ev.Sequence >= f.lastReply[ev.Agent] {
			f.shown.add(ev)
			f.send(ev)
		}
	}
}

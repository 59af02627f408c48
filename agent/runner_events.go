package agent

import (
	"context"
	"iter"
	"time"

	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// pollEvery covers a notification that was lost, and processes that share a SQLite file, which send none.
	pollEvery = time.Second
	// asksOnJoining is how often a new follower repeats its request for the text so far. The request or the answer is
	// lost if a process has yet to begin listening, and a stream that has stalled shows no gap.
	asksOnJoining = 3
	// entriesPerRead bounds the memory that one reader of a long journal takes.
	entriesPerRead = 100
	// notificationBuffer is how far a reader may fall behind before it misses live events.
	notificationBuffer = 64
)

// Events yields a run's durable events after a sequence number, each once and in order, from any process. Pass 0 for
// all of them, or the last Sequence that you saw. It goes on while the run waits, and ends when the run does, or else
// with an error, such as that of ctx.
//
// For a run from Start it also yields live events. A reader that joins during a reply first gets its text so far, and
// the deltas of text since the last agx.StreamReset add up to the reply's. A slow reader holds nobody up.
func (r *Runner) Events(ctx context.Context, id string, after int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		// Subscribing comes before the first read, so that nothing falls between the two.
		notifications, unsubscribe := r.db().Subscribe(durable.Topic(id), notificationBuffer)
		defer unsubscribe()
		polls := time.Tick(pollEvery)
		f := follower{runner: r, id: id, after: max(after, 0), yield: yield, turns: map[threadID]*followedTurn{}}
		f.isBack = after > 0

		f.catchUp(ctx)
		f.isLive = true
		if f.row.Managed && f.row.Status == storage.RunRunning {
			f.isBehind = true
			f.asksLeft = asksOnJoining
		}
		for !f.done {
			f.askIfBehind(ctx)
			select {
			case <-ctx.Done():
				f.fail(ctx.Err())
			case <-polls:
				f.isBehind = f.isBehind || f.asksLeft > 0
				f.asksLeft--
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
	// row is the run as it was last read.
	row storage.Run
	// isLive says that it has read what was stored before it came.
	isLive bool
	// isBack says that its reader has followed the run before, and may hold the start of the present turns.
	isBack bool
	turns  map[threadID]*followedTurn
	// resumed is the number of the last entry after which no earlier live event counts.
	resumed int
	// isBehind says that it may lack live events, and asked is when it last asked for them.
	isBehind bool
	asked    time.Time
	// asksLeft counts down the polls at which it asks again, until it has had the start of a draft.
	asksLeft int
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
		entries, err := f.read(ctx)
		if err != nil {
			f.fail(err)
			return
		}
		for _, e := range entries {
			f.finishDrafts(e)
			f.after++
			f.send(e.event(f.id, f.after))
		}
		if len(entries) < entriesPerRead {
			f.done = f.done || Status(f.row.Status).Ended()
			return
		}
	}
}

// read returns the next entries, and notes the run's row at the same moment.
func (f *follower) read(ctx context.Context) (entries []*entry, err error) {
	err = f.runner.db().Read(ctx, func(tx *storage.Tx) error {
		j, err := openJournal(tx, f.runner.scope(), f.id)
		if err != nil {
			return err
		}
		f.row = *j.Row
		entries, err = j.Read(f.after, entriesPerRead)
		return err
	})
	return entries, err
}

package eval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

const (
	defaultSampleSize = 50
	maxSampleSize     = 10_000
)

// A pass over the store keeps more tickets than the sample has places, since some calls turn out to be unfit. If they
// run out even so, the next pass keeps more again, up to a bound on their memory.
const (
	ticketsPerPlace = 100
	mostTickets     = 50_000
)

// SampleOptions says which stored calls [FromStore] draws.
type SampleOptions struct {
	// Filter picks the calls. Its Model, Since and Until apply to each call, and Model may be written provider:name.
	// Search, Status and FailedCall pick the conversations that they are in. Limit and Cursor are not read.
	Filter store.Filter
	// Size is how many to draw, up to 10,000. The default is 50. If fewer can be used, the suite has them all.
	Size int
	// Seed decides which. The same one draws the same calls again, except that a call which has been stored since may
	// take the place of another. A smaller sample is the beginning of a larger one.
	Seed int64

	_ incomparable
}

// FromStore draws a uniform sample of the stored calls that answered a request for text or JSON: those of plain
// requests, of the gateway, of agents and of batches. The suite has no candidates, so add some before it is run.
//
// Each case has the call's request, less its model, fallbacks, streaming, metadata and affinity, and its answer as
// Case.Stored. It is named "ID call N" for the Nth call of a conversation, or "ID line N" for a line of a batch.
//
// It passes over calls that failed, were cut short or said nothing, corrective turns, hits of the reply cache, and the
// calls of evaluations. It draws simulated calls only if no real one matches. Those that it skips for their request are
// counted in Suite.Sample, and others are drawn in their place. If none is left, or the options are not valid, the
// error is of kind invalid_input.
func FromStore(ctx context.Context, st *store.Store, opts SampleOptions) (*Suite, error) {
	if opts.Size < 0 || opts.Size > maxSampleSize {
		return nil, errs.Invalid("size", "a sample has from 1 to %d calls, not %d", maxSampleSize, opts.Size)
	}
	calls, err := newPopulation(ctx, st, opts)
	if err != nil {
		return nil, err
	}
	d := &drawing{store: st, size: cmp.Or(opts.Size, defaultSampleSize), names: map[string]bool{}}
	err = d.drawFrom(ctx, calls)
	if err == nil && !d.hasRealCalls { // somebody is only trying AGX out
		calls.hasSimulated = true
		err = d.drawFrom(ctx, calls)
	}
	if err != nil {
		return nil, err
	}
	if len(d.cases) == 0 {
		return nil, errNoCalls(d.sample)
	}

	slices.Sort(d.sources)
	d.sample.Conversations = len(slices.Compact(d.sources))
	name := strings.TrimSuffix("stored calls of "+opts.Filter.Model, " of ")
	return &Suite{Name: name, Sample: &d.sample, Cases: d.cases}, nil
}

func errNoCalls(sample Sample) error {
	if sample.Calls == 0 {
		return errs.Invalid("", "no stored call matches; only those count that gave a whole answer in text, JSON or "+
			"tool calls")
	}
	const format = "no stored call can be sent again (matched: %d; stored without the request: %d; " +
		"in need of a hosted tool, a secret or something else that is not stored: %d)"
	return errs.Invalid("", format, sample.Calls, sample.NoRequest, sample.Unfit)
}

// drawing is a sample while it is being drawn.
type drawing struct {
	store *store.Store
	size  int

	sample       Sample
	cases        []Case
	names        map[string]bool
	hasRealCalls bool
	// sources has the conversation or the batch's line of each case.
	sources []string
}

func (d *drawing) drawFrom(ctx context.Context, calls *population) error {
	var after *ticket
	for wanted := d.size; ; {
		wanted = min(wanted*ticketsPerPlace, mostTickets)
		found, err := calls.lowest(ctx, wanted, after)
		if err != nil {
			return err
		}
		if after == nil {
			d.sample.Calls = found.calls
			d.hasRealCalls = found.hasReal
			d.sample.NoRequest = found.noRequest
		}

		for _, t := range found.tickets {
			if err := d.take(ctx, t); err != nil || len(d.cases) == d.size {
				return err
			}
		}
		if len(found.tickets) < wanted {
			return nil
		}
		after = &found.tickets[wanted-1]
	}
}

// take adds the case of a ticket's call, or counts why it cannot.
func (d *drawing) take(ctx context.Context, t ticket) error {
	var call *pastCall
	err := storage.Of(d.store).Read(ctx, func(tx *storage.Tx) error {
		call = readPastCall(tx, storage.ScopeOf(d.store), t.row)
		return nil
	})
	if err != nil || call == nil || d.names[call.name()] { // under middleware, a line may have taken several calls
		return err
	}

	req, record := call.decode()
	switch {
	case req == nil:
		d.sample.NoRequest++
	case isUnfit(req, record.Response):
		d.sample.Unfit++
	default:
		d.names[call.name()] = true
		d.sources = append(d.sources, call.source())
		d.cases = append(d.cases, Case{Name: call.name(), Request: forAnyModel(req), Stored: outputOfCall(record)})
	}
	return nil
}

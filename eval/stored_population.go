package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Each call has a ticket, which is a hash of the seed and of its id, and the sample is the calls with the lowest. So
// every call has the same chance, and none's ticket depends on what else is in the store, or on its engine.

// rowsPerTransaction keeps a pass from holding a snapshot for long.
const rowsPerTransaction = 10_000

type ticket struct {
	hash uint64
	// row is the call's number in the store.
	row int64
}

// compare puts the last first among the calls of one batch's line, since that is likely to have given its answer.
func (t ticket) compare(other ticket) int {
	return cmp.Or(cmp.Compare(t.hash, other.hash), cmp.Compare(other.row, t.row))
}

// population is the calls that a sample is drawn from.
type population struct {
	db     *storage.DB
	filter storage.CallFilter
	// model is as it was written, perhaps with a provider.
	model string
	seed  int64
	// hasSimulated says that it includes the calls that a simulator or a recording answered. Those with no request are
	// always counted.
	hasSimulated bool
	// lastRow leaves out what is stored during the drawing.
	lastRow int64
}

func newPopulation(ctx context.Context, st *store.Store, opts SampleOptions) (*population, error) {
	f := opts.Filter
	// A list refuses a status or a search that is not valid, and brings the index of words up to date.
	if _, err := st.List(ctx, store.Filter{Search: f.Search, Status: f.Status, Limit: 1}); err != nil {
		return nil, err
	}
	search, err := storage.ParseSearch(f.Search)
	if err != nil {
		return nil, err
	}

	p := &population{db: storage.Of(st), model: f.Model, seed: opts.Seed}
	p.filter = storage.CallFilter{Scope: storage.ScopeOf(st), Since: f.Since, Until: f.Until}
	p.filter.Of = storage.ConversationFilter{Search: search, Status: string(f.Status), FailedCall: f.FailedCall}
	if f.Model != "" {
		_, afterColon, _ := strings.Cut(f.Model, ":")
		p.filter.Models = []string{f.Model, cmp.Or(afterColon, f.Model)}
	}
	err = p.db.Read(ctx, func(tx *storage.Tx) error {
		p.lastRow = tx.LastCallSeq()
		return nil
	})
	return p, err
}

// census is what a pass over the population has found.
type census struct {
	calls, noRequest int
	// hasReal says that some call was not simulated.
	hasReal bool
	tickets []ticket
}

// lowest counts the population, and keeps its lowest tickets, in order. Unless after is nil, they are those above it.
func (p *population) lowest(ctx context.Context, count int, after *ticket) (census, error) {
	var all census
	for row := int64(0); row < p.lastRow; row += rowsPerTransaction {
		stretch, err := p.skim(ctx, row)
		if err != nil {
			return census{}, err
		}
		all.calls += stretch.calls
		all.hasReal = all.hasReal || stretch.hasReal
		all.noRequest += stretch.noRequest
		for _, t := range stretch.tickets {
			if after == nil || t.compare(*after) > 0 {
				all.tickets = append(all.tickets, t)
			}
		}
		slices.SortFunc(all.tickets, ticket.compare)
		all.tickets = all.tickets[:min(len(all.tickets), count)]
	}
	return all, nil
}

// skim takes the census of the stretch that follows a row.
func (p *population) skim(ctx context.Context, row int64) (found census, err error) {
	err = p.db.Read(ctx, func(tx *storage.Tx) error {
		found = census{} // a transaction may be run again
		tx.SkimCalls(p.filter, row, min(row+rowsPerTransaction, p.lastRow), func(skimmed storage.SkimmedCall) {
			call := glanceAt(skimmed)
			if !call.isAnswer() || !call.isOf(p.model) || (call.isSimulated && call.hasRequest && !p.hasSimulated) {
				return
			}
			found.calls++
			found.hasReal = found.hasReal || !call.isSimulated
			if !call.hasRequest {
				found.noRequest++
				return
			}
			hash := sha256.Sum256(fmt.Append(nil, p.seed, " ", call.id))
			found.tickets = append(found.tickets, ticket{hash: binary.BigEndian.Uint64(hash[:]), row: skimmed.Seq})
		})
		return nil
	})
	return found, err
}

// glance is the little that is read of every call.
type glance struct {
	// id is the same for all the calls of a batch's line.
	id              string
	provider, model string
	kind            agx.RequestType
	status          agx.Status
	isCacheHit      bool
	isSimulated     bool
	hasRequest      bool
	response        jsonx.Value
}

func glanceAt(call storage.SkimmedCall) glance {
	var g glance
	var run string
	for key, value := range call.Body.Fields() {
		switch string(key) {
		case "id":
			g.id = value.Text()
		case "run":
			run = value.Text()
		case "provider":
			g.provider = value.Text()
		case "model":
			g.model = value.Text()
		case "type":
			g.kind = agx.RequestType(value.Text())
		case "status":
			g.status = agx.Status(value.Text())
		case "reply_cache_hit":
			g.isCacheHit = value.Kind() == 't'
		case "simulated":
			g.isSimulated = value.Kind() == 't'
		case "request":
			g.hasRequest = value.Present()
		case "response":
			g.response = value
		}
	}
	if call.Line != 0 {
		g.id = nameOfLine(run, call.Line)
		g.hasRequest = true
		g.response = call.Result.Get("response")
	}
	return g
}

// isOf takes a model's name, with or without its provider, or "" for any. The name may have a colon of its own.
func (g glance) isOf(model string) bool {
	provider, _, _ := strings.Cut(strings.ToLower(model), ":")
	isItsProvider := provider == strings.ToLower(g.provider) || (provider == "anthropic" && g.provider == "claude")
	return model == "" || model == g.model || isItsProvider // the store has compared the rest
}

// isAnswer reports whether a model gave a whole answer to the request as it was first made. A hit of the cache repeats
// another call, with a cost and a latency that are no model's.
func (g glance) isAnswer() bool {
	if g.status != agx.StatusCompleted || g.isCacheHit || !isConversational(g.kind) {
		return false
	}
	for _, warning := range g.response.Get("warnings").Items() {
		if warning.Get("code").Is(string(agx.WarnCorrected)) {
			return false
		}
	}
	for _, part := range g.response.Get("messages").First().Get("content").Items() {
		kind := agx.PartType(part.Get("type").Text())
		if kind == agx.PartToolCall || kind == agx.PartJSON || (kind == agx.PartText && !part.Get("text").Is("")) {
			return true
		}
	}
	return false
}

func isConversational(kind agx.RequestType) bool {
	return kind == agx.TypeText || kind == agx.TypeVision || kind == agx.TypeJSON
}

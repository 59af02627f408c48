package access

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// reservations holds the forecast cost of calls under way, by key. Without it
// any number of calls at once would pass a cap before the first was charged.
type reservations struct {
	mu    sync.Mutex
	byKey map[string]reserved
}

type reserved struct {
	calls         int
	micros, picos int64
}

// underWay is shared by the guards of a process: its server's and its runners'.
var underWay = reservations{byKey: map[string]reserved{}}

// reserve returns what the key's other calls have reserved.
func (r *reservations) reserve(id string, usd agx.USD) (others agx.USD, release func()) {
	micros, picos := storage.SplitUSD(usd)
	before := r.add(id, reserved{1, micros, picos})
	return storage.JoinUSD(before.micros, before.picos), func() { r.add(id, reserved{-1, -micros, -picos}) }
}

func (r *reservations) add(id string, change reserved) (before reserved) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before = r.byKey[id]
	r.byKey[id] = reserved{before.calls + change.calls, before.micros + change.micros, before.picos + change.picos}
	if r.byKey[id].calls == 0 {
		delete(r.byKey, id)
	}
	return before
}

// usualReply stands in for a request's limit on tokens, and longestReply bounds that limit.
const usualReply, longestReply = 4096, 1 << 20

// forecast is the cost of a call whose reply takes all its tokens.
func forecast(call agx.Call) agx.USD {
	var usage agx.Usage
	if price := call.Info.Price; price != nil && price.Output != nil {
		usage.OutputTokens = min(cmp.Or(call.Request.MaxTokens, usualReply), longestReply)
	}
	return estimate(call, usage, agx.Billing{})
}

// spend is a call's cost. Where the provider reported none, as when the client
// hung up, it is estimated: otherwise leaving early would be a way round the cap.
func spend(call agx.Call, res *agx.Response, err error) agx.USD {
	if failure := agx.AsError(err); failure != nil {
		if res = failure.Partial; res == nil && failure.Kind == agx.KindCancelled {
			res = &agx.Response{}
		}
	}
	switch {
	case res == nil || res.Warned(agx.WarnSimulated):
		return agx.USD{}
	case res.Cost != nil && err == nil:
		return res.Cost.USD
	}
	usage := res.Usage
	if call.Info.Price.Output != nil {
		usage.OutputTokens = max(usage.OutputTokens, estimateTokens(res.Messages))
	}
	return estimate(call, usage, res.Billing)
}

// estimate prices a call from what is known of its usage, and from its request for the rest.
func estimate(call agx.Call, usage agx.Usage, billing agx.Billing) agx.USD {
	const bytesPerSecond = 4000 // of well-compressed speech
	req := call.Request
	if req.File != nil && billing.AudioSeconds == 0 {
		billing.AudioSeconds = float64(len(req.File.Data))/bytesPerSecond + 1
	}
	if usage.PromptTokens() == 0 {
		const tokensPerSecond = 10
		usage.InputTokens = estimateTokens(req.Messages, req.Input...) + int(billing.AudioSeconds*tokensPerSecond)
	}
	if usd, known := call.Info.Price.Cost(usage, billing); known {
		return usd
	}
	// One missing rate, of a tier or of the cache, must not make the whole call free.
	plain := agx.Usage{InputTokens: usage.PromptTokens(), OutputTokens: usage.OutputTokens}
	usd, _ := call.Info.Price.Cost(plain, agx.Billing{AudioSeconds: billing.AudioSeconds}) // 0 when even that is unknown
	return usd
}

func estimateTokens(messages []agx.Message, texts ...string) int {
	size := 0
	for _, m := range messages {
		for _, p := range m.Content {
			size += len(p.Text) + len(p.Arguments) + len(p.Output)
		}
	}
	for _, text := range texts {
		size += len(text)
	}
	return (size + 3) / 4
}

func charge(ctx context.Context, db *storage.DB, id string, usd agx.USD) {
	if usd.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	micros, picos := storage.SplitUSD(usd)
	// The reply is paid for and must be returned. With the store down, the next call is refused.
	_ = db.Write(ctx, func(tx *storage.Tx) error {
		tx.Exec("UPDATE agx_keys SET micros = micros + $2, picos = picos + $3 WHERE id = $1", id, micros, picos)
		return nil
	})
}

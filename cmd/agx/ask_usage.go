package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

// usageMeter adds up a client's calls for --usage, as the ledger does, so retries and fallbacks count. It needs no
// store.
type usageMeter struct {
	mu     sync.Mutex
	totals store.Totals
	// hits counts the calls that the reply cache answered.
	hits int
}

func (m *usageMeter) middleware() agx.Middleware {
	return store.Observe(func(_ context.Context, call store.Call) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.totals = m.totals.Add(call.Totals())
		if call.ReplyCacheHit {
			m.hits++
		}
	})
}

// take returns the figures since it was last called.
func (m *usageMeter) take() (totals store.Totals, hits int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	totals = m.totals
	hits = m.hits
	m.totals = store.Totals{}
	m.hits = 0
	return totals, hits
}

// noteUsage says what the calls since a time have used, if there were any. The meter may be nil.
func (a *app) noteUsage(meter *usageMeter, start time.Time) {
	if meter == nil {
		return
	}
	t, hits := meter.take()
	if t.Calls == 0 {
		return
	}

	in := fmt.Sprintf("%d tokens in", t.InputTokens+t.CacheCreationInputTokens+t.CacheReadInputTokens)
	if t.CacheReadInputTokens > 0 {
		in += fmt.Sprintf(" (%d cached)", t.CacheReadInputTokens)
	}
	out := fmt.Sprintf("%d out", t.OutputTokens)
	if t.ReasoningOutputTokens > 0 {
		out += fmt.Sprintf(" (%d reasoning)", t.ReasoningOutputTokens)
	}
	if t.Calls > 1 {
		out += fmt.Sprintf(", %d calls", t.Calls)
	}
	switch {
	case hits == t.Calls:
		out += ", from the reply cache"
	case hits > 0:
		out += fmt.Sprintf(", %d from the reply cache", hits)
	}
	a.note("usage: %s, %s, cost %s, %.2f s", in, out, display.Cost(t), time.Since(start).Seconds())
}

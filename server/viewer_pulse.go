package server

import (
	"context"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/storage"
)

const (
	// refreshEvery is how often a pulse reports a change regardless. A lease that lapses leaves no trace in the store,
	// and nor does the deletion of an old conversation.
	refreshEvery = 15 * time.Second
	// restPerWork keeps a stream to a small share of a processor, where its caller's rows take long to find.
	restPerWork = 20
	// maxCounted bounds the runs of each status whose waiting calls are counted.
	maxCounted = 100
)

// pulse is the live stream's own event.
type pulse struct {
	Name    string `json:"eventName"`
	Changed bool   `json:"changed"`
	// Waiting counts the calls that need a person.
	Waiting int `json:"waiting"`
}

// storeWatch notices changes to what one caller can see.
type storeWatch struct {
	exchange *httpapi.Exchange
	seen     storage.Activity
	waiting  int
	// restsUntil is when it may look again, and nextRefresh when it next reports a change regardless.
	restsUntil, nextRefresh time.Time
}

// pulse returns the next one. The first reports a change.
func (w *storeWatch) pulse(ctx context.Context) (pulse, error) {
	changed := false
	if start := time.Now(); start.After(w.restsUntil) {
		var err error
		changed, err = w.look(ctx)
		if err != nil {
			return pulse{}, err
		}
		w.restsUntil = start.Add(min(restPerWork*time.Since(start), refreshEvery))
	}
	return pulse{Name: "viewer.pulse", Changed: changed, Waiting: w.waiting}, nil
}

func (w *storeWatch) look(ctx context.Context) (changed bool, err error) {
	activity, err := w.exchange.Front.DB.Activity(ctx, w.exchange.Scope())
	if err != nil {
		return false, err
	}
	isDue := time.Now().After(w.nextRefresh)
	if isDue {
		w.nextRefresh = time.Now().Add(refreshEvery)
	}
	if isDue || activity.Runs != w.seen.Runs {
		w.waiting, err = w.countWaiting(ctx)
	}
	changed = isDue || activity != w.seen
	w.seen = activity
	return changed, err
}

// countWaiting looks at the runs that are not waiting too, since one agent may work while another's call waits.
func (w *storeWatch) countWaiting(ctx context.Context) (calls int, err error) {
	for _, status := range [...]agent.Status{agent.StatusWaiting, agent.StatusRunning, agent.StatusQueued} {
		runs, err := w.exchange.Runner().List(ctx, agent.Filter{Status: status, Limit: maxCounted})
		if err != nil {
			return 0, err
		}
		for _, run := range runs {
			calls += len(run.Waiting)
		}
	}
	return calls, nil
}

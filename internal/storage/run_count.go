package storage

import (
	"context"
	"sync"
	"time"
)

// Counting takes time in line with the runs that are counted, and a great many may sleep or wait for weeks. So a large
// count is kept for a time that is in line with it too, and a scrape's average cost stays the same.
const (
	leastKeptCount = 10_000
	keptForEachRun = 300 * time.Microsecond
)

// CountOpenRuns returns how many runs of all owners have each of the three statuses of a run that has not ended. A
// count of 10,000 or more may be old: by three seconds for each 10,000.
func (db *DB) CountOpenRuns(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	err := db.Read(ctx, func(tx *Tx) error {
		for _, status := range [...]string{RunQueued, RunRunning, RunWaiting} {
			counts[status] = tx.countRuns(status)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

func (tx *Tx) countRuns(status string) int {
	count, isKept := tx.db.runCounts.get(status)
	if isKept {
		return count
	}

	var w where
	tx.pickStatus(&w, status)
	tx.query("SELECT count(*) FROM agx_runs"+w.clause(), w.args...).row(&count)
	if count >= leastKeptCount {
		tx.db.runCounts.keep(status, count)
	}
	return count
}

// keptCounts holds the latest large count of the runs with each status.
type keptCounts struct {
	mu       sync.Mutex
	byStatus map[string]keptCount
}

type keptCount struct {
	runs  int
	until time.Time
}

func (k *keptCounts) get(status string) (runs int, isKept bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	kept := k.byStatus[status]
	return kept.runs, time.Now().Before(kept.until)
}

func (k *keptCounts) keep(status string, runs int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byStatus == nil {
		k.byStatus = map[string]keptCount{}
	}
	k.byStatus[status] = keptCount{runs: runs, until: time.Now().Add(time.Duration(runs) * keptForEachRun)}
}

package storage

import (
	"cmp"
	"database/sql"
	"math"
	"slices"
	"time"
)

// A store may hold a great many runs that sleep, and idle workers ask again and again which are due. So each query here
// reads one team's stretch of the index agx_runs_due, and never a run whose time is still to come.

// ofTeamMayBeDue picks the runs of the team $1 that the index has. It must spell the condition as the index does.
const ofTeamMayBeDue = ` WHERE team = $1
	AND managed = 1 AND (status IN ('queued', 'running') OR status = 'waiting' AND due_at > 0)`

// DueFilter says which due runs a worker wants.
type DueFilter struct {
	// Versions holds the worker's teams, as for [Tx.AnnounceWorker].
	Versions map[string]string
	// Skip, unless it is nil, leaves out the runs for which it reports true.
	Skip func(*Run) bool
	// Enough is how many runs will do for now. Of each team it gets at least that many that were due at once, and as
	// many whose time has come, if there are so many. It must be above zero.
	Enough int
}

// DueRuns returns managed runs that need a worker, oldest first: those that are queued and not delayed, those that wait
// for a time that has come, and those whose holder has gone. Its work follows the runs that it returns or leaves out,
// and not all that are due, so a long queue can be read a little at a time.
func (tx *Tx) DueRuns(f DueFilter) []Run {
	search := tx.searchDue(f)
	var runs []Run
	for team := range f.Versions {
		// The two kinds are read apart, so that a flood of either cannot hold up the other for good.
		runs = append(runs, search.firstBetween(team, 0, 0)...)
		runs = append(runs, search.firstBetween(team, 1, search.now)...)
	}
	slices.SortFunc(runs, oldestFirst)
	return runs
}

// DueRunsWithoutJob returns all of a team's due runs that have no job waiting in its queue, oldest first. Version is
// the worker's own of the team. It needs River's tables, and its work follows the number of runs that are due.
func (tx *Tx) DueRunsWithoutJob(team, version, queue string) []Run {
	// After a burst, when statistics are stale, NOT EXISTS may compare every run with every job. EXCEPT never does.
	const statement = selectRuns + ` WHERE id = ANY (ARRAY(
		SELECT id FROM agx_runs` + ofTeamMayBeDue + ` AND due_at <= $2
		EXCEPT SELECT args->>'run' FROM river_job WHERE queue = $3 AND ` + jobIsNear + `
		EXCEPT SELECT args->>'run' FROM river_job WHERE queue = $3 AND state = 'available'))`
	search := tx.searchDue(DueFilter{Versions: map[string]string{team: version}})
	runs := slices.DeleteFunc(tx.query(statement, team, search.now, queue).runs(), search.leavesOut)
	slices.SortFunc(runs, oldestFirst)
	return runs
}

// NextDue returns how long it is until the next delayed or waiting run of a worker's teams is due, if there is one.
// Versions is as for [Tx.AnnounceWorker].
func (tx *Tx) NextDue(versions map[string]string) (wait time.Duration, found bool) {
	const statement = "SELECT min(due_at) FROM agx_runs" + ofTeamMayBeDue + " AND due_at > $2"
	// A time.Duration cannot hold much more, and nothing is lost by looking again after so long.
	const longestWait = math.MaxInt64 / int64(time.Microsecond)
	now := tx.Clock()
	shortest := longestWait
	for team := range versions {
		var due sql.NullInt64
		tx.query(statement, team, now).row(&due)
		if due.Valid {
			shortest = min(shortest, due.Int64-now)
			found = true
		}
	}
	return time.Duration(shortest) * time.Microsecond, found
}

func oldestFirst(a, b Run) int { return cmp.Compare(a.Seq, b.Seq) }

// dueSearch is one look for due runs.
type dueSearch struct {
	tx     *Tx
	filter DueFilter
	now    int64
	// served holds the versions that live workers have, for each team that had to be asked about.
	served map[string]map[string]bool
}

func (tx *Tx) searchDue(f DueFilter) *dueSearch {
	return &dueSearch{tx: tx, filter: f, now: tx.Clock(), served: map[string]map[string]bool{}}
}

// firstBetween returns enough of a team's due runs whose Due is in a range, or all of them. It cannot know how many it
// will leave out, so it asks for more and more.
func (s *dueSearch) firstBetween(team string, earliest, latest int64) []Run {
	const statement = selectRuns + ofTeamMayBeDue + " AND due_at BETWEEN $2 AND $3 ORDER BY due_at, seq LIMIT $4"
	for limit := 2 * s.filter.Enough; ; limit *= 4 {
		runs := s.tx.query(statement, team, earliest, latest, limit).runs()
		areAll := len(runs) < limit
		runs = slices.DeleteFunc(runs, s.leavesOut)
		if areAll || len(runs) >= s.filter.Enough {
			return runs
		}
	}
}

// leavesOut reports what SQL alone cannot tell: that a run is held, or is for other workers, or is not wanted.
func (s *dueSearch) leavesOut(r Run) bool {
	if !r.IsForWorkers() || s.tx.MayBeHeld(&r, s.now) || (s.filter.Skip != nil && s.filter.Skip(&r)) {
		return true
	}
	if s.filter.Versions[r.Team] == r.TeamVersion {
		return false
	}
	if s.served[r.Team] == nil {
		s.served[r.Team] = s.tx.ServedVersions(r.Team)
	}
	return s.served[r.Team][r.TeamVersion]
}

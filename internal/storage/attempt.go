package storage

import "github.com/agx-framework/agx/internal/process"

// Attempt says that a process is carrying out an action of a run. A lease cannot say that, since an action may outlast
// it: the run may have been cancelled or taken over, or have given up waiting.
type Attempt struct {
	// Action is the action's id in the run.
	Action string
	// Holder names the process, and AliveUntil is when its word lapses, on [Tx.Clock].
	Holder     string
	AliveUntil int64
	// Program names another process that does the work, if there is one. It may outlive the holder.
	Program string
}

func (a Attempt) isLive(now int64) bool {
	return (a.AliveUntil > now && !process.Died(a.Holder)) || process.Lives(a.Program)
}

// SaveAttempt stores an attempt, or renews it. An empty Program leaves the stored one.
func (tx *Tx) SaveAttempt(r *Run, a Attempt) {
	const statement = `INSERT INTO agx_attempts (run, action, holder, alive_until, program) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (run, action, holder) DO UPDATE SET alive_until = excluded.alive_until,
			program = coalesce(nullif(excluded.program, ''), agx_attempts.program)`
	tx.exec(statement, r.Seq, Clean(a.Action), a.Holder, a.AliveUntil, a.Program)
}

// EndAttempt says that a process is no longer carrying out an action.
func (tx *Tx) EndAttempt(r *Run, action, holder string) {
	tx.exec("DELETE FROM agx_attempts WHERE run = $1 AND action = $2 AND holder = $3", r.Seq, Clean(action), holder)
}

// LiveAttempts returns the ids of a run's actions that are known to be under way.
func (tx *Tx) LiveAttempts(r *Run) map[string]bool {
	var attempts []Attempt
	var a Attempt
	const statement = "SELECT action, holder, alive_until, program FROM agx_attempts WHERE run = $1"
	tx.query(statement, r.Seq).each([]any{&a.Action, &a.Holder, &a.AliveUntil, &a.Program}, func() {
		attempts = append(attempts, a)
	})
	if len(attempts) == 0 {
		return nil
	}

	live := map[string]bool{}
	now := tx.Clock()
	for _, a := range attempts {
		if a.isLive(now) {
			live[a.Action] = true
		}
	}
	return live
}

func (tx *Tx) checkNoLiveAttempt(r *Run) error {
	if len(tx.LiveAttempts(r)) > 0 {
		return Conflictf("a tool of run %s is still running; try again when it has ended", r.ID)
	}
	return nil
}

package storage

import (
	"time"

	"github.com/agx-framework/agx/internal/process"
)

// During a deploy, workers have different definitions of one team. Each says which it has, so
// that a run stays with the definition that it has for as long as some worker serves that.

// AnnounceWorker says that a worker of this process serves some teams, for a term from now. Versions maps each team's
// name to its version. It also forgets the workers that have fallen silent.
func (tx *Tx) AnnounceWorker(id string, versions map[string]string, term time.Duration) {
	now := tx.Clock()
	tx.exec("DELETE FROM agx_workers WHERE id = $1 OR alive_until < $2", id, now)
	for team, version := range versions {
		const statement = "INSERT INTO agx_workers (id, team, team_version, holder, alive_until) VALUES ($1, $2, $3, $4, $5)"
		tx.exec(statement, id, Clean(team), version, process.Self(), now+term.Microseconds())
	}
}

// ServedVersions returns the versions of a team that live workers have.
func (tx *Tx) ServedVersions(team string) map[string]bool {
	const statement = "SELECT team_version, holder FROM agx_workers WHERE team = $1 AND alive_until > $2"
	served := map[string]bool{}
	var version, holder string
	tx.query(statement, team, tx.Clock()).each([]any{&version, &holder}, func() {
		if !process.Died(holder) {
			served[version] = true
		}
	})
	return served
}

// HasWorker reports whether a run is managed, and a live worker has some version of its team.
func (tx *Tx) HasWorker(r *Run) bool { return r.Managed && len(tx.ServedVersions(r.Team)) > 0 }

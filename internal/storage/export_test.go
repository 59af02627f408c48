package storage

import (
	"testing"

	"modernc.org/sqlite"

	"github.com/agx-framework/agx/internal/check"
)

// OpenFile opens a SQLite file with the plain driver, whose connections can say what they have read.
var OpenFile = openNotes

func (tx *Tx) Activity(scope Scope) Activity { return tx.activity(scope) }

func (tx *Tx) CountRuns(status string) int { return tx.countRuns(status) }

// PagesRead returns a count that grows with each page that the transaction reads of a table or an index.
func (tx *Tx) PagesRead(t *testing.T) (pages int) {
	if tx.db.postgres {
		tx.query(`SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
			WHERE relnamespace = current_schema()::regnamespace`).row(&pages)
		return pages
	}
	check.NoError(t, tx.sql.(*fileTransaction).Raw(func(conn any) error {
		for _, counter := range []sqlite.DBStatusOp{sqlite.DBStatusCacheHit, sqlite.DBStatusCacheMiss} {
			count, _, err := conn.(sqlite.DBStatus).Status(counter, false)
			if err != nil {
				return err
			}
			pages += count
		}
		return nil
	}))
	return pages
}

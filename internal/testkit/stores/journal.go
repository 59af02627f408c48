package stores

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// AppendEntry adds an entry with the id "new" to a run's journal, as another version would.
func AppendEntry(t testing.TB, st *store.Store, runID, body string) {
	t.Helper()
	check.NoError(t, storage.Of(st).Write(t.Context(), func(tx *storage.Tx) error {
		row, err := tx.Run(storage.Scope{}, runID)
		if err != nil {
			return err
		}
		row.Length++
		tx.InsertEntry(row, row.Length, "new", []byte(body))
		tx.SaveRun(row)
		return nil
	}))
}

package storage

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

// The values of SQLite's setting synchronous.
const (
	skipsDisk = 1
	waitsDisk = 2
)

// waiting returns work that changes something, and notes the setting under which it is committed.
func waiting(setting *int) func(*Tx) error {
	return func(tx *Tx) error {
		tx.exec("UPDATE agx_probe SET written_at = 1")
		tx.query("SELECT synchronous FROM pragma_synchronous").row(setting)
		return nil
	}
}

func TestOnlyAnUnflushedWriteSkipsTheDisk(t *testing.T) {
	db := openNotes(t, filepath.Join(t.TempDir(), "agx.db"))
	for range 3 { // the connection keeps its statements
		var setting int
		check.NoError(t, db.WriteUnflushed(t.Context(), waiting(&setting)))
		check.Equal(t, "an unflushed write", setting, skipsDisk)
		check.NoError(t, db.Write(t.Context(), waiting(&setting)))
		check.Equal(t, "the write after it", setting, waitsDisk)
	}
}

func TestAnUnflushedWriteIsFlushedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openNotes(t, filepath.Join(t.TempDir(), "agx.db"))
		var setting int
		check.NoError(t, db.WriteUnflushed(t.Context(), waiting(&setting)))

		time.Sleep(flushDelay)
		synctest.Wait()
		var probed int64
		check.NoError(t, db.Pool().QueryRow("SELECT written_at FROM agx_probe").Scan(&probed))
		check.Equal(t, "the time of the last commit", probed, time.Now().UnixMicro())
		check.NoError(t, db.Pool().QueryRow("PRAGMA synchronous").Scan(&setting))
		check.Equal(t, "that commit", setting, waitsDisk)
	})
}

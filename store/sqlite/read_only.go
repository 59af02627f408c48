package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"

	"github.com/agx-framework/agx/internal/storage"
)

// The endings of the files that SQLite keeps beside a database.
const (
	logSuffix      = "-wal"
	logIndexSuffix = "-shm"
	journalSuffix  = "-journal"
)

// readOnlyLifetime is how long a read-only connection is used. It may hold no lock, and then does not notice if the
// store's owner begins to write. The next one does.
const readOnlyLifetime = 250 * time.Millisecond

// whyReadOnly returns the reason why the store at a path cannot be written to, or nil. It does not open the file:
// SQLite would make files beside it that nobody can write to either.
func whyReadOnly(path string) error {
	for _, name := range []string{path, filepath.Dir(path), path + logSuffix, path + logIndexSuffix} {
		info, err := os.Stat(name)
		if err != nil {
			continue
		}
		const writeBits = 0o222 // the superuser could write without them, but must not change a backup either
		if info.Mode()&writeBits == 0 || isWriteDenied(name) {
			return fmt.Errorf("%s may not be written to", name)
		}
	}
	return nil
}

// openReadOnly opens a store without changing or making any file.
func openReadOnly(ctx context.Context, path string, reason error) (*storage.DB, error) {
	pool := sql.OpenDB(keepingConnector{readOnlyFile(path)})
	pool.SetConnMaxLifetime(readOnlyLifetime)
	return storage.OpenReadOnlySQLite(ctx, pool, errorKinds, reason)
}

// readOnlyFile is a driver.Connector for the database at a path.
type readOnlyFile string

func (f readOnlyFile) Driver() driver.Driver { return new(sqlite.Driver) }

func (f readOnlyFile) Connect(context.Context) (driver.Conn, error) {
	files := storage.SQLiteFiles{
		Path:        string(f),
		HasLog:      f.has(logSuffix),
		HasLogIndex: f.has(logIndexSuffix),
		HasJournal:  f.has(journalSuffix),
	}
	return f.Driver().Open(files.ReadOnlyAddress())
}

// has reports whether a file beside the database may hold anything.
func (f readOnlyFile) has(suffix string) bool {
	info, err := os.Stat(string(f) + suffix)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return info.Size() > 0
}

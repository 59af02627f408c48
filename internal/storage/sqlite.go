package storage

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	// busyTimeout is how long one attempt at a transaction waits for a lock that another process holds.
	busyTimeout = 30 * time.Second
	// busySlice is how much of that the writer waits inside SQLite at a time. Nothing can interrupt such a wait, so
	// this is how late a write may notice that its context has ended.
	busySlice = 100 * time.Millisecond
	// busyPause is the pause between two slices.
	busyPause = 10 * time.Millisecond
	// sqliteReaders bounds the connections that read at once.
	sqliteReaders = 8
)

// writerSettings apply to the connection that writes.
const writerSettings = "&_pragma=synchronous(FULL)" + // a commit returns once it is on disk
	"&_pragma=secure_delete(ON)" + // deleted text is overwritten
	"&_pragma=temp_store(MEMORY)"

// OpenSQLite opens the file at an absolute path, and makes or updates its tables. It fails with ErrTooNew, and leaves
// the file as it is, if they have a later version.
//
// Open takes an address for modernc.org/sqlite. That driver's only transient error is that another connection has the
// file locked.
func OpenSQLite(ctx context.Context, path string, open func(string) (*sql.DB, error), driver Driver) (*DB, error) {
	reader, err := open(sqliteAddress(path, busyTimeout))
	if err != nil {
		return nil, err
	}
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)

	writer, err := open(sqliteAddress(path, busySlice) + writerSettings)
	if err != nil {
		reader.Close()
		return nil, err
	}
	writer.SetMaxOpenConns(1)

	db := &DB{
		reader: &pool{connections: reader},
		writer: &pool{connections: writer},
		driver: driver,
	}
	if err := db.upgradeFile(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// OpenReadOnlySQLite opens a file that cannot be written to, for a reason that every write then gives. Tables of an
// older version are read as they are. The connections are closed with the DB, or at once if there is an error.
func OpenReadOnlySQLite(ctx context.Context, connections *sql.DB, driver Driver, reason error) (*DB, error) {
	connections.SetMaxOpenConns(sqliteReaders)
	connections.SetMaxIdleConns(sqliteReaders)
	db := &DB{
		reader: &pool{connections: connections},
		writer: &pool{connections: connections},
		driver: driver,
	}
	if err := db.keepToReading(ctx, reason); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// SQLiteFiles is the absolute path of a database, and which of SQLite's other files lie beside it.
type SQLiteFiles struct {
	Path                            string
	HasLog, HasLogIndex, HasJournal bool
}

// ReadOnlyAddress returns the driver's address for reading all that the files hold, without changing or making any.
// Left to itself, SQLite insists on making a log and an index of the log.
func (f SQLiteFiles) ReadOnlyAddress() string {
	address := sqliteAddress(f.Path, busyTimeout) + "&mode=ro"
	switch {
	case f.HasLog && f.HasLogIndex, f.HasJournal: // a writer may be at work, so it takes locks as any reader does
		return address + "&readonly_shm=1"
	case f.HasLog: // a connection that believes it has the file to itself builds the index in memory
		return address + "&vfs=" + withoutLocks() + "&_pragma=locking_mode(EXCLUSIVE)"
	}
	return address + "&immutable=1"
}

// withoutLocks names SQLite's access to files that takes no locks.
func withoutLocks() string {
	if runtime.GOOS == "windows" {
		return "win32-none"
	}
	return "unix-none"
}

// upgradeFile brings the file up to date. One that is too new is only read.
func (db *DB) upgradeFile(ctx context.Context) error {
	version, err := db.StoredVersion(ctx)
	if err != nil {
		return err
	}
	if err := db.useWAL(ctx); err != nil {
		return err
	}
	if version == Version {
		return nil
	}
	return db.Write(ctx, (*Tx).migrate)
}

// sqliteAddress returns a path as a file: URL, so that a ? or a # in it is not read as a setting.
func sqliteAddress(path string, lockWait time.Duration) string {
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // on Windows it begins with a drive
	file := url.URL{Scheme: "file", Path: rooted}
	return fmt.Sprintf("%s?_pragma=busy_timeout(%d)", file.String(), lockWait.Milliseconds())
}

// useWAL gives the file a write-ahead log, with which readers and the writer do not block each other. The file keeps
// the setting, but a copy made by VACUUM INTO does not. When two processes change it at once, SQLite fails one of them
// rather than have it wait.
func (db *DB) useWAL(ctx context.Context) error {
	return db.whileBusy(ctx, func() error {
		_, err := db.writer.connections.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
}

// commitToFile runs work in a writing transaction. Only the leader of the group may call it.
func (db *DB) commitToFile(ctx context.Context, writer *pool, work func(*Tx) error) error {
	return db.retry(ctx, func() error {
		return db.whileBusy(ctx, func() error { return db.transact(ctx, writer, work) })
	})
}

// whileBusy repeats an attempt while it finds the file locked, until busyTimeout has passed or ctx ends.
func (db *DB) whileBusy(ctx context.Context, attempt func() error) error {
	start := time.Now()
	for {
		err := attempt()
		if err == nil || !db.driver.IsTransient(err) || time.Since(start) > busyTimeout {
			return err
		}
		if err := sleep(ctx, busyPause); err != nil {
			return fmt.Errorf("waiting for the store's lock: %w", err)
		}
	}
}

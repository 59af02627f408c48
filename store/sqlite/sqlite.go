// Package sqlite opens a store in one file. It needs no set-up and no cgo.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// busyTimeout is how long a write waits for other processes.
const busyTimeout = 30 * time.Second

// DefaultPath returns the store's usual place: agx/agx.db in the user's data folder.
func DefaultPath() (string, error) {
	folder, err := os.UserConfigDir()
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		folder, err = data, nil
	} else if local := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && local != "" {
		folder, err = local, nil
	} else if runtime.GOOS != "darwin" {
		folder, err = os.UserHomeDir()
		folder = filepath.Join(folder, ".local", "share")
	}
	return filepath.Join(folder, "agx", "agx.db"), err
}

// Open opens the store at path, or at DefaultPath when that is empty. A new
// file, and any new folder, can be read by the user alone.
func Open(ctx context.Context, path string) (*store.Store, error) {
	var err error
	if path == "" {
		path, err = DefaultPath()
	}
	var db *storage.DB
	if err == nil {
		db, err = open(ctx, path)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	return storage.Bind(new(store.Store), db, storage.Scope{}), nil
}

func open(ctx context.Context, path string) (*storage.DB, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = create(path)
	}
	if err != nil {
		return nil, err
	}
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String() +
		fmt.Sprintf("?_pragma=busy_timeout(%d)", busyTimeout.Milliseconds())
	db := &storage.DB{Passing: isBusy}
	// Opening only checks the driver's name; connections are made when they are needed.
	db.Reader, _ = sql.Open("sqlite", address)
	db.Writer, _ = sql.Open("sqlite", address+"&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)&_pragma=temp_store(MEMORY)")
	db.Writer.SetMaxOpenConns(1)
	db.Reader.SetMaxOpenConns(8)
	db.Reader.SetMaxIdleConns(8)
	version, err := db.StoredVersion(ctx)
	if err == nil && version < storage.Version {
		if err = useWAL(ctx, db.Writer); err == nil {
			err = db.Migrate(ctx)
		}
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// creating keeps one goroutine from using a new file before another has closed it.
var creating sync.Mutex

// create never opens a file that exists: closing it would release this process's SQLite locks.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// useWAL retries by itself, because SQLite does not wait when two processes change the mode at once.
func useWAL(ctx context.Context, db *sql.DB) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); !isBusy(err) || time.Since(start) > busyTimeout {
			return err
		}
	}
}

func isBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xFF == codes.SQLITE_BUSY
}

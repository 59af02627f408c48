// Package sqlite opens a store in one file. It needs no set-up and no cgo. Call [Open], and see package store for what
// to do with the result.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// DefaultPath returns the store's usual place, which need not exist yet: agx/agx.db in the user's data folder. That is
// $XDG_DATA_HOME if it is an absolute path, and otherwise ~/.local/share, ~/Library/Application Support on macOS, or
// %LocalAppData% on Windows. It fails if the user has no home folder.
func DefaultPath() (string, error) {
	folder, err := dataFolder()
	return filepath.Join(folder, "agx", "agx.db"), err
}

func dataFolder() (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	if folder := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && folder != "" {
		return folder, nil
	}
	if runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Open opens the store in the file at path, or at [DefaultPath] when that is empty. It makes the file and its folders
// if need be, for the user alone to read, and makes or updates the tables. The caller closes the store. The context
// bounds only the opening.
//
// Several processes may have one file open at once. It must be on a local disk, since it has a write-ahead log.
//
// If the file or its folder is read-only, so is the store. It can then be read and searched, also if an earlier version
// of AGX made it, and no file is changed or made. A write fails at once.
//
// A file that is not a database is refused, and so is one that a later version of AGX made, with [store.ErrTooNew].
// Either is left as it is.
func Open(ctx context.Context, path string) (*store.Store, error) {
	if path == "" {
		usual, err := DefaultPath()
		if err != nil {
			return nil, fmt.Errorf("opening the store %s: %w", usual, err)
		}
		path = usual
	}

	db, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	return storage.Bind(new(store.Store), db, storage.Scope{}), nil
}

func open(ctx context.Context, path string) (*storage.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil { // the log lies beside the file, not beside a link
		path = target
	}

	if reason := cmp.Or(whyReadOnly(path), storage.WhyInspected(ctx)); reason != nil {
		return openReadOnly(ctx, path, reason)
	}
	return storage.OpenSQLite(ctx, path, openPool, errorKinds)
}

// creating keeps one goroutine from using a new file before another has closed it.
var creating sync.Mutex

// createPrivate makes an empty file that only the user can read, unless there is one. SQLite would let everyone.
//
// It never opens a file that exists. On Unix, closing any descriptor of a file releases all the locks that the process
// has on it, SQLite's among them.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

var errorKinds = storage.Driver{IsTransient: isBusy, IsOutage: isOutage}

// isBusy reports whether an error means that another connection has the file locked.
func isBusy(err error) bool { return codeOf(err) == codes.SQLITE_BUSY }

func isOutage(err error) bool {
	switch codeOf(err) {
	case codes.SQLITE_BUSY, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_NOMEM:
		return true
	}
	return false
}

// codeOf returns the primary code of a driver's error, without the higher bits that give the details.
func codeOf(err error) int {
	const primaryCode = 0xFF
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return codes.SQLITE_OK
	}
	return failure.Code() & primaryCode
}

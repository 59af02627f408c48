package sqlite_test

import (
	"bytes"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check.NoError(t, err)
	return data
}

func TestDefaultStoreIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	data := t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	_, err := stores.Open(t, "").Create(t.Context(), agx.User("Hi"))
	check.NoError(t, err)
	for name, want := range map[string]fs.FileMode{".": 0o700, "agx.db": 0o600, "agx.db-wal": 0o600, "agx.db-shm": 0o600} {
		info, err := os.Stat(filepath.Join(data, "agx", name))
		check.NoError(t, err)
		check.Equal(t, "the mode of "+name, info.Mode().Perm(), want)
	}
}

func TestPathIsNotReadAsAURL(t *testing.T) {
	name := "a b#c%20é.db"
	if runtime.GOOS != "windows" {
		name += "?mode=memory"
	}
	path := filepath.Join(t.TempDir(), "new", name)
	check.NoError(t, stores.Open(t, path).Close())
	check.Contains(t, read(t, path), "agx_messages")
}

func TestRefusedFileIsUntouched(t *testing.T) {
	for _, journal := range []string{"WAL", "DELETE", ""} {
		path := filepath.Join(t.TempDir(), "agx.db")
		if journal == "" {
			check.NoError(t, os.WriteFile(path, []byte(strings.Repeat("my notes\n", 100)), 0o600))
		} else {
			check.NoError(t, stores.Open(t, path).Close())
			db, err := sql.Open("sqlite", path)
			check.NoError(t, err)
			_, err = db.Exec("INSERT INTO agx_migrations VALUES (1000); PRAGMA journal_mode = " + journal)
			check.NoError(t, errors.Join(err, db.Close()))
		}
		before := read(t, path)
		_, err := sqlite.Open(t.Context(), path)
		if err == nil || errors.Is(err, store.ErrTooNew) != (journal != "") || !strings.Contains(err.Error(), path) {
			t.Errorf("journal %q: the error is %v", journal, err)
		}
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(read(t, path), before) {
			t.Errorf("journal %q: the file was changed, or has company: %v", journal, files)
		}
	}
}

func TestDeletedTextLeavesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agx.db")
	st := stores.Open(t, path)
	id, err := st.Create(t.Context(), agx.User("My Secret Plan"), agx.User(strings.Repeat("My Secret Plan ", 1000)))
	check.NoError(t, err)
	check.NoError(t, errors.Join(st.Delete(t.Context(), id), st.Close()))
	check.Lacks(t, read(t, path), "My Secret Plan")
}

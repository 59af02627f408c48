//go:build unix

package sqlite_test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// backUp copies a store's files with these endings to a new folder, sets their modes, and returns the copy's path.
func backUp(t *testing.T, path string, suffixes []string, fileMode, folderMode fs.FileMode) string {
	t.Helper()
	folder := t.TempDir()
	backup := filepath.Join(folder, "agx.db")
	for _, suffix := range suffixes {
		check.NoError(t, os.WriteFile(backup+suffix, read(t, path+suffix), fileMode))
	}
	check.NoError(t, os.Chmod(folder, folderMode))
	t.Cleanup(func() { check.NoError(t, os.Chmod(folder, 0o700)) })
	return backup
}

// digests returns the hash of each file in a store's folder.
func digests(t *testing.T, path string) map[string]string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	check.NoError(t, err)
	all := map[string]string{}
	for _, file := range files {
		all[filepath.Base(file)] = fmt.Sprintf("%x", sha256.Sum256(read(t, file)))
	}
	return all
}

func found(t *testing.T, st *store.Store, words string) int {
	t.Helper()
	page, err := st.List(t.Context(), store.Filter{Search: words})
	check.NoError(t, err)
	return len(page.Conversations)
}

func create(t *testing.T, st *store.Store, messages ...agx.Message) {
	t.Helper()
	_, err := st.Create(t.Context(), messages...)
	check.NoError(t, err)
}

func TestReadOnlyCopyIsReadWholeAndLeftAlone(t *testing.T) {
	path := stores.Address(t, "sqlite")
	original := stores.Open(t, path)
	create(t, original, slices.Repeat([]agx.Message{agx.User("A grey heron")}, 130)...) // enough to be indexed
	create(t, original, agx.User("Un héron cendré"))
	create(t, original, agx.User("A heron"), agx.User("Something grey"))

	backups := map[string]string{}
	backUpBothWays := func(name string, suffixes ...string) {
		backups[name+", read-only files"] = backUp(t, path, suffixes, 0o400, 0o700)
		backups[name+", read-only folder"] = backUp(t, path, suffixes, 0o600, 0o500)
	}
	backUpBothWays("with its log", "", "-wal")
	backUpBothWays("with its log and index", "", "-wal", "-shm")
	check.NoError(t, original.Close())
	backUpBothWays("closed", "")

	for name, backup := range backups {
		t.Run(name, func(t *testing.T) {
			before := digests(t, backup)
			link := filepath.Join(t.TempDir(), "link.db")
			check.NoError(t, os.Symlink(backup, link))

			st := stores.Open(t, link)
			for words, want := range map[string]int{"": 3, "HERON": 3, "grey heron": 1, "cend*": 1, "cend": 0} {
				check.Equal(t, "found by "+words, found(t, st, words), want)
			}
			_, err := st.Create(t.Context(), agx.User("An egret"))
			check.ErrorIs(t, err, storage.ErrReadOnly)
			check.NoError(t, st.Close())
			check.Equal(t, "the files", digests(t, backup), before)
		})
	}
}

func TestReadOnlyBackupOfTheFirstReleaseIsRead(t *testing.T) {
	const released = "../../testdata/v1/agx.db"
	backup := backUp(t, released, []string{""}, 0o400, 0o500)
	before := digests(t, backup)

	export := func(path string) string {
		var lines bytes.Buffer
		check.NoError(t, stores.Open(t, path).Export(t.Context(), &lines))
		return lines.String()
	}
	check.Equal(t, "the export", export(backup), export(backUp(t, released, []string{""}, 0o600, 0o700)))
	check.Equal(t, "the files", digests(t, backup), before)
}

func TestReaderSeesWhatTheOwnerWritesLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := stores.Address(t, "sqlite")
		check.NoError(t, stores.Open(t, path).Close())
		check.NoError(t, os.Chmod(path, 0o400))
		reader := stores.Open(t, path)
		check.Equal(t, "found at first", found(t, reader, "heron"), 0)

		check.NoError(t, os.Chmod(path, 0o600))
		owner := stores.Open(t, path)
		create(t, owner, agx.User("A heron"))
		check.NoError(t, owner.Close())
		time.Sleep(time.Second)
		check.Equal(t, "found later", found(t, reader, "heron"), 1)
	})
}

func TestVacuumedCopyGetsItsLogBack(t *testing.T) {
	backup := stores.Address(t, "sqlite")
	_, err := storage.Of(stores.Open(t, stores.Address(t, "sqlite"))).Pool().Exec("VACUUM INTO $1", backup)
	check.NoError(t, err)
	check.NoError(t, stores.Open(t, backup).Close())

	db, err := sql.Open("sqlite", backup)
	check.NoError(t, err)
	defer db.Close()
	var mode string
	check.NoError(t, db.QueryRow("PRAGMA journal_mode").Scan(&mode))
	check.Equal(t, "the journal's mode", mode, "wal")
}

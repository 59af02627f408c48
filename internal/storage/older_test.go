package storage

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// A migration that older.go cannot follow fails this.
func TestOlderTablesReadAsIfMigrated(t *testing.T) {
	released, err := os.ReadFile("../../testdata/v1/agx.db")
	check.NoError(t, err)
	oldPath := filepath.Join(t.TempDir(), "old.db")
	newPath := filepath.Join(t.TempDir(), "new.db")
	check.NoError(t, errors.Join(os.WriteFile(oldPath, released, 0o600), os.WriteFile(newPath, released, 0o600)))

	migrated := openNotes(t, newPath)
	connections, err := sql.Open("sqlite", SQLiteFiles{Path: oldPath}.ReadOnlyAddress())
	check.NoError(t, err)
	old, err := OpenReadOnlySQLite(t.Context(), connections, migrated.driver, errors.New("it is a backup"))
	check.NoError(t, err)
	defer old.Close()

	// The one row of agx_probe is never read.
	const eachColumn = `SELECT format('SELECT quote(%s) FROM %s ORDER BY 1', c.name, t.name)
		FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name LIKE 'agx%' AND t.name NOT IN ('agx_migrations', 'agx_probe')`
	queries := readColumn(t, migrated, eachColumn)
	if len(queries) == 0 {
		t.Fatal("no columns were found")
	}
	for _, query := range queries {
		check.Equal(t, query, readColumn(t, old, query), readColumn(t, migrated, query))
	}
}

func readColumn(t *testing.T, db *DB, query string) (values []string) {
	t.Helper()
	check.NoError(t, db.Read(t.Context(), func(tx *Tx) error {
		var value string
		tx.query(query).each([]any{&value}, func() { values = append(values, value) })
		return nil
	}))
	return values
}

package storage

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// migrations holds the scripts of each version, whose names begin with its number. A released one never changes. After
// the first they only add tables, columns and indexes, which older.go relies on.
//
//go:embed migrations
var migrations embed.FS

// Version is the newest version of the tables.
const Version = 2

// One script serves both engines. These put in an engine's own types, keep the lines that begin with its name, and
// turn the other engine's lines into comments.
var (
	forSQLite = strings.NewReplacer(
		"ROW_KEY", "INTEGER PRIMARY KEY",
		"BYTES", "BLOB",
		"sqlite:", "",
		"postgres:", "--",
	)
	forPostgres = strings.NewReplacer(
		"ROW_KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		"BYTES", "BYTEA",
		"postgres:", "",
		"sqlite:", "--",
	)
)

// StoredVersion returns the version of the database's tables, or 0 if it has none. It changes nothing, and fails with
// ErrTooNew if the version is above Version.
func (db *DB) StoredVersion(ctx context.Context) (version int, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		version, err = tx.version()
		return err
	})
	return version, err
}

func (tx *Tx) version() (version int, err error) {
	findTable := "SELECT 1 FROM sqlite_schema WHERE name = 'agx_migrations'"
	if tx.db.postgres {
		findTable = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'agx_migrations'"
	}
	if !tx.query(findTable).exists() {
		return 0, tx.err
	}

	tx.query("SELECT coalesce(max(version), 0) FROM agx_migrations").row(&version)
	if version > Version {
		return version, fmt.Errorf("%w: it has version %d, and this program knows up to %d", ErrTooNew, version, Version)
	}
	return version, tx.err
}

// migrate applies the migrations that the database lacks. Processes that start at once take turns, and each reads the
// version again when its turn comes.
func (tx *Tx) migrate() error {
	stored, err := tx.version()
	if err != nil {
		return err
	}
	for version := stored + 1; version <= Version; version++ {
		if err := tx.applyMigration(version); err != nil {
			return fmt.Errorf("migration %d: %w", version, err)
		}
	}
	return nil
}

func (tx *Tx) applyMigration(version int) error {
	script, err := tx.script(version)
	if err != nil {
		return err
	}
	const makeTable = "CREATE TABLE IF NOT EXISTS agx_migrations (version INTEGER PRIMARY KEY);\n"

	// The script has many statements and runs once, so it bypasses the prepared statements.
	if _, err := tx.sql.ExecContext(tx.ctx, makeTable+script); err != nil {
		return err
	}
	tx.exec("INSERT INTO agx_migrations VALUES ($1)", version)
	return tx.err
}

// script returns the statements of a version, as the transaction's engine takes them.
func (tx *Tx) script(version int) (string, error) {
	names, err := fs.Glob(migrations, fmt.Sprintf("migrations/%03d*.sql", version))
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, name := range names {
		text, err := migrations.ReadFile(name)
		if err != nil {
			return "", err
		}
		script.Write(text)
	}
	if tx.db.postgres {
		return forPostgres.Replace(script.String()), nil
	}
	return forSQLite.Replace(script.String()), nil
}

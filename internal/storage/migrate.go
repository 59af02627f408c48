package storage

import (
	"context"
	"embed"
	"fmt"
	"strings"
)

// migrations holds NNN.sql for each version. A released one never changes.
//
//go:embed migrations
var migrations embed.FS

// Version is the newest version of the tables.
const Version = 1

// LockKey is the PostgreSQL advisory lock that migrations hold.
const LockKey = 0x616778 // "agx"

// deleteLockKey is the one that deletes hold.
const deleteLockKey int64 = LockKey<<8 | 'd'

// StoredVersion returns the database's version, 0 for an empty one, and changes nothing.
func (db *DB) StoredVersion(ctx context.Context) (version int, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		version, err = tx.version()
		return err
	})
	return version, err
}

func (tx *Tx) version() (version int, err error) {
	exists := "SELECT 1 FROM sqlite_schema WHERE name = 'agx_migrations'"
	if tx.Postgres {
		exists = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'agx_migrations'"
	}
	if tx.Query(exists).Row(new(int)) {
		tx.Query("SELECT coalesce(max(version), 0) FROM agx_migrations").Row(&version)
	}
	if version > Version {
		return version, fmt.Errorf("%w: it has version %d, and this program knows up to %d", ErrTooNew, version, Version)
	}
	return version, nil
}

// Migrate brings the tables up to date. Processes that start at once take turns.
func (db *DB) Migrate(ctx context.Context) error {
	return db.Write(ctx, func(tx *Tx) error {
		if tx.Postgres {
			tx.Exec("SELECT pg_advisory_xact_lock($1)", LockKey)
		}
		version, err := tx.version()
		if err != nil || tx.Err != nil {
			return err
		}
		for version++; version <= Version; version++ {
			script, err := migrations.ReadFile(fmt.Sprintf("migrations/%03d.sql", version))
			if err != nil {
				return err
			}
			const table = "CREATE TABLE IF NOT EXISTS agx_migrations (version INTEGER PRIMARY KEY);\n"
			if _, err := tx.SQL.ExecContext(tx.Ctx, table+db.translate(string(script))); err != nil {
				return fmt.Errorf("migration %d: %w", version, err)
			}
			tx.Exec("INSERT INTO agx_migrations VALUES ($1)", version)
		}
		return nil
	})
}

func (db *DB) translate(script string) string {
	if db.Postgres {
		return strings.NewReplacer("ROW_KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "BYTES", "BYTEA", "postgres:", "", "sqlite:", "--").Replace(script)
	}
	return strings.NewReplacer("ROW_KEY", "INTEGER PRIMARY KEY", "BYTES", "BLOB", "sqlite:", "", "postgres:", "--").Replace(script)
}

package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

// bareSettings are those of AGX's SQLite store that decide what a commit costs.
const bareSettings = "?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"

// disk is a temporary folder with an AGX store, and beside it a bare database with the same driver and durability.
// A commit's time depends mostly on the disk, so the store is judged by its ratio to the bare database.
type disk struct {
	store *store.Store
	bare  *sql.DB
}

// withDisk gives work a new disk, and removes it afterwards.
func withDisk(ctx context.Context, work func(*disk) error) error {
	folder, err := os.MkdirTemp("", "agx-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	st, err := sqlite.Open(ctx, filepath.Join(folder, "agx.db"))
	if err != nil {
		return err
	}
	defer st.Close()

	bare, err := sql.Open("sqlite", filepath.Join(folder, "bare.db")+bareSettings)
	if err != nil {
		return err
	}
	defer bare.Close()
	if _, err := bare.ExecContext(ctx, "CREATE TABLE rows (id INTEGER PRIMARY KEY, body BLOB)"); err != nil {
		return err
	}
	return work(&disk{store: st, bare: bare})
}

// bytesStoredBy does a task once, on the empty store, and returns the size of the store's export afterwards.
func (d *disk) bytesStoredBy(ctx context.Context, work task) (int, error) {
	if err := work(ctx); err != nil {
		return 0, err
	}
	var export bytes.Buffer
	err := d.store.Export(ctx, &export)
	return export.Len(), err
}

// bareCommit returns one durable transaction, which inserts a row of the given size.
func (d *disk) bareCommit(size int) task {
	body := []byte(prose(size))
	return func(context.Context) error {
		tx, err := d.bare.Begin()
		if err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO rows (body) VALUES (?)", body); err != nil {
			return errors.Join(err, tx.Rollback())
		}
		return tx.Commit()
	}
}

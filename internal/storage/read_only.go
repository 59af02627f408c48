package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/agx-framework/agx/internal/dryrun"
)

// ErrReadOnly says that a write was refused because the store can only be read.
var ErrReadOnly = errors.New("the store is read-only")

// WhyInspected returns the reason why a store that is opened with ctx must only be read, or nil.
func WhyInspected(ctx context.Context) error {
	if dryrun.InspectionOf(ctx) == nil {
		return nil
	}
	return errors.New("it is only being inspected")
}

// keepToReading has a DB that is being opened refuse all writes, for a reason. Tables of an older version are then read
// as they are.
func (db *DB) keepToReading(ctx context.Context, reason error) error {
	db.refusal = readOnlyBecause(reason)

	var older *olderTables
	err := db.Read(ctx, func(tx *Tx) error {
		version, err := tx.version()
		if found := dryrun.InspectionOf(ctx); found != nil {
			*found = dryrun.Inspection{Reached: !tx.failed(), Version: version, NewestVersion: Version}
		}
		if err != nil || version == Version {
			return err
		}
		if version == 0 {
			return fmt.Errorf("it has no tables yet, and %w", db.refusal)
		}
		older, err = tx.describeOlder(version)
		return err
	})
	db.older = older
	return err
}

// readOnlyBecause keeps only the text of the reason, so that the error is not taken for an outage.
func readOnlyBecause(reason error) error { return fmt.Errorf("%w: %s", ErrReadOnly, reason.Error()) }

// explainRefusal says so if a server's error shows that the store is read-only. One that took writes when it was opened
// may be failing over, so there the cause is kept for the driver to call an outage.
func (db *DB) explainRefusal(err error) error {
	switch {
	case !db.server.IsReadOnly(err):
		return err
	case db.openedOnPrimary:
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	return readOnlyBecause(err)
}

// isOnPrimary reports whether the server takes writes.
func (tx *Tx) isOnPrimary() (primary bool) {
	const statement = "SELECT NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off'"
	tx.query(statement).row(&primary)
	return primary
}

package worker

import (
	"context"
	"database/sql"
	"log/slog"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

// riverTables is a storage.JobTables.
type riverTables struct {
	driver *riverdatabasesql.Driver
	logger *slog.Logger
}

func (r riverTables) migrator(schema string) (*rivermigrate.Migrator[*sql.Tx], error) {
	return rivermigrate.New(r.driver, &rivermigrate.Config{Logger: r.logger, Schema: schema})
}

func (r riverTables) AreWhole(ctx context.Context, tx *sql.Tx, schema string) (bool, error) {
	migrator, err := r.migrator(schema)
	if err != nil {
		return false, err
	}
	result, err := migrator.ValidateTx(ctx, tx, nil)
	return err == nil && result.OK, err
}

func (r riverTables) MigrateOnce(ctx context.Context, tx *sql.Tx, schema string) error {
	migrator, err := r.migrator(schema)
	if err != nil {
		return err
	}
	//nolint:staticcheck // it is deprecated because some migrations cannot share a transaction, and here none do
	_, err = migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
	return err
}

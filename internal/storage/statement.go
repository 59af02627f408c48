package storage

import "database/sql"

// exec runs a statement that returns no rows, and reports how many it changed.
func (tx *Tx) exec(statement string, args ...any) (changed int64) {
	result := tx.execResult(statement, args)
	if result == nil {
		return 0
	}
	changed, tx.err = result.RowsAffected()
	return changed
}

// insert runs an INSERT into a table with a seq column, and returns the new row's seq.
func (tx *Tx) insert(statement string, args ...any) (seq int64) {
	if tx.db.postgres {
		tx.query(statement+" RETURNING seq", args...).row(&seq)
		return seq
	}

	// RETURNING would cost SQLite a temporary table.
	result := tx.execResult(statement, args)
	if result == nil {
		return 0
	}
	seq, tx.err = result.LastInsertId()
	return seq
}

// execResult runs a statement, and returns nil if it or an earlier one failed.
func (tx *Tx) execResult(statement string, args []any) (result sql.Result) {
	tx.checkCaller()
	if tx.failed() {
		return nil
	}
	result, tx.err = tx.sql.ExecContext(tx.ctx, statement, args...)
	if tx.err != nil {
		return nil
	}
	return result
}

// query is a statement that returns rows. It runs when they are asked for.
type query struct {
	tx        *Tx
	statement string
	args      []any
}

func (tx *Tx) query(statement string, args ...any) query {
	if tx.older != nil {
		statement = tx.older.rewrite(statement)
	}
	return query{tx: tx, statement: statement, args: args}
}

// each scans a row into the destinations and calls visit, for every row in turn. The connection is busy meanwhile, so
// visit must not run statements.
func (q query) each(destinations []any, visit func()) {
	tx := q.tx
	tx.checkCaller()
	if tx.failed() {
		return
	}

	rows, err := tx.sql.QueryContext(tx.ctx, q.statement, q.args...)
	if err != nil {
		tx.fail(err)
		return
	}
	defer rows.Close()

	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			tx.fail(err)
			return
		}
		visit()
	}
	tx.fail(rows.Err())
}

// row scans the only row, and reports whether there was one. If not, the destinations keep their values.
func (q query) row(destinations ...any) (found bool) {
	q.each(destinations, func() { found = true })
	return found
}

// exists reports whether a query of the form SELECT 1 has a row.
func (q query) exists() bool {
	var one int
	return q.row(&one)
}

// byteColumn returns the values of the query's only column.
func (q query) byteColumn() [][]byte {
	var values [][]byte
	var value []byte // each scan makes a new slice
	q.each([]any{&value}, func() { values = append(values, value) })
	return values
}

// numbers returns the values of the query's only column.
func (q query) numbers() []int64 {
	var values []int64
	var value int64
	q.each([]any{&value}, func() { values = append(values, value) })
	return values
}

// flag returns a boolean as it is stored.
func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

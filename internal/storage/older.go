package storage

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A read-only store of an older version cannot be migrated. But migrations only add tables and columns, so a query can
// be shown what they would have made. It is given a WITH clause that hides each table behind one of the same name,
// which has the added columns with their defaults. A table that was added has no rows. Unlike a temporary view, this
// also works on a replica.

// These find what a migration's script adds.
var (
	scriptComment = regexp.MustCompile(`--.*`)
	addedColumn   = regexp.MustCompile(`ALTER TABLE (\w+) ADD COLUMN (\w+) (\w+)(?:[^;]* DEFAULT ('[^']*'|[^\s;]+))?`)
	addedTable    = regexp.MustCompile(`CREATE TABLE (\w+) (\([^;]+)`)
	definedColumn = regexp.MustCompile(`[(,]\s*([a-z]\w*)\s+([A-Z]+)`)
)

// olderTables shows the tables of an older version as those of the newest.
type olderTables struct {
	version int
	// standIns holds the query that stands in for each table that has changed since.
	standIns map[string]string
}

// describeOlder reads from the migrations' scripts what the tables of a version lack.
func (tx *Tx) describeOlder(version int) (*olderTables, error) {
	scripts, err := tx.scriptsAfter(version)
	if err != nil {
		return nil, err
	}
	schema := "main"
	if tx.db.postgres {
		tx.query("SELECT quote_ident(current_schema())").row(&schema)
	}

	columns := map[string][]string{}
	isNew := map[string]bool{}
	add := func(table, column, columnType, value string) {
		columns[table] = append(columns[table], fmt.Sprintf("CAST(%s AS %s) AS %s", value, columnType, column))
	}
	for _, table := range addedTable.FindAllStringSubmatch(scripts, -1) {
		isNew[table[1]] = true
		for _, column := range definedColumn.FindAllStringSubmatch(table[2], -1) {
			add(table[1], column[1], column[2], "NULL")
		}
	}
	for _, column := range addedColumn.FindAllStringSubmatch(scripts, -1) {
		add(column[1], column[2], column[3], cmp.Or(column[4], "NULL"))
	}

	older := &olderTables{version: version, standIns: map[string]string{}}
	for table, added := range columns {
		list := strings.Join(added, ", ")
		if isNew[table] {
			older.standIns[table] = "SELECT " + list + " WHERE false"
		} else {
			older.standIns[table] = "SELECT *, " + list + " FROM " + schema + "." + table
		}
	}
	return older, nil
}

// scriptsAfter returns the scripts of all later versions, without their comments.
func (tx *Tx) scriptsAfter(version int) (string, error) {
	var all strings.Builder
	for later := version + 1; later <= Version; later++ {
		script, err := tx.script(later)
		if err != nil {
			return "", err
		}
		all.WriteString(scriptComment.ReplaceAllString(script, ""))
	}
	return all.String(), nil
}

// adapt returns work that reads through the stand-ins, unless someone who may write has migrated the store meanwhile.
func (o *olderTables) adapt(work func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		version, err := tx.version()
		if err != nil {
			return err
		}
		if version == o.version {
			tx.older = o
		}
		return work(tx)
	}
}

// rewrite puts the stand-ins of the tables that a query names before it.
func (o *olderTables) rewrite(query string) string {
	var standIns []string
	for _, table := range slices.Sorted(maps.Keys(o.standIns)) {
		if strings.Contains(query, table) {
			standIns = append(standIns, table+" AS NOT MATERIALIZED ("+o.standIns[table]+")")
		}
	}
	if len(standIns) == 0 {
		return query
	}

	const with = "WITH RECURSIVE "
	clause := with + strings.Join(standIns, ", ")
	for _, own := range []string{with, "WITH "} {
		if rest, found := strings.CutPrefix(query, own); found {
			return clause + ", " + rest
		}
	}
	return clause + " " + query
}

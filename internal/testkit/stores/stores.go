// Package stores gives tests an empty store on each engine. Most need only [Each]. One that opens a store twice, as two
// processes would, uses [Address] and [Open].
package stores

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/auto"
)

// Engines holds the names that Address takes.
var Engines = []string{"sqlite", "postgres"}

// Address returns the place of a new, empty store, which is removed when the test ends: a file, or a schema in the
// database at AGX_TEST_POSTGRES. Without that variable a PostgreSQL test is skipped.
func Address(t testing.TB, engine string) string {
	t.Helper()
	if engine == "sqlite" {
		return filepath.Join(t.TempDir(), "agx.db")
	}

	server := os.Getenv("AGX_TEST_POSTGRES")
	if server == "" {
		testkit.SkipOutsideCI(t, "PostgreSQL is not tested: set AGX_TEST_POSTGRES to a postgres:// URL")
	}
	address, err := url.Parse(server)
	check.NoError(t, err)
	query := address.Query()
	query.Set("search_path", newSchema(t, server))
	address.RawQuery = query.Encode()
	return address.String()
}

// newSchema makes a schema that lasts until the test ends, and returns its name.
func newSchema(t testing.TB, server string) string {
	t.Helper()
	db, err := sql.Open("pgx", server)
	check.NoError(t, err)
	t.Cleanup(func() { db.Close() })

	schema := "test_" + strings.ReplaceAll(ids.UUID(), "-", "")
	_, err = db.Exec("CREATE SCHEMA " + schema)
	check.NoError(t, err)
	t.Cleanup(func() {
		if _, err := db.Exec("DROP SCHEMA " + schema + " CASCADE"); err != nil {
			t.Log(err)
		}
	})
	return schema
}

// Open opens the store at an address until the test ends.
func Open(t testing.TB, address string) *store.Store {
	t.Helper()
	st, err := auto.Open(context.Background(), address)
	check.NoError(t, err)
	t.Cleanup(func() { st.Close() })
	return st
}

// Each runs a test on a new store of each engine, as subtests named for them.
func Each(t *testing.T, test func(t *testing.T, st *store.Store)) {
	for _, engine := range Engines {
		t.Run(engine, func(t *testing.T) { test(t, Open(t, Address(t, engine))) })
	}
}

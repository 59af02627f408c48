package auto_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store/auto"
)

// wantSameStore checks that what is stored through one address can be read through another.
func wantSameStore(t *testing.T, address, other string) {
	t.Helper()
	st, err := auto.Open(t.Context(), address)
	check.NoError(t, err)
	defer st.Close()
	id, err := st.Create(t.Context(), agx.User("Hi"))
	check.NoError(t, err)

	_, err = stores.Open(t, other).Messages(t.Context(), id)
	check.NoError(t, err)
}

func TestEmptyAddressIsTheDefaultFile(t *testing.T) {
	data := t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	wantSameStore(t, "", filepath.Join(data, "agx", "agx.db"))
}

func TestPathMayBeginLikeAScheme(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	wantSameStore(t, "postgres.db", filepath.Join(folder, "postgres.db"))
}

func TestSchemeMayHaveAnyLetterCase(t *testing.T) {
	address := stores.Address(t, "postgres")
	_, rest, _ := strings.Cut(address, "://")
	for _, scheme := range []string{"postgres", "postgresql", "POSTGRES", "PostgreSQL"} {
		wantSameStore(t, scheme+"://"+rest, address)
	}
}

func TestOtherSchemeIsRefused(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	for _, address := range []string{"mysql://acme:hunter2@127.0.0.1/agx", "acme:hunter2@://agx", "file://agx.db"} {
		_, err := auto.Open(t.Context(), address)
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Lacks(t, fmt.Sprint(err), "hunter2")
	}
	made, err := os.ReadDir(folder)
	check.NoError(t, err)
	check.Equal(t, "files made", len(made), 0)
}

func TestFailureToOpenIsOfKindStore(t *testing.T) {
	for _, address := range []string{t.TempDir(), "Postgres://acme:hunter2@127.0.0.1:port/agx"} {
		_, err := auto.Open(t.Context(), address)
		check.ErrorIs(t, err, agx.KindStore)
		check.Lacks(t, fmt.Sprint(err), "hunter2")
	}
}

// Package auto opens a store on whichever engine its address names, for a program that takes the address from its
// user. Call [Open], and see package store for what to do with the result.
//
// It links the drivers of both engines. A program that needs only one is smaller with package sqlite or postgres.
package auto

import (
	"context"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/postgres"
	"github.com/agx-framework/agx/store/sqlite"
)

// Open opens the store at an address, which the caller closes. The address is one of these:
//
//   - a postgres:// or postgresql:// URL, with its scheme in any letter case, for [postgres.Open]
//   - a file's path, for [sqlite.Open]
//   - "", for the file at [sqlite.DefaultPath]
//
// The error is an *agx.Error. Any other address with :// in it gives the kind invalid_input, and nothing is opened or
// made. A store that cannot be opened gives the kind store, and wraps the cause, such as [store.ErrTooNew]. No error
// quotes a URL's password.
func Open(ctx context.Context, address string) (*store.Store, error) {
	scheme, rest, isURL := strings.Cut(address, "://")
	scheme = strings.ToLower(scheme)

	var st *store.Store
	var err error
	switch {
	case !isURL:
		st, err = sqlite.Open(ctx, address)
	case scheme == "postgres" || scheme == "postgresql":
		st, err = postgres.Open(ctx, scheme+"://"+rest) // the driver knows only the lower case
	default:
		return nil, errs.Invalid("", "the store is a file path or a postgres:// URL")
	}
	if err != nil {
		return nil, errs.Store(err)
	}
	return st, nil
}

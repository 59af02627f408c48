// Package dryrun lets AGX's own middleware tell a preview from a request, so that a preview leaves no trace.
// store.go does the same for the opening of a store.
package dryrun

import "context"

type key struct{}

// Mark returns a context for a request that will not be sent.
func Mark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Is reports whether ctx comes from Mark.
func Is(ctx context.Context) bool { return ctx.Value(key{}) != nil }

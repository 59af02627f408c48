package replycache

import "context"

type bypassKey struct{}

// Bypass returns a context for whose requests the reply cache is neither read nor written.
func Bypass(ctx context.Context) context.Context { return context.WithValue(ctx, bypassKey{}, true) }

// IsBypassed reports whether ctx comes from [Bypass].
func IsBypassed(ctx context.Context) bool { return ctx.Value(bypassKey{}) != nil }

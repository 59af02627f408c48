package replycache

import (
	"context"

	"github.com/agx-framework/agx/internal/caller"
)

// claim is what the stores' middleware has said so far of whose request this is.
type claim struct {
	owner      string
	isDisputed bool
}

type claimKey struct{}

// ClaimFor returns a context which says that its calls are an owner's.
func ClaimFor(ctx context.Context, owner string) context.Context {
	earlier, exists := ctx.Value(claimKey{}).(claim)
	isDisputed := exists && (earlier.isDisputed || earlier.owner != owner)
	return context.WithValue(ctx, claimKey{}, claim{owner: owner, isDisputed: isDisputed})
}

// Owner returns the owner that all claims agree on with the server's caller or the run, and "" if none names one.
// They disagree when an admin continues another's conversation, for example.
func Owner(ctx context.Context) (owner string, isSure bool) {
	claimed, isClaimed := ctx.Value(claimKey{}).(claim)
	by, hasCaller := caller.Lookup(ctx)
	if !isClaimed {
		return by.Owner, true
	}
	return claimed.owner, !claimed.isDisputed && (!hasCaller || by.Owner == claimed.owner)
}

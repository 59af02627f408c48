package batchrun

import (
	"context"
	"maps"

	"github.com/agx-framework/agx/internal/jsonx"
)

type labelsKey struct{}

// WithLabels returns a context under which [Load] adds labels to the new conversation's metadata. They are thus stored
// before the run exists, and no crash leaves a run without them.
func WithLabels(ctx context.Context, labels map[string]string) context.Context {
	return context.WithValue(ctx, labelsKey{}, labels)
}

// metadataFor returns that of a team's new conversation.
func metadataFor(ctx context.Context, team string) jsonx.Value {
	labels, _ := ctx.Value(labelsKey{}).(map[string]string)
	metadata := map[string]string{team: "true"}
	maps.Copy(metadata, labels)
	text, _ := jsonx.Marshal(metadata) // strings always encode
	return text
}

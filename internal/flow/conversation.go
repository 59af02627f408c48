package flow

import "context"

type conversationKey struct{}

// WithConversation returns a context under which a workflow's run may be started in the conversation with an id. That
// is for a batch, which stores its lines under a conversation with no messages before it starts their run.
func WithConversation(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, conversationKey{}, id)
}

// ConversationFrom returns the id given to [WithConversation], or "".
func ConversationFrom(ctx context.Context) string {
	id, _ := ctx.Value(conversationKey{}).(string)
	return id
}

// Package asker tells a scripted provider, or a recording, which agent of a team a request is for.
package asker

import "context"

type key struct{}

// With returns a context for an agent's requests.
func With(ctx context.Context, agent string) context.Context {
	return context.WithValue(ctx, key{}, agent)
}

// From returns the name given to [With], or "".
func From(ctx context.Context) string {
	agent, _ := ctx.Value(key{}).(string)
	return agent
}

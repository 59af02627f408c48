// Package caller tells a Client whose request it is answering, when a server has several owners. Only the server knows,
// and a request cannot be trusted to say, so it travels in the context.
package caller

import "context"

// LimitCode is the code of an error with which a server refuses a call for a limit of the caller's own API key.
const LimitCode = "api_key_limit"

// Caller is who makes a request. The zero value is the program itself.
type Caller struct {
	// Owner keeps its conversations apart from other owners' in a pool, so that none can move another's.
	Owner string
	// Allows holds a count of tokens, which passes no call middleware, to the models that the caller may use.
	// Pool is empty unless one has led to the model. Nil allows all.
	Allows func(pool, provider, model string) bool
}

// NotAllowed is the message for a model that a key's list lacks. Pool is empty unless one has led to the model.
func NotAllowed(pool, model string) string {
	if pool != "" {
		model = "the pool " + pool + " or its member " + model
	}
	return "this API key may not use " + model + "; its list of models is checked after aliases"
}

type key struct{}

// With returns a context for a caller's requests.
func With(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, key{}, c) }

// From returns the Caller given to [With], or the zero one.
func From(ctx context.Context) Caller {
	c, _ := Lookup(ctx)
	return c
}

// Lookup is [From] that also reports whether there is one.
func Lookup(ctx context.Context) (Caller, bool) {
	c, found := ctx.Value(key{}).(Caller)
	return c, found
}

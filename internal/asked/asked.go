// Package asked lets the gateway tell a Client that a request was written in a vendor's protocol.
//
// Which provider gets the request is known only deep in the Client, and anew for each fallback. So the Client asks
// here each time that it fits one. The types are generic because package agx imports this one.
package asked

import "context"

// Source is a request as a gateway's client wrote it. Package inbound has the only one.
type Source[Request, Model, Warning any] interface {
	// Original returns the request that was read from it. Any other that is made with the same context, as by
	// middleware for its own purposes, has nothing to do with the source.
	Original() *Request
	// Aim makes a copy of the request, and the description of a model, ready for each other. It replaces their slices,
	// and never writes through one. The request's model is already as the provider names it.
	Aim(req *Request, provider string, model *Model) (*Aim[Warning], error)
}

// Aim says how a request goes to one model.
type Aim[Warning any] struct {
	// Native says that the provider speaks the client's protocol, and so gets the client's own tools and schema.
	Native bool
	// AsNamed says that it is also the very model that the client named, and wrote the request for.
	AsNamed bool
	// Trusted says that this model is not in the catalogue either, so that the client knows more of it than AGX does.
	Trusted bool
	// Warnings lists what cannot go to it.
	Warnings []Warning
	// MayBeCached reports whether the reply cache can answer as the provider would.
	MayBeCached func() bool
	// Words returns, as JSON, all that a Native provider gets of the client's own, as far as it can change the reply.
	Words func() []byte
	// Begin returns the context for one call to the provider. It is told of all the request's warnings so far.
	Begin func(ctx context.Context, warnings []Warning) context.Context
}

type sourceKey struct{}

// Mark returns a context for sending a source's request.
func Mark[Request, Model, Warning any](ctx context.Context, s Source[Request, Model, Warning]) context.Context {
	return context.WithValue(ctx, sourceKey{}, s)
}

// SourceIn returns what [Mark] was given, or nil.
func SourceIn[Request, Model, Warning any](ctx context.Context) Source[Request, Model, Warning] {
	s, _ := ctx.Value(sourceKey{}).(Source[Request, Model, Warning])
	return s
}

// Unmark returns a context with no source.
func Unmark(ctx context.Context) context.Context { return context.WithValue(ctx, sourceKey{}, nil) }

// Package pin holds a request to the provider and the address that last answered its conversation. The store knows
// where that was, and only the client knows where a name leads today, so the one tells the other through the context.
package pin

import (
	"context"
	"errors"
)

// ErrMoved is the cause of a request's failure when its Pin no longer leads to the same place.
var ErrMoved = errors.New("the provider that last answered is no longer configured")

// Pin says who answered. Provider or Address is empty if the record does not say.
type Pin struct{ Provider, Model, Address string }

// Of returns the Pin for a request that follows a call. If the call was of another type, as when an image is to be
// talked about, its model is no use. The Pin then names none, and holds the default model to the call's address.
func Of(provider, model, address string, isSameType bool) Pin {
	if !isSameType {
		return Pin{Address: address}
	}
	return Pin{Provider: provider, Model: model, Address: address}
}

// SameType reports whether one model serves both types of request. All but three are turns of a conversation.
func SameType[T ~string](a, b T) bool {
	isTurn := func(kind T) bool { return kind != "image" && kind != "embedding" && kind != "transcription" }
	return a == b || (isTurn(a) && isTurn(b))
}

// Name returns the model as a request names it.
func (p Pin) Name() string {
	if p.Provider == "" {
		return p.Model
	}
	return p.Provider + ":" + p.Model
}

type key struct{}

// Mark returns a context in which a request for p.Name() goes to that place or fails.
func (p Pin) Mark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, p) }

// For returns the Pin that holds for a model's name, if there is one.
func For(ctx context.Context, model string) (Pin, bool) {
	p, marked := ctx.Value(key{}).(Pin)
	return p, marked && p.Name() == model
}

// AskTeam is the team of the runs that agx ask starts. Its model is one that a person chose for the conversation, as
// for a plain request, so it holds the conversation in the same way. Stored runs have this name.
const AskTeam = "agx-ask"

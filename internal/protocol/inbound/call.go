package inbound

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/asked"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// Call is one call to a provider for a client's request. The request's mutex guards what changes.
type Call struct {
	*aim
	warnings []agx.Warning
	// wire holds what a native provider has sent, unless that went to a stream's reader as it came.
	wire []jsonx.Value
}

type callKey struct{}

// CallIn returns the call that a provider is to make for a request, or nil if that did not come through the gateway.
func CallIn(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	if call == nil || asked.SourceIn[agx.Request, agx.ModelInfo, agx.Warning](ctx) == nil {
		return nil // in the second case, a provider is making a request of its own
	}
	return call
}

// Encoder is a codec that can write a request in a client's own words.
type Encoder interface {
	// EncodeNative is protocol.Codec.Encode for a call that is Native.
	EncodeNative(req *agx.Request, model agx.ModelInfo, call *Call) (*protocol.Request, error)
}

// Encode has a codec write the request. It may be called on nil.
func (c *Call) Encode(codec protocol.Codec, req *agx.Request, model agx.ModelInfo) (*protocol.Request, error) {
	if c == nil {
		return codec.Encode(req, model)
	}
	encoded, err := c.encode(codec, req, model)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(slices.Clip(c.warnings), encoded.Warnings...)
	return encoded, nil
}

func (c *Call) encode(codec protocol.Codec, req *agx.Request, model agx.ModelInfo) (*protocol.Request, error) {
	encoder, hasNative := codec.(Encoder)
	if !c.Native || !hasNative {
		return codec.Encode(req, model)
	}
	encoded, err := encoder.EncodeNative(req, model, c)
	if err != nil {
		return nil, err
	}
	for name, value := range c.Headers {
		if name == workspaceHeader && !c.Allowed(name) {
			return nil, &agx.Error{Kind: agx.KindUnsupported, Path: name, Message: notAllowed([]string{name})}
		}
		encoded.AddHeader(name, value)
	}
	return encoded, nil
}

// workspaceHeader picks which of the operator's workspaces pays, and whose files are seen.
const workspaceHeader = "anthropic-workspace-id"

// Tap returns what lets the gateway listen in on the call's reply. It may be called on nil, and then returns nil.
func (c *Call) Tap() *protocol.Tap {
	switch {
	case c == nil:
		return nil
	case !c.Native:
		return &protocol.Tap{}
	}
	return &protocol.Tap{Keep: c.keep, Flatten: c.flatten}
}

func (c *Call) keep(data jsonx.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wire == nil {
		c.wires++
	}
	c.wire = append(c.wire, slices.Clone(data))
}

func (c *Call) flatten(namespace, name string) (flat string, declared bool) {
	if !c.Tools.Has(namespace, name) {
		return name, false
	}
	return c.Tools.Flat(namespace, name), true
}

// Progress is what is known of a request's latest call. It is zero if there has been none.
type Progress struct {
	Provider, Model string
	// Window is how many tokens the model's prompt may have, or 0 if that is not known.
	Window   int
	Warnings []agx.Warning
	// Wire holds the body or the events of a native provider, if the client's reply is not streamed. It is nil if
	// several calls have had a reply, since middleware may return any of them.
	Wire []jsonx.Value
}

// Progress returns what is known of the latest call so far.
func (in *Request) Progress() Progress {
	in.mu.Lock()
	defer in.mu.Unlock()
	c := in.latest
	if c == nil {
		return Progress{}
	}
	progress := Progress{Provider: c.Provider, Model: c.Model, Window: c.Window, Warnings: c.warnings}
	if in.wires == 1 {
		progress.Wire = c.wire
	}
	return progress
}

// OperatorsKeys returns the keys that middleware has set in a provider's body. They may hold the operator's secrets, so
// a client is not shown the provider's echo of them.
func (in *Request) OperatorsKeys() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clip(in.optionKeys)
}

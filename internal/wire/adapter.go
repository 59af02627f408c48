package wire

import (
	"context"
	"iter"

	"github.com/agx-framework/agx"
)

// Adapter joins an API's pure encode and decode functions to an Endpoint.
type Adapter struct {
	*Endpoint
	Model   func(name string) agx.ModelInfo
	Encode  func(*agx.Request, agx.ModelInfo) (*Message, error)
	Decoder func(*Reply) Decoder
}

// Send implements agx.Provider.
func (a *Adapter) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		model := a.Model(req.Model)
		reply := NewReply(req, &model, yield)
		m, err := a.Encode(req, model)
		if err != nil {
			reply.yieldError(agx.AsError(err))
			return
		}
		a.Endpoint.Send(ctx, m, reply, a.Decoder(reply))
	}
}

// Preview implements agx.Previewer.
func (a *Adapter) Preview(req *agx.Request) (*agx.WireRequest, error) {
	m, err := a.Encode(req, a.Model(req.Model))
	if err != nil {
		return nil, err
	}
	return a.Endpoint.Preview(m, req.Model)
}

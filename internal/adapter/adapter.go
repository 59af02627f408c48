// Package adapter makes a provider out of codecs and an endpoint.
//
// A codec (package protocol) knows a wire format and nothing of HTTP. An endpoint (package transport) knows HTTP and
// no wire format. This is the only code that knows both. One call goes: encode, send, and then decode the reply,
// as an error, a stream or a whole body. [Adapter.Send] has those steps in that order.
package adapter

import (
	"context"
	"iter"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/transport"
)

// Adapter does the work of an agx.Provider and an agx.Previewer. It is safe for concurrent use.
type Adapter struct {
	Endpoint *transport.Endpoint
	Codecs   Codecs
	// Model is the provider's own method.
	Model func(name string) agx.ModelInfo
	// CloudErrors, if it is set, holds the errors of the cloud through which another vendor's API is reached.
	CloudErrors *protocol.ErrorTable
	// Batches names the protocol of the server's batch API. It is empty if there is none.
	Batches BatchAPI
}

// Codecs holds the codec for each type of request. Those that an API lacks are nil.
type Codecs struct {
	Conversation  protocol.Codec
	Embedding     protocol.Codec
	Transcription protocol.Codec
	Image         protocol.Codec
}

func (c *Codecs) pick(kind agx.RequestType) (protocol.Codec, error) {
	codec := c.Conversation
	switch kind {
	case agx.TypeEmbedding:
		codec = c.Embedding
	case agx.TypeTranscription:
		codec = c.Transcription
	case agx.TypeImage:
		codec = c.Image
	}
	if codec == nil {
		return nil, &agx.Error{Kind: agx.KindUnsupported, Message: "this provider has no " + string(kind) + " API"}
	}
	return codec, nil
}

// Send is as in agx.Provider.
func (a *Adapter) Send(ctx context.Context, req *agx.Request) iter.Seq2[agx.Event, error] {
	return func(yield func(agx.Event, error) bool) {
		model := a.Model(req.Model)
		reply := protocol.NewReply(req, &model, yield)
		if err := a.call(ctx, &model, reply); err != nil {
			reply.YieldError(agx.AsError(err))
			return
		}
		reply.YieldResponse()
	}
}

func (a *Adapter) call(ctx context.Context, model *agx.ModelInfo, reply *protocol.Reply) error {
	req := reply.Request
	codec, err := a.Codecs.pick(req.Type)
	if err != nil {
		return err
	}
	forClient := inbound.CallIn(ctx) // it is nil unless the request came through the gateway
	encoded, err := forClient.Encode(codec, req, *model)
	if err != nil {
		return err
	}
	reply.Tap = forClient.Tap()
	reply.Response.RequestParams = encoded.Params
	reply.Response.Warnings = encoded.Warnings
	reply.Errors = errorsOf(codec)
	if a.CloudErrors != nil {
		reply.Errors.Relayed = append([]*protocol.ErrorTable{a.CloudErrors}, relayedErrors...)
	}

	res, err := a.Endpoint.Do(ctx, new(forTransport(req, encoded)))
	if err != nil {
		return err
	}
	defer res.Close()
	reply.Response.Warnings = noteReplay(reply.Response.Warnings, res.IsReplayed())
	if err := read(res, encoded.Framing, reply, codec.NewDecoder(reply)); err != nil {
		explained := res.Explain(err)
		reply.KeepSafetyStop(explained)
		reply.Errors.AddRequestID(explained, res.Header)
		return explained
	}
	return nil
}

// noteReplay adds the warning that keeps a call's cost out of totals, if recordings answer it.
func noteReplay(warnings []agx.Warning, isReplayed bool) []agx.Warning {
	if !isReplayed {
		return warnings
	}
	replayed := agx.Warning{Code: agx.WarnSimulated, Message: "a recording answered, not a model"}
	return append(slices.Clip(warnings), replayed)
}

// Preview is as in agx.Previewer.
func (a *Adapter) Preview(ctx context.Context, req *agx.Request) (*agx.WireRequest, error) {
	replycache.TellRoute(ctx, a.Endpoint.Route())
	codec, err := a.Codecs.pick(req.Type)
	if err != nil {
		return nil, err
	}
	encoded, err := codec.Encode(req, a.Model(req.Model))
	if err != nil {
		return nil, err
	}
	wire, err := a.Endpoint.Preview(new(forTransport(req, encoded)))
	if err != nil {
		return nil, err
	}
	wire.Warnings = encoded.Warnings
	if encoded.Summary != nil {
		wire.Body = encoded.Summary
	}
	return wire, nil
}

func forTransport(req *agx.Request, encoded *protocol.Request) transport.Request {
	return transport.Request{
		Path:        encoded.Path,
		Query:       encoded.Query,
		Model:       req.Model,
		ContentType: encoded.ContentType,
		Headers:     encoded.Headers,
		Body:        encoded.Body,
	}
}

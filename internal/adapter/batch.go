package adapter

import (
	"context"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/transport"
)

// In a batch, a call's encoding and its decoding are hours apart, and other routes carry the bytes. This file has those
// pieces by themselves, for package providerbatch.

// BatchAPI names the protocol of a batch API.
type BatchAPI string

// The protocols.
const (
	OpenAIBatches    BatchAPI = "openai"
	AnthropicBatches BatchAPI = "anthropic"
)

// Encode returns what [Adapter.Send] would send.
func (a *Adapter) Encode(req *agx.Request) (*protocol.Request, error) {
	codec, err := a.Codecs.pick(req.Type)
	if err != nil {
		return nil, err
	}
	return codec.Encode(req, a.Model(req.Model))
}

// Decode returns what [Adapter.Send] would have, had the request got a successful reply with this body.
func (a *Adapter) Decode(req *agx.Request, body jsonx.Value) (*agx.Response, *agx.Error) {
	codec, err := a.Codecs.pick(req.Type)
	if err != nil {
		return nil, agx.AsError(err)
	}
	model := a.Model(req.Model)
	var last agx.Event
	reply := protocol.NewReply(req, &model, func(ev agx.Event, _ error) bool {
		last = ev
		return true
	})
	reply.Errors = errorsOf(codec)
	if encoded, err := codec.Encode(req, model); err == nil { // the reply is paid for, and can be read without these
		reply.Response.RequestParams = encoded.Params
		reply.Response.Warnings = encoded.Warnings
	}
	reply.Response.Warnings = noteReplay(reply.Response.Warnings, a.Endpoint.Replays())

	err = protocol.DecodeBody(reply, codec.NewDecoder(reply), body)
	if err == nil {
		err = reply.Fault()
	}
	if err != nil {
		failure := agx.AsError(err)
		reply.KeepSafetyStop(failure)
		reply.YieldError(failure)
		return nil, failure
	}
	reply.YieldResponse()
	return last.Response, nil
}

// Errors returns the reader of the API's errors.
func (a *Adapter) Errors() protocol.ErrorReader { return errorsOf(a.Codecs.Conversation) }

func errorsOf(codec protocol.Codec) protocol.ErrorReader {
	return protocol.ErrorReader{Own: codec.Errors(), Relayed: relayedErrors}
}

// Exchange sends a request, and has readBody read the reply if its status is one of success.
// Any error, readBody's too, is explained and masked as a call's would be.
func (a *Adapter) Exchange(
	ctx context.Context, req *transport.Request, readBody func(*transport.Response) error,
) *agx.Error {
	res, err := a.Endpoint.Do(ctx, req)
	if err != nil {
		return agx.AsError(err)
	}
	defer res.Close()

	if res.OK() {
		err = readBody(res)
	} else {
		err = a.Errors().FromReply(res.Status, res.StatusText(), res.ErrorBody(), res)
	}
	if err == nil {
		return nil
	}
	explained := res.Explain(err)
	a.Errors().AddRequestID(explained, res.Header)
	return explained
}

package agx

import (
	"context"
	"iter"

	"github.com/agx-framework/agx/internal/dryrun"
)

// Do sends a request of any type, and returns the whole response.
//
// It returns a response or an error, never both. The error is always an [*Error], whose Partial holds whatever had
// arrived. By then the client has used its retries and the request's fallbacks. A text reply that the token limit
// cut short is no error: its Object.Status is StatusIncomplete.
//
// Do does not change req, so one request may be sent from several goroutines, unless a file in it has a Reader.
// Ending ctx ends the call, and any wait for a retry or a throttle. If req has a StreamCallback,
// that gets the events of [Client.Stream] before Do returns.
func (c *Client) Do(ctx context.Context, req *Request) (*Response, error) {
	if req != nil && req.StreamCallback != nil {
		return c.doWithCallback(ctx, *req)
	}
	n, err := c.normalize(req, false)
	if err != nil {
		return nil, err
	}
	ctx, n.source = gatewaySourceOf(ctx, req)
	return withPlainError(c.throughRequestMiddleware(ctx, n, nil, c.dispatch))
}

// doWithCallback takes a copy, so that the request of a plain call can stay on its caller's stack.
func (c *Client) doWithCallback(ctx context.Context, req Request) (*Response, error) {
	var res *Response
	for ev, err := range c.Stream(ctx, &req) {
		req.StreamCallback(ev)
		if err != nil {
			return nil, err
		}
		res = ev.Response
	}
	return res, nil
}

// Stream sends a request when the loop over it begins, and yields the reply's events as they arrive.
// Each loop sends the request anew. Leaving the loop ends the call.
//
// The first event is StreamStarted. The last is StreamCompleted, with the response that [Client.Do] would return,
// or else StreamError, which alone comes with an error. A reply that the provider or middleware gave whole is
// yielded as deltas too, so one loop serves for all.
//
// When the provider fails before it sends anything, StreamStarted has no MsgID.
// When the request is refused before sending, there is only StreamError.
func (c *Client) Stream(ctx context.Context, req *Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		reader := &streamReader{yield: yield}
		n, err := c.normalize(req, true)
		if err != nil {
			reader.end(nil, err)
			return
		}
		reader.hidesIDs = n.request.Type == TypeTranscription
		ctx, source := gatewaySourceOf(ctx, req)
		n.source = source
		reader.end(c.throughRequestMiddleware(ctx, n, reader.emit, c.dispatch))
	}
}

// streamReader is the loop over Client.Stream.
type streamReader struct {
	yield func(Event, error) bool
	// hidesIDs is set for a transcription. Its message has no id, though its
	// events carry one this far, by which a relay tells two replies apart.
	hidesIDs bool
	started  bool
	gone     bool
}

// emit is the outermost Emit.
func (r *streamReader) emit(ev Event) bool {
	if r.gone {
		return false
	}
	if r.hidesIDs {
		ev.MsgID = ""
	}
	r.started = true
	r.gone = !r.yield(ev, nil)
	return !r.gone
}

// end yields the last event. Only this may, since until now any middleware could still have changed the outcome.
func (r *streamReader) end(res *Response, err *Error) {
	last := Event{Name: StreamCompleted, Response: res}
	if err != nil {
		last = Event{Name: StreamError, Response: err.Partial, Error: err}
	}
	if last.Response != nil {
		last.MsgID = last.Response.messageID()
	}
	if !r.started && (err == nil || !err.BeforeSending()) {
		r.emit(Event{Name: StreamStarted, MsgID: last.MsgID})
	}
	switch {
	case r.gone:
	case err != nil:
		r.yield(last, err)
	default:
		r.yield(last, nil)
	}
}

// Embed returns one vector for each input, in order, in Response.Embeddings. It is [Client.Do] for a request of
// type embedding. More inputs than the API takes at once are sent in several calls.
func (c *Client) Embed(ctx context.Context, model string, input ...string) (*Response, error) {
	return c.Do(ctx, &Request{Type: TypeEmbedding, Model: model, Input: input})
}

// Transcribe returns the words in an audio file, as a user message that can go straight into a conversation.
// It is [Client.Do] for a request of type transcription. The file must hold its bytes: an address is not fetched.
func (c *Client) Transcribe(ctx context.Context, model string, audio File) (*Response, error) {
	return c.Do(ctx, &Request{Type: TypeTranscription, Model: model, File: &audio})
}

// Preview returns the first HTTP request that [Client.Do] would send, with its secrets masked and with the warnings
// that the response would have. It sends nothing, and needs no key.
//
// Request middleware runs as usual, and gets a response with no messages from next. Call middleware does not run.
// The error is of KindUnsupported if the provider is no [Previewer], or if middleware answers by itself.
func (c *Client) Preview(ctx context.Context, req *Request) (*WireRequest, error) {
	n, err := c.normalize(req, false)
	if err != nil {
		return nil, err
	}
	p := &preview{client: c}
	if _, err := c.throughRequestMiddleware(dryrun.Mark(ctx), n, nil, p.dispatch); err != nil {
		return nil, err
	}
	return p.result()
}

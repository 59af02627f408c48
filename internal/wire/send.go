package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/sse"
	"github.com/agx-framework/agx/internal/textx"
)

// Decoder reads one reply into a Reply.
type Decoder interface {
	// Whole reads a reply that is one valid JSON value.
	Whole(body jsonx.Value) error
	// Event reads an event that is valid JSON.
	Event(data jsonx.Value) error
}

// The optional abilities of a Decoder.
type (
	// shortcut reads the commonest events in one pass, and reports false, having done nothing, for the rest.
	shortcut interface{ Shortcut(data []byte) bool }
	// ender closes the Reply of an API whose streams end with [DONE], or just end once they are Settled.
	ender interface{ End() }
	// bodyReader reads a reply that is not a stream by itself.
	bodyReader interface{ ReadBody(body io.Reader) error }
)

const (
	// lingerForUsage is the wait for usage after a stream is already complete.
	lingerForUsage = 5 * time.Second
	// lingerForEOF is the wait for the end of the body, which lets the connection be used again.
	lingerForEOF = 10 * time.Millisecond
)

// Send makes the call and yields its events, the last being the response or an error.
func (e *Endpoint) Send(ctx context.Context, m *Message, reply *Reply, decoder Decoder) {
	reply.Response.RequestParams, reply.Response.Warnings = m.Params, m.Warnings
	key, err := e.key(ctx)
	if err == nil {
		err = e.exchange(ctx, m, key, reply, decoder)
	}
	if err == nil {
		reply.yieldResponse()
		return
	}
	failure := agx.AsError(err)
	failure.Message, failure.Code = textx.Excerpt(e.redact(failure.Message, key), 2000), e.redact(failure.Code, key)
	reply.yieldError(failure)
}

func (e *Endpoint) exchange(ctx context.Context, m *Message, key string, reply *Reply, decoder Decoder) error {
	if e.fault != nil {
		return e.fault
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return &agx.Error{Kind: agx.KindMissingKey, Message: "the key has a line break or a character that is not ASCII"}
	}
	ctx, body := watch(ctx, &e.config.HTTP)
	defer body.close()
	defer body.timer.Stop()
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(m.Body)), nil }
	req := http.Request{
		Method: http.MethodPost, URL: e.url(m.Path, reply.Request.Model), Header: e.headers(m, key),
		ContentLength: int64(len(m.Body)), GetBody: open,
	}
	req.Body, _ = open()
	res, err := e.client.Do(req.WithContext(ctx)) //nolint:bodyclose // body.close does
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the wrapper prints the query string
		}
		return body.explain(err, agx.KindNetwork)
	}
	body.attach(res.Body)
	if res.StatusCode/100 != 2 {
		text, _ := io.ReadAll(io.LimitReader(body, 1<<20)) // the status says enough if this fails
		return withHeaders(Failure(res.StatusCode, []byte(e.redact(string(text), key))), res.Header)
	}
	if err := e.read(res, body, reply, decoder); err != nil {
		return withHeaders(body.explain(err, agx.KindCutStream), res.Header)
	}
	return nil
}

// readBuffer holds most whole replies, and most events. Decoders copy what they keep, so it can be used again.
type readBuffer [4096]byte

var buffers = sync.Pool{New: func() any { return new(readBuffer) }}

// read goes by what the reply is, and not by what was asked for or how it is labelled.
func (e *Endpoint) read(res *http.Response, body *watched, reply *Reply, decoder Decoder) error {
	buffer := buffers.Get().(*readBuffer)
	defer buffers.Put(buffer)
	head, err := readHead(body, buffer[:0])
	if err != nil {
		return err
	}
	// A transcript in plain text may begin with any words.
	plain := reply.Request.Type == agx.TypeTranscription && !reply.Request.Stream && strings.HasPrefix(res.Header.Get("Content-Type"), "text/plain")
	if isEventStream(head) && !plain {
		reply.Start()
		return readEvents(sse.NewReader(head, body, e.config.HTTP.MaxEventBytes), body, reply, decoder)
	}
	if own, ok := decoder.(bodyReader); ok {
		if err = own.ReadBody(io.MultiReader(bytes.NewReader(head), body)); err == nil {
			body.drain()
		}
		return err
	}
	if n := res.ContentLength; n > int64(len(head)) && n <= int64(min(e.config.HTTP.MaxReplyBytes, 64<<20)) {
		head = append(make([]byte, 0, n+1), head...)
	}
	whole, err := textx.ReadAtMost(head, body, math.MaxInt) // the body has its own limit
	if err != nil {
		return err
	}
	return DecodeWhole(whole, decoder)
}

// DecodeWhole checks that a body is JSON, and decodes it.
func DecodeWhole(body jsonx.Value, decoder Decoder) error {
	switch {
	case body.Valid():
		return decoder.Whole(body)
	case body.Kind() == '{' || body.Kind() == 0:
		return &agx.Error{Kind: agx.KindCutStream, Retryable: true, Message: "the reply ended before it was whole"}
	}
	return Unexpected(body)
}

// readHead reads enough to tell a stream from anything else, and skips a byte order mark.
func readHead(body io.Reader, head []byte) ([]byte, error) {
	for {
		if len(head) == cap(head) {
			head = append(head, 0)[:len(head)]
		}
		n, err := body.Read(head[len(head):cap(head)])
		head = bytes.TrimPrefix(head[:len(head)+n], []byte("\uFEFF"))
		if text := bytes.TrimLeft(head, " \t\r\n"); errors.Is(err, io.EOF) || len(text) >= len("event:") {
			return head, nil
		} else if len(text) == 0 && len(head) > 64 {
			head = head[:0] // padding that keeps a connection alive
		}
		if err != nil {
			return nil, err
		}
	}
}

func isEventStream(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	for _, start := range [...]string{"data:", "event:", ":", "id:", "retry:", "error:"} {
		if bytes.HasPrefix(head, []byte(start)) {
			return true
		}
	}
	return false
}

func readEvents(events *sse.Reader, body *watched, reply *Reply, decoder Decoder) error {
	quick, _ := decoder.(shortcut)
	for !reply.closed {
		if reply.left { // before the read, which may wait for minutes
			return endOfEvents(context.Canceled, reply, decoder)
		}
		ev, err := events.Next()
		if err == nil {
			err = body.ctx.Err()
		}
		if err == nil && quick != nil && string(ev.Name) != "error" && quick.Shortcut(ev.Data) {
			continue
		}
		if err == nil {
			err = readEvent(ev, decoder)
		}
		if err != nil {
			return endOfEvents(err, reply, decoder)
		}
		if reply.Settled {
			body.idle = min(body.idle, lingerForUsage)
		}
	}
	body.drain()
	return nil
}

func readEvent(ev sse.Event, decoder Decoder) error {
	data := jsonx.Value(bytes.TrimSpace(ev.Data))
	switch valid := data.Valid(); {
	case len(data) == 0 && string(ev.Name) != "error":
		return nil
	case !valid && string(data) == "[DONE]":
		if end, ok := decoder.(ender); ok {
			end.End()
			return nil
		}
		return io.ErrUnexpectedEOF
	case !valid && ev.Unterminated:
		return io.ErrUnexpectedEOF
	case string(ev.Name) == "error":
		return Failure(0, data)
	case valid:
		return decoder.Event(data)
	case data.Kind() != '{' && len(ev.Name) > 0: // an event of a kind that AGX does not know
		return nil
	}
	return Unexpected(data)
}

// endOfEvents decides whether a stream that stopped was already complete.
func endOfEvents(err error, reply *Reply, decoder Decoder) error {
	if _, reported := errors.AsType[*agx.Error](err); reported || errors.Is(err, sse.ErrTooLarge) {
		return err
	}
	if end, ok := decoder.(ender); ok && reply.Settled {
		end.End()
		return nil
	}
	return err
}

package sent

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

type fittedKey struct{}

// WithFitted returns a context that holds what a call's provider was given, for [Log.Add].
func WithFitted(ctx context.Context, fitted *agx.Request) context.Context {
	return context.WithValue(ctx, fittedKey{}, fitted)
}

// Log notes how each of a request's calls differs from the request, and writes their records. The zero value is ready
// to use. It is not safe for concurrent use.
type Log struct{ calls []call }

type call struct {
	id      string
	request *agx.Request
	// input is an embedding's, or this call's share of it.
	input []string
	// corrections are the turns that the client had added, about replies that did not fit the schema.
	corrections []agx.Message
	failure     *agx.Error
}

// Add notes a call that was made for a request, and its failure, if any. Its context must come from [WithFitted].
func (l *Log) Add(ctx context.Context, req *agx.Request, id string, failure *agx.Error) {
	fitted, _ := ctx.Value(fittedKey{}).(*agx.Request)
	if !isSameKind(req, fitted) { // middleware has asked for something of its own, such as a query's vector
		req = fitted
	}
	added := call{id: id, request: req, input: req.Input, corrections: l.correctionsIn(fitted), failure: failure}
	if len(fitted.Input) != len(req.Input) {
		added.input = fitted.Input
	}
	l.calls = append(l.calls, added)
}

// isSameKind goes by the fields, since a request need not state its type.
func isSameKind(a, b *agx.Request) bool {
	return (a.Input == nil) == (b.Input == nil) &&
		(a.File == nil) == (b.File == nil) &&
		(a.Type == agx.TypeImage) == (b.Type == agx.TypeImage)
}

// correctionsIn knows a corrective turn by its last message, which quotes what was wrong with an earlier call's reply.
func (l *Log) correctionsIn(fitted *agx.Request) []agx.Message {
	if fitted.Corrections == 0 || len(fitted.Messages) == 0 {
		return nil
	}
	last := fitted.Messages[len(fitted.Messages)-1]
	for _, earlier := range slices.Backward(l.calls) {
		failure := earlier.failure
		if failure == nil || failure.Kind != agx.KindBadOutput || failure.Model != fitted.Model || failure.Partial == nil {
			continue
		}
		for _, part := range slices.Backward(last.Content) {
			if strings.Contains(part.Text, failure.Message) {
				isEmpty := func(m agx.Message) bool { return len(m.Content) == 0 }
				reply := slices.DeleteFunc(slices.Clone(failure.Partial.Messages), isEmpty)
				return slices.Concat(earlier.corrections, reply, []agx.Message{agx.User(part.Text)})
			}
		}
	}
	return nil
}

func (l *Log) find(id string) *call {
	return &l.calls[slices.IndexFunc(l.calls, func(c call) bool { return c.id == id })]
}

// Record returns what is kept of the request of a call that was added, or nil if that is not kept. The outline must
// have all the messages of its request. It is not used for a call that was made for another.
func (l *Log) Record(id string, o Outline) jsonx.Value {
	c := l.find(id)
	if o.request != nil && o.request != c.request {
		o = NewOutline(c.request).Against(nil, nil)
	}
	if o.request == nil {
		return nil
	}

	var w jsonx.Writer
	w.Open('{')
	w.Optional("base", o.base)
	if !o.hasItsSettings {
		w.Field("settings", o.settings)
	}
	w.Key("messages").Open('[')
	for _, p := range o.pieces {
		p.write(&w)
	}
	for i := range c.corrections {
		literal(&c.corrections[i]).write(&w)
	}
	w.Close(']')
	if c.input != nil {
		w.Key("input").Strings(c.input)
	}
	if c.request.File != nil {
		file, _ := c.request.File.MarshalJSON() // it cannot fail
		w.Key("file").Raw(file)
	}
	return w.Close('}').Buf
}

func (p piece) write(w *jsonx.Writer) {
	w.Open('{')
	if p.Message != nil {
		w.Key("message").Raw(p.Message)
	} else {
		w.Field("of", string(p.Of))
		w.Key("from").Int(p.From)
		w.Key("upto").Int(p.Upto)
	}
	w.Close('}')
}

// After returns the outline for calls of the same request that are stored with this one or later. They refer to it, so
// that retries do not repeat the request.
func (l *Log) After(id string, o Outline) Outline {
	if l.find(id).request != o.request {
		return o
	}
	o.pieces = extended(nil, piece{Of: ofBase, Upto: lengthOf(o.pieces)})
	o.base = id
	o.hasItsSettings = true
	return o
}

// Base returns a call as a base, given the outline of its record and the response that it is stored with. The result is
// nil if the call was made for another request. The outline must come from [Outline.Against].
func (l *Log) Base(id string, o Outline, res *agx.Response) *Base {
	c := l.find(id)
	if c.request != o.request {
		return nil
	}
	var reply []agx.Message
	if res != nil {
		reply = res.Messages
	}
	return &Base{id: id, settings: o.settings, messages: slices.Concat(c.request.Messages, c.corrections, reply)}
}

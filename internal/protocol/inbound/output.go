package inbound

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Output collects the bytes of a reply: one body, or server-sent events.
type Output struct {
	// Streams says which of the two.
	Streams bool
	// Usage holds a stream's running totals.
	Usage agx.Usage
	jsonx.Writer
}

// BeginEvent opens an event's object. An event with a name has that as its type too.
func (o *Output) BeginEvent(name string) *jsonx.Writer {
	if name == "" {
		o.Buf = append(o.Buf, "data: {"...)
		return &o.Writer
	}
	o.Buf = append(o.Buf, "event: "...)
	for i := range len(name) { // a provider's name for an event must not end the line
		o.Buf = append(o.Buf, max(name[i], ' '))
	}
	o.Buf = append(o.Buf, "\ndata: {"...)
	return o.Field("type", name)
}

// EndEvent closes it.
func (o *Output) EndEvent() { o.Buf = append(o.Buf, "}\n\n"...) }

// Comment writes a line that readers ignore.
func (o *Output) Comment() { o.Buf = append(o.Buf, ": alive\n\n"...) }

// Take returns what has been written since the last call. It is valid until the next write.
func (o *Output) Take() []byte {
	const mostKept = 16 << 10 // one large event must not make a stream hold that much to its end
	text := o.Buf
	o.Buf = text[:0]
	if cap(text) > mostKept {
		o.Buf = nil
	}
	return text
}

// Failure is an error in a client's terms.
type Failure struct {
	Status int
	// Type and Code are the protocol's words. Param names the place in the request, and may be empty, as may Code.
	Type, Code, Param string
	Message           string
}

// Keep returns an object with the members of another added, or laid over its own. Either may be nil.
func Keep(object, later jsonx.Value, except ...string) jsonx.Value {
	var w jsonx.Writer
	w.Open('{')
	for key, value := range object.Members() {
		if !later.Get(key).Present() {
			w.Key(key).Raw(value)
		}
	}
	for key, value := range later.Members() {
		if !slices.Contains(except, key) && (value.Present() || object.Get(key) == nil) {
			w.Key(key).Raw(value)
		}
	}
	return w.Close('}').Buf
}

package chat

import (
	"cmp"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// observed holds what a native provider has sent, for the keys that AGX does not read.
type observed struct {
	isNative bool
	id       string
	created  int
	usage    jsonx.Value
	// top, choice and delta hold the other keys at each level that have yet to be passed on. Each is nil if it has none.
	top, choice, delta jsonx.Value
	// calls holds those of the calls, by their ids. lastCall is the latest id.
	calls    map[string]jsonx.Value
	lastCall string
	// otherChoices holds those past the first that have yet to be passed on.
	otherChoices []jsonx.Value
	// refused says that the text came as a refusal, and saysReasoning that reasoning came under that key.
	refused, saysReasoning bool
}

func (o *observed) textKey() string {
	if o.refused {
		return "refusal"
	}
	return "content"
}

func (o *observed) reasoningKey() string {
	if o.saysReasoning {
		return fieldReasoning
	}
	return fieldReasoningContent
}

func (o *observed) add(wire jsonx.Value) {
	if wire == nil {
		*o = observed{}
		return
	}
	o.isNative = true
	for key, value := range wire.Fields() {
		switch string(key) {
		case "object", "model", "error":
		case "id":
			setOnce(&o.id, value)
		case "created":
			o.created = cmp.Or(o.created, value.Count())
		case "usage":
			if value.Kind() == '{' {
				o.usage = value
			}
		case "choices":
			for i, choice := range value.Items() {
				o.addChoice(i, choice)
			}
		default:
			replace(&o.top, key, value) // a list here is no piece: a server repeats its sources, with more each time
		}
	}
}

func (o *observed) addChoice(position int, choice jsonx.Value) {
	isOther := choice.Get("index").Count() != 0
	if choice.Get("delta") == nil { // the decoder reads a whole reply's first choice, whatever its index
		isOther = position > 0
	}
	if isOther {
		o.otherChoices = append(o.otherChoices, choice)
		return
	}
	for key, value := range choice.Fields() {
		switch string(key) {
		case "index", "finish_reason", "error":
		case "delta", "message":
			o.addDelta(value)
		default:
			keep(&o.choice, key, value)
		}
	}
}

func (o *observed) addDelta(delta jsonx.Value) {
	for key, value := range delta.Fields() {
		switch string(key) {
		case "role", "content", fieldReasoningContent, "function_call":
		case "refusal":
			o.refused = o.refused || len(value.Bytes()) > 0
		case fieldReasoning:
			o.saysReasoning = o.saysReasoning || (len(value.Bytes()) > 0 && !delta.Get(fieldReasoningContent).Present())
		case "tool_calls":
			for _, call := range value.Items() {
				o.addCall(call)
			}
		default:
			keep(&o.delta, key, value)
		}
	}
}

func (o *observed) addCall(call jsonx.Value) {
	o.lastCall = cmp.Or(call.Get("id").Text(), o.lastCall)
	others := o.calls[o.lastCall]
	for key, value := range call.Fields() {
		switch string(key) {
		case "index", "id", "type", "function":
		default:
			keep(&others, key, value)
		}
	}
	if others == nil {
		return
	}
	if o.calls == nil {
		o.calls = map[string]jsonx.Value{}
	}
	o.calls[o.lastCall] = others
}

// takeCall returns the other keys of a call that have yet to be passed on, or nil.
func (o *observed) takeCall(id string) jsonx.Value {
	others := o.calls[id]
	delete(o.calls, id)
	return others
}

// keep adds a member to an object, which may be nil. A list joins an earlier one, as the pieces of a stream do.
func keep(object *jsonx.Value, key []byte, value jsonx.Value) {
	if !value.Present() {
		return
	}
	if earlier := object.Get(string(key)); earlier.Kind() == '[' && string(earlier) != string(value) {
		var w jsonx.Writer
		w.Open('[')
		for _, list := range [...]jsonx.Value{earlier, value} {
			for _, item := range list.Items() {
				w.Raw(item)
			}
		}
		value = w.Close(']').Buf
	}
	replace(object, key, value)
}

// replace is keep with no joining.
func replace(object *jsonx.Value, key []byte, value jsonx.Value) {
	if !value.Present() {
		return
	}
	var w jsonx.Writer
	member := jsonx.Value(w.Open('{').Key(string(key)).Raw(value).Close('}').Buf)
	if *object != nil {
		member = inbound.Keep(*object, member)
	}
	*object = member
}

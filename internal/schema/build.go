package schema

import "github.com/agx-framework/agx/internal/jsonx"

// This file builds the small schemas that both rewriting and inference write.

// objectWith returns a JSON object with one member.
func objectWith(key string, value jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	return w.Open('{').Key(key).Raw(value).Close('}').Buf
}

func refTo(pointer string) jsonx.Value { return objectWith("$ref", jsonx.Quote(pointer)) }

func anyOf(branches ...jsonx.Value) jsonx.Value {
	var list jsonx.Writer
	list.Open('[')
	for _, branch := range branches {
		list.Raw(branch)
	}
	return objectWith("anyOf", list.Close(']').Buf)
}

// nullable returns a schema that also takes null. A second type is the shortest way to say so, but it is not enough
// beside an enum or a const, which would still refuse null.
func nullable(text jsonx.Value) jsonx.Value {
	single := text.Get("type")
	if single.Kind() != '"' || text.Get("enum") != nil || text.Get("const") != nil {
		return anyOf(text, jsonx.Value(`{"type":"null"}`))
	}
	var types jsonx.Writer
	types.Strings([]string{single.Text(), "null"})
	return text.With("type", types.Buf)
}

// closeProperties writes what follows an object's properties: which are required, and that there are no others.
func closeProperties(w *jsonx.Writer, required []string) {
	w.Key("required").Strings(required)
	w.Key("additionalProperties").Bool(false)
}

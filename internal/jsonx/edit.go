package jsonx

import "maps"

// Without returns a copy of an object, less the given keys.
func (v Value) Without(names ...string) Value {
	var w Writer
	w.Open('{')
	w.MembersExcept(v, names...)
	w.Close('}')
	return w.Buf
}

// With returns a copy of an object in which name has the given value, in the key's old place or else at the end.
func (v Value) With(name string, value Value) Value {
	var w Writer
	w.Open('{')
	unwritten := value
	for key, old := range v.Members() {
		if key != name {
			w.Key(key).Raw(old)
			continue
		}
		w.Key(key).Raw(unwritten)
		unwritten = nil
	}
	if unwritten != nil {
		w.Key(name).Raw(unwritten)
	}
	w.Close('}')
	return w.Buf
}

// Merge lays patch over base as a JSON merge patch does: objects merge, null removes
// a key, and anything else replaces. The base's keys keep their order, and new ones follow.
func Merge(base, patch Value) Value {
	if patch.Kind() != '{' {
		return patch
	}
	// A change is set to nil once it is written, so that it is written only once.
	changes := maps.Collect(patch.Members())
	var w Writer
	w.Open('{')
	for key, old := range base.Members() {
		change, changed := changes[key]
		switch {
		case !changed:
			w.Key(key).Raw(old)
		case change.Present():
			w.Key(key).Raw(Merge(old, change))
			changes[key] = nil
		}
	}
	for key := range patch.Members() {
		if change := changes[key]; change.Present() {
			w.Key(key).Raw(Merge(nil, change))
			changes[key] = nil
		}
	}
	return w.Close('}').Buf
}

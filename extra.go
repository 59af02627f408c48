package agx

import "github.com/agx-framework/agx/internal/jsonx"

// Extra is the text of a JSON object, with the keys that this release does not know. It lets them survive a load and
// a save, so that data from a later release is not damaged. It is empty when there are none.
//
// Such keys are never sent to a provider, and in a request each gets WarnUnknownKey.
// To send a provider's own setting, use Request.ProviderOptions.
type Extra string

func extraOf(object jsonx.Value) Extra {
	if len(object) <= len("{}") {
		return ""
	}
	return Extra(object)
}

// joinExtras returns the keys of both, with first's value for a key that they share.
func joinExtras(first, second Extra) Extra {
	if first == "" || second == "" {
		return first + second
	}
	var w jsonx.Writer
	w.Open('{')
	written := map[string]bool{}
	for _, extra := range [...]Extra{first, second} {
		for key, value := range jsonx.Value(extra).Members() {
			if !written[key] {
				written[key] = true
				w.Key(key).Raw(value)
			}
		}
	}
	return Extra(w.Close('}').Buf)
}

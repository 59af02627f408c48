package inbound

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// incidentalKeys are those of a client's body that cannot change the reply. The model counts as it was resolved.
var incidentalKeys = []string{
	"model", "stream", "stream_options", "metadata", "store", "user", "safety_identifier",
	"prompt_cache_key", "prompt_cache_retention",
}

// words implements asked.Aim.Words.
func (a *aim) words() []byte {
	var w jsonx.Writer
	w.Open('[').Bool(a.AsNamed)
	w.Open('{')
	for name, value := range a.Headers {
		w.Field(name, value)
	}
	w.Close('}')

	w.Open('{')
	for _, member := range a.root.Children {
		if key := string(member.Key); !slices.Contains(incidentalKeys, key) && !a.withheld[key] {
			w.Key(key).Raw(member.Value)
		}
	}
	w.Close('}')

	for _, tool := range a.tools { // the operator may have allowed fewer than the body has
		w.Raw(tool)
	}
	return w.Close(']').Buf
}

// mayBeCached implements asked.Aim.MayBeCached. A cached reply has only what AGX has read of it, so it would not do for
// a client that asks a native provider for more. Nor would it for a conversation that the provider holds.
func (a *aim) mayBeCached() bool {
	if !a.Native {
		return true
	}
	if a.Read.Type == agx.TypeTranscription || a.Setting("logprobs").Kind() == 't' || a.Setting("n").Count() > 1 {
		return false
	}
	for _, wanted := range a.Setting("include").Items() {
		if wanted.Is("message.output_text.logprobs") {
			return false
		}
	}
	return !a.Setting("audio").Present() && !a.Setting("conversation").Present()
}

package inbound

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// extra is something in a request that AGX has no shape for, and that only a native provider can be sent.
type extra struct {
	at   Value
	kind extraKind
	// options lists names under which the operator can allow it. Any one is enough.
	options []string
	// reason is the message of the warning or the refusal.
	reason string
	code   agx.WarningCode
}

type extraKind int

const (
	passed   extraKind = iota // on another protocol it is left out, with a warning
	required                  // on another protocol the request is refused
	guarded                   // on its own protocol the request is refused, unless it is allowed
	optional                  // a key of the body that is left out, with a warning, unless it is allowed
)

// Keys sorts the keys of a protocol's body. Any other passes through to a native provider.
type Keys struct {
	// Known keys are read by the codec, or mean nothing to another protocol.
	Known []string
	// Guarded keys pick a model, change the price or reach the operator's data at the provider.
	Guarded []string
	// Optional keys are like those, but a request does without them.
	Optional []string
}

// routingKeys are those by which routers and compatible servers let a request pick another model, account or address.
var routingKeys = []string{
	"models", "provider", "route", "preset", "fallback", "fallbacks", "fallback_models", "context_window_fallbacks",
	"api_base", "base_url", "api_key", "custom_llm_provider", "extra_headers", "extra_body", "deployment_id", "model_id",
	"lora", "lora_path", "plugins", "best_of", "n_predict", "num_images", "n_cmpl",
}

// SortKeys notes what is to happen to each of the body's keys.
func (in *Request) SortKeys(keys *Keys) {
	for key, value := range in.Body().Members() {
		if slices.Contains(keys.Known, key) {
			continue
		}
		// Some servers take a key in any letter case, so "Model" could get round the key's list of models.
		if i := slices.IndexFunc(keys.Known, func(known string) bool { return strings.EqualFold(known, key) }); i >= 0 {
			value.Fail("this key is spelled %s", keys.Known[i])
		}

		in.Pass(value)
		isOff := value.Kind() == 'f' || (value.Kind() == '[' && value.Len() == 0)
		switch {
		case isOff:
		case hasKey(keys.Guarded, key) || hasKey(routingKeys, key):
			in.Guard(value, key)
		case hasKey(keys.Optional, key):
			in.extras = append(in.extras, extra{at: value, kind: optional, options: []string{key}})
		}
	}
}

func hasKey(keys []string, key string) bool {
	folded := jsonx.FoldKey(key)
	return slices.ContainsFunc(keys, func(listed string) bool { return jsonx.FoldKey(listed) == folded })
}

// SendKeysAsOptions is for a request that is no conversation, whose encoder takes unknown keys as ProviderOptions.
func (in *Request) SendKeysAsOptions() { in.keysAreOptions = true }

// Pass notes a setting that is left out, with a warning, on any other protocol. It ignores one that is not there.
func (in *Request) Pass(setting Value) {
	if setting.Present() {
		in.extras = append(in.extras, extra{
			at: setting, code: agx.WarnSettingDropped, reason: "the provider has another API; the setting is not sent",
		})
	}
}

// Require notes something without which the request must not be sent.
func (in *Request) Require(v Value, reason string) {
	in.extras = append(in.extras, extra{at: v, kind: required, reason: reason})
}

// Guard notes something that a provider is sent only if the operator allows one of the options.
func (in *Request) Guard(v Value, options ...string) { in.GuardWith(v, "", options...) }

// GuardWith is Guard with a reason of its own for the refusal.
func (in *Request) GuardWith(v Value, reason string, options ...string) {
	in.extras = append(in.extras, extra{at: v, kind: guarded, options: options, reason: reason})
}

// Inherit takes over all for which another request could be refused, and names one place in this request for it.
func (in *Request) Inherit(at Value, other *Request) {
	for _, e := range other.extras {
		if e.kind == guarded || e.kind == required {
			e.at = at
			in.extras = append(in.extras, e)
		}
	}
}

// GuardFiles guards every id of a file at the provider that a message or an item holds. It goes by the key alone, so
// that it also holds for blocks that AGX does not know.
func (in *Request) GuardFiles(v Value) {
	for i := range v.Len() {
		child := Value{in: in, node: &v.node.Children[i]}
		switch key := child.node.Key; {
		case namesFiles(key):
			if child.Present() {
				in.Guard(child, "file_id", "files")
			}
		case string(key) == "annotations" || string(key) == "citations": // they only name a file that a reply has quoted
		default:
			in.GuardFiles(child)
		}
	}
}

var fileKeys = []string{"file_id", "file_ids", "vector_store_ids"}

// namesFiles takes any spelling, as some servers do.
func namesFiles(key []byte) bool {
	mayBeOne := len(key) >= len("fileid") && strings.IndexByte("fFvV_-", key[0]) >= 0 // fast path
	return mayBeOne && hasKey(fileKeys, string(key))
}

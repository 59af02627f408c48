package protocol

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// An encoder writes a body in two steps. First come the settings, which are small: the user's options are merged
// into them, and request_params is made from them. Then come the tools and the messages, which may be
// megabytes, and are written once, straight into the body.

// usualSettingsBytes is room for a request's settings, beside its schema.
const usualSettingsBytes = 128

// BeginSettings opens the object of a request's settings.
func BeginSettings(req *agx.Request) jsonx.Writer {
	w := jsonx.Writer{Buf: make([]byte, 0, usualSettingsBytes+len(req.Schema))}
	w.Open('{')
	return w
}

// EndSettings closes the settings, and lays the user's options over them. It refuses an option that would replace
// what the Client relies on: the model, streaming, or one of the protocol's content keys. WriteTools adds the tools.
func EndSettings(w *jsonx.Writer, req *agx.Request, contentKeys ...string) (jsonx.Value, error) {
	settings := jsonx.Value(w.Close('}').Buf)
	options := Options(req)
	if options == nil {
		return settings, nil
	}
	for key := range options.Members() {
		if key == "model" || key == "stream" || slices.Contains(contentKeys, key) {
			return nil, errs.Invalid("providerOptions", "%s comes from the request itself and cannot be set here", key)
		}
	}
	return jsonx.Merge(settings, options.Without("tools")), nil
}

// Options returns the user's options for this provider, or nil. The Client has removed those for the others.
func Options(req *agx.Request) jsonx.Value {
	for _, options := range req.ProviderOptions {
		return jsonx.Value(options)
	}
	return nil
}

// WriteSampling writes the temperature and top_p under those names.
func WriteSampling(w *jsonx.Writer, req *agx.Request) {
	if req.Temperature != nil {
		w.Key("temperature").Float(*req.Temperature)
	}
	if req.TopP != nil {
		w.Key("top_p").Float(*req.TopP)
	}
}
